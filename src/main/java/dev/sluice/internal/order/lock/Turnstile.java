package dev.sluice.internal.order.lock;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Lets one thread at a time submit or enqueue, driver calls included. Otherwise threads would leave
 * their commands to a worker faster than it can enqueue them. It is no lock: behind a call that
 * blocks, the others soon walk past. Thread-safe.
 *
 * <p>A running thread may overtake one that sleeps at the gate, which is fast, but would starve a
 * crowd. So in a crowd, threads first stand in a fair line. One that has passed it may submit a few
 * commands, or as many as come before its next wait.
 */
public final class Turnstile {
  private static final long PATIENCE_MILLIS = 20;

  private static final long MOST_PATIENCE_MILLIS = 1000;
  private static final int CROWD = 16;
  private static final int TURNS_OF_A_PASS = 16;

  /** How often this thread may still go past the line. */
  private static final ThreadLocal<int[]> PASS = ThreadLocal.withInitial(() -> new int[1]);

  private final ReentrantLock line = new ReentrantLock(true);
  private final ReentrantLock gate = new ReentrantLock();

  /** Threads sleep here until the gate is free, or until the ticker finds it stuck. */
  private final ReentrantLock room = new ReentrantLock();

  private final Condition changed = room.newCondition();
  private final Ticker ticker;
  private final boolean spins;

  /** Counts the ends of driver calls. The {@link OrderLock} guards its writes. */
  private final AtomicInteger progress = new AtomicInteger();

  private final AtomicInteger waiting = new AtomicInteger();

  /** Whether a sleeper has been woken and has not tried the gate yet, so that no other need be. */
  private volatile boolean isWaking;

  /** The count at which nothing has moved for too long. */
  private volatile int stuckAt = -1;

  /**
   * The count at the last tick, and how many ticks have found it unchanged. The room's lock guards
   * both.
   */
  private int seen;

  private int idleTicks;

  Turnstile(Workers threads) {
    spins = threads.spins;
    ticker = new Ticker(threads, PATIENCE_MILLIS, this::tick);
  }

  /**
   * Returns whether this thread is inside, and so must {@link #leave}. A worker stands in no line.
   */
  boolean enter(boolean isWorker) {
    if (isWorker || (waiting.get() < CROWD && !line.hasQueuedThreads()) || PASS.get()[0]-- > 0) {
      return gate.tryLock() || awaitTurn();
    }
    // The first in the line gives up behind a call that blocks, so this wait ends too.
    line.lock();
    try {
      PASS.get()[0] = TURNS_OF_A_PASS;
      return gate.tryLock() || awaitTurn();
    } finally {
      line.unlock();
    }
  }

  /** Notes that this thread waits for a result, and so stands in the line again afterwards. */
  public static void endPass() {
    PASS.remove();
  }

  public void noteProgress() {
    progress.setRelease(progress.getPlain() + 1);
  }

  private boolean awaitTurn() {
    if (spins
        && waiting.get() == 0
        && progress.get() != stuckAt
        && Workers.spinUntil(gate::tryLock, OrderLock.SPIN_NANOS)) {
      return true;
    }
    room.lock();
    waiting.incrementAndGet();
    try {
      while (!gate.tryLock()) {
        if (progress.get() == stuckAt) {
          return false;
        }
        if (ticker.request()) {
          seen = progress.get();
          idleTicks = 0;
        }
        try {
          changed.await();
        } finally {
          isWaking = false;
        }
      }
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      // It may have kept another sleeper from being woken.
      changed.signal();
      return false;
    } finally {
      waiting.decrementAndGet();
      room.unlock();
    }
  }

  private void tick() {
    room.lock();
    try {
      if (room.hasWaiters(changed)) {
        idleTicks = seen == progress.get() ? idleTicks + 1 : 0;
        // A crowd that walks past buries the workers in commands, so a short pause must not let it.
        if (idleTicks > 0
            && idleTicks * PATIENCE_MILLIS
                >= Math.min(MOST_PATIENCE_MILLIS, line.getQueueLength())) {
          stuckAt = seen;
          changed.signalAll();
        }
        seen = progress.get();
        ticker.request();
      }
    } finally {
      room.unlock();
    }
  }

  void leave() {
    gate.unlock();
    if (waiting.get() > 0 && !isWaking) {
      room.lock();
      try {
        if (room.hasWaiters(changed)) {
          isWaking = true;
          changed.signal();
        }
      } finally {
        room.unlock();
      }
    }
  }
}
