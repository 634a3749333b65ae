package dev.sluice.internal.lang;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.BuildException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Bounds on the front end's work, far above real use, so that any input gets a quick answer. */
public final class Limits {
  static final int SOURCE_BYTES = 64 << 20;
  static final int TOKENS = 4_000_000;
  static final int INCLUDE_DEPTH = 200;
  static final int INCLUDES = 100_000;
  public static final int MACRO_DEPTH = 1_000;
  public static final int NESTING = 5_000;
  public static final int INLINED_CALLS = 20_000;

  static final String TOO_DEEP = "the code nests deeper than the limit of " + NESTING + " levels";

  /**
   * Enough for every recursive walk over a tree of {@link #NESTING} levels. Only touched pages cost
   * memory.
   */
  private static final long STACK_BYTES = 256L << 20;

  static {
    // Type and its records initialise each other, so two threads must not start them at once.
    requireNonNull(Type.UNKNOWN);
  }

  private Limits() {}

  /**
   * Returns whether the parser stopped at {@link #NESTING}, and not at something that a driver may
   * understand.
   */
  public static boolean isTooDeep(BuildException failure) {
    return failure.diagnostics().stream().anyMatch(found -> found.message().equals(TOO_DEEP));
  }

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
    return Futures.joined(result);
  }
}
