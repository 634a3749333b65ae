package dev.sluice.internal.order.lock;

import dev.sluice.internal.driver.Device;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Daemon threads that come and go with the work. Waking a thread can take longer than a GPU's
 * kernel, so where the host has cores to spare, one worker stays awake for a moment after its work,
 * and so do users who wait.
 */
public final class Workers implements Executor {
  private static final long LINGER_NANOS = 500_000;

  /**
   * Intel's CPU driver runs kernels on the thread that waits for them. It expects a stack of
   * several MiB there, and makes its own only for a kernel that needs more. Only the pages that are
   * touched cost memory.
   */
  private static final long STACK_BYTES = 16L << 20;

  private static final Runnable AWAKE = Thread::onSpinWait;

  /** Lets tests on a CPU take the paths of a GPU. */
  public static volatile boolean alwaysSpins;

  public final boolean spins;

  /** Holds AWAKE while a worker lingers, and then the work that it is handed. */
  private final AtomicReference<@Nullable Runnable> lingering = new AtomicReference<>();

  private final Executor pool =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          2,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          work -> {
            Thread thread = new Thread(null, work, "sluice-worker", STACK_BYTES);
            thread.setDaemon(true);
            return thread;
          });

  public Workers(Device device) {
    spins = alwaysSpins || (!device.runsOnHost() && Runtime.getRuntime().availableProcessors() > 2);
  }

  @Override
  public void execute(Runnable work) {
    if (!lingering.compareAndSet(AWAKE, work)) {
      pool.execute(
          () -> {
            for (Runnable next = work; next != null; next = linger()) {
              next.run();
            }
          });
    }
  }

  private @Nullable Runnable linger() {
    if (!spins || !lingering.compareAndSet(null, AWAKE)) {
      return null;
    }
    spinUntil(() -> lingering.get() != AWAKE, LINGER_NANOS);
    Runnable handed = lingering.getAndSet(null);
    return handed == AWAKE ? null : handed;
  }

  /** Returns whether the condition came true in time. */
  public static boolean spinUntil(BooleanSupplier condition, long nanos) {
    if (condition.getAsBoolean()) {
      return true;
    }
    for (long start = System.nanoTime(); !condition.getAsBoolean(); Thread.onSpinWait()) {
      if (System.nanoTime() - start > nanos) {
        return false;
      }
    }
    return true;
  }
}
