package dev.sluice.internal.compiler.syntax;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.source.Limits;
import dev.sluice.internal.concurrent.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Gives work on trees a stack that fits {@link Limits#NESTING}, whatever stack the caller has. */
public final class DeepStack {
  /** Enough for every recursive walk over the deepest tree. Only touched pages cost memory. */
  private static final long STACK_BYTES = 256L << 20;

  /**
   * A thread serves many calls. It ends when it is idle, which frees the pages that it has touched.
   */
  private static final Executor THREADS =
      new ThreadPoolExecutor(
          0, Integer.MAX_VALUE, 2, TimeUnit.SECONDS, new SynchronousQueue<>(), DeepThread::new);

  private static final class DeepThread extends Thread {
    DeepThread(Runnable work) {
      super(null, work, "sluice-compiler", STACK_BYTES, false);
      setDaemon(true);
    }
  }

  static {
    // Type and its records initialise each other, so two threads must not start them at once.
    requireNonNull(Type.UNKNOWN);
  }

  private DeepStack() {}

  /** Initialises this class, and so the types, before a second thread can. */
  public static void prepare() {}

  /** Starts some work that nobody waits for. */
  public static void start(Runnable work) {
    THREADS.execute(work);
  }

  public static <T> T call(Supplier<T> work) {
    if (Thread.currentThread() instanceof DeepThread) {
      return work.get();
    }
    // Includes are looked for among the caller's resources.
    ClassLoader resources = Thread.currentThread().getContextClassLoader();
    return Futures.joined(
        CompletableFuture.supplyAsync(
            () -> {
              Thread.currentThread().setContextClassLoader(resources);
              return work.get();
            },
            THREADS));
  }
}
