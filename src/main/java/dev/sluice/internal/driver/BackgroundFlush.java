package dev.sluice.internal.driver;

import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Flushes a queue on another thread, as a flush may block. One flush serves all requests before it.
 * Thread-safe.
 */
final class BackgroundFlush {
  private final Runnable flush;
  private final AtomicInteger requests = new AtomicInteger();

  /** This object's monitor guards it, and is held during a flush. */
  private boolean stopped;

  BackgroundFlush(Runnable flush) {
    this.flush = flush;
  }

  void request(Executor threads) {
    if (requests.getAndIncrement() == 0) {
      threads.execute(
          () -> {
            for (int served = requests.get(); served > 0; served = requests.addAndGet(-served)) {
              flushUnlessStopped();
            }
          });
    }
  }

  private synchronized void flushUnlessStopped() {
    if (!stopped) {
      flush.run();
    }
  }

  /** Returns when no flush runs any more, so that the queue can be released. */
  synchronized void stop() {
    stopped = true;
  }
}
