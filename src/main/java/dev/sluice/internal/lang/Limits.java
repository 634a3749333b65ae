package dev.sluice.internal.lang;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** Bounds on the front end's work, far above real use, so that any input gets a quick answer. */
public final class Limits {
  public static final int SOURCE_BYTES = 64 << 20;
  public static final int TOKENS = 4_000_000;
  public static final int INCLUDE_DEPTH = 200;
  public static final int INCLUDES = 100_000;
  public static final int MACRO_DEPTH = 1_000;
  public static final int NESTING = 5_000;
  public static final int INLINED_CALLS = 20_000;

  /**
   * Enough for every recursive walk over a tree of {@link #NESTING} levels. Only touched pages cost
   * memory.
   */
  private static final long STACK_BYTES = 256L << 20;

  static {
    // Type and its records initialise each other, which two compiler threads must not start at
    // once.
    requireNonNull(Type.UNKNOWN);
  }

  private Limits() {}

  /** Initialises this class, and so the types, before a second thread can. */
  public static void prepare() {}

  /** Runs work on trees with a stack that fits the limits, whatever stack the caller has. */
  public static <T> T onDeepStack(Supplier<T> work) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Thread thread =
        new Thread(
            null, () -> result.completeAsync(work, Runnable::run), "sluice-compiler", STACK_BYTES);
    thread.setDaemon(true);
    thread.start();
    try {
      return result.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof RuntimeException cause) {
        throw cause;
      }
      throw e;
    }
  }
}
