package dev.sluice.internal.compiler.syntax;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.concurrent.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Gives work on trees a stack that fits {@link Limits#NESTING}, whatever stack the caller has. */
public final class DeepStack {
  /** Enough for every recursive walk over the deepest tree. Only touched pages cost memory. */
  private static final long STACK_BYTES = 256L << 20;

  static {
    // Type and its records initialise each other, so two threads must not start them at once.
    requireNonNull(Type.UNKNOWN);
  }

  private DeepStack() {}

  /** Initialises this class, and so the types, before a second thread can. */
  public static void prepare() {}

  public static <T> T call(Supplier<T> work) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Thread thread =
        new Thread(
            null, () -> result.completeAsync(work, Runnable::run), "sluice-compiler", STACK_BYTES);
    thread.setDaemon(true);
    thread.start();
    return Futures.joined(result);
  }
}
