package dev.sluice.internal.order.lock;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * One timer for many sleepers. A timed wait of a virtual thread sets and cancels a timer of its
 * own, which can cost more than the request that it serves. Thread-safe.
 */
public final class Ticker {
  private final AtomicBoolean isSet = new AtomicBoolean();
  private final Executor later;
  private final Runnable action;

  public Ticker(Executor threads, long millis, Runnable action) {
    later = CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS, threads);
    this.action = action;
  }

  /** Has the action run once after the delay. Returns false if it is due to run already. */
  public boolean request() {
    if (isSet.get() || isSet.getAndSet(true)) {
      return false;
    }
    later.execute(
        () -> {
          isSet.set(false);
          action.run();
        });
    return true;
  }
}
