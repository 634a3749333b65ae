package dev.sluice.internal.order;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Lets one thread at a time submit or enqueue, driver calls included. Otherwise threads would leave
 * their commands to a worker faster than it can enqueue them. It is no lock: behind a call that
 * blocks, the others soon walk past. Thread-safe.
 */
final class Turnstile {
  private static final long PATIENCE_MILLIS = 20;

  private final ReentrantLock gate = new ReentrantLock();
  private final boolean spins;

  /** Counts the ends of driver calls. The {@link OrderLock} guards its writes. */
  private final AtomicInteger progress = new AtomicInteger();

  private final AtomicInteger waiting = new AtomicInteger();

  /** The count at which nothing has moved for too long. */
  private volatile int stuckAt = -1;

  Turnstile(boolean spins) {
    this.spins = spins;
  }

  /** Returns whether this thread is inside, and so must {@link #leave}. */
  boolean enter() {
    return gate.tryLock() || awaitTurn();
  }

  void noteProgress() {
    progress.setRelease(progress.getPlain() + 1);
  }

  private boolean awaitTurn() {
    if (spins
        && waiting.get() == 0
        && progress.get() != stuckAt
        && Workers.spinUntil(gate::tryLock, OrderLock.SPIN_NANOS)) {
      return true;
    }
    // Thousands of threads must not each wake that often.
    long patience = PATIENCE_MILLIS + waiting.getAndIncrement();
    try {
      for (int seen = progress.get(); seen != stuckAt; seen = progress.get()) {
        if (gate.tryLock(patience, TimeUnit.MILLISECONDS)) {
          return true;
        }
        if (seen == progress.get()) {
          stuckAt = seen;
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      waiting.decrementAndGet();
    }
    return false;
  }

  void leave() {
    gate.unlock();
  }
}
