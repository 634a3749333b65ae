package dev.sluice.stream;

import dev.sluice.error.CancelledException;
import dev.sluice.error.InterruptedWaitException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The threads of one run of a stream. */
final class StreamThreads implements AutoCloseable {
  /** A wait looks this often whether its {@code Sluice} has been closed. */
  static final long LOOK_EVERY_MILLIS = 50;

  private static final long PATIENCE_MILLIS = 1_000;

  private final List<Thread> threads = new ArrayList<>();

  void start(Runnable work) {
    Thread thread = new Thread(work, "sluice-stream");
    thread.setDaemon(true);
    threads.add(thread);
    thread.start();
  }

  static InterruptedWaitException interrupted() {
    Thread.currentThread().interrupt();
    return new InterruptedWaitException("the wait for a stream was interrupted");
  }

  /** Ends a wait for which no device is left. */
  static void requireAnyOpen(List<? extends DeviceWork<?, ?>> targets) {
    if (targets.stream().allMatch(target -> target.cl().isClosed())) {
      throw new CancelledException("the stream has ended, because its Sluice was closed");
    }
  }

  /** Throws what another thread has caught. */
  static void rethrow(Throwable failure) {
    if (failure instanceof Error error) {
      throw error;
    }
    throw (RuntimeException) failure;
  }

  /** Interrupts the threads, and waits briefly: the user's source or work may never return. */
  @Override
  public void close() {
    threads.forEach(Thread::interrupt);
    boolean interrupted = Thread.interrupted();
    long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(PATIENCE_MILLIS);
    try {
      for (Thread thread : threads) {
        TimeUnit.NANOSECONDS.timedJoin(thread, end - System.nanoTime());
      }
    } catch (InterruptedException e) {
      interrupted = true;
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
