package dev.sluice.internal.driver.call;

import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Flushes a queue on another thread, as a flush may block. One flush serves all requests before it.
 * Thread-safe.
 */
public final class BackgroundFlush {
  /** The thread stays this long for more requests, as starting it costs as much as a launch. */
  private static final long LINGER_NANOS = 500_000;

  private final Runnable flush;
  private volatile @Nullable Thread flusher;
  private final AtomicInteger requests = new AtomicInteger();

  /** This object's monitor guards it, and is held during a flush. */
  private boolean stopped;

  public BackgroundFlush(Runnable flush) {
    this.flush = flush;
  }

  public void request(Executor threads) {
    if (requests.getAndIncrement() == 0) {
      threads.execute(this::serve);
    }
  }

  /** Makes the flush that is due happen now, because someone waits for it. */
  public void hurry() {
    if (requests.get() > 0) {
      LockSupport.unpark(flusher);
    }
  }

  private void serve() {
    flusher = Thread.currentThread();
    for (int served = requests.get(); served > 0; served = requests.addAndGet(-served)) {
      flushUnlessStopped();
      LockSupport.parkNanos(LINGER_NANOS);
    }
  }

  private synchronized void flushUnlessStopped() {
    if (!stopped) {
      flush.run();
    }
  }

  /** Returns when no flush runs any more, so that the queue can be released. */
  public synchronized void stop() {
    stopped = true;
  }
}
