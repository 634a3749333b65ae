package dev.sluice.internal.order.lock;

import dev.sluice.error.SluiceException;
import dev.sluice.internal.order.Order;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The one lock of an {@link Order}. A driver call may block for as long as a kernel runs, so no
 * command is enqueued, awaited or released under it.
 *
 * <p>A change often leads to others, as when the end of a task lets the next one start. Those are
 * left as steps, which the thread takes before it lets go of the lock. Only a step or an outermost
 * action may go {@link #outside}.
 */
public final class OrderLock {
  static final long SPIN_NANOS = 100_000;

  /** Set on a worker while it takes the steps that were handed over to it. */
  private static final ThreadLocal<Boolean> HELPS = ThreadLocal.withInitial(() -> false);

  private final ReentrantLock lock = new ReentrantLock();
  public final Condition changed = lock.newCondition();
  private final Workers threads;
  public final Turnstile turnstile;

  /** The steps of the thread that holds the lock. */
  private final Deque<Runnable> steps = new ArrayDeque<>();

  public OrderLock(Workers threads) {
    this.threads = threads;
    turnstile = new Turnstile(threads);
  }

  public Condition newCondition() {
    return lock.newCondition();
  }

  public void acquire() {
    if (!lock.tryLock() && !(threads.spins && Workers.spinUntil(lock::tryLock, SPIN_NANOS))) {
      lock.lock();
    }
  }

  public void release() {
    try {
      if (lock.getHoldCount() == 1) {
        takeSteps();
      }
    } finally {
      lock.unlock();
    }
  }

  /** Acquires it behind the {@link Turnstile}, and returns what {@link #releaseInTurn} needs. */
  public boolean acquireInTurn(boolean isWorker) {
    boolean inside = !lock.isHeldByCurrentThread() && turnstile.enter(isWorker);
    acquire();
    return inside;
  }

  public void releaseInTurn(boolean inside) {
    try {
      release();
    } finally {
      if (inside) {
        turnstile.leave();
      }
    }
  }

  public void locked(Runnable action) {
    acquire();
    try {
      action.run();
    } finally {
      release();
    }
  }

  public <T> T get(Supplier<T> question) {
    acquire();
    try {
      return question.get();
    } finally {
      release();
    }
  }

  public void later(Runnable step) {
    steps.add(step);
  }

  public void takeSteps() {
    for (Runnable step = steps.poll(); step != null; step = steps.poll()) {
      step.run();
    }
  }

  /** Leaves steps to a worker, so that no thread of the application is kept serving the others. */
  public void handOver(List<Runnable> others) {
    if (others.isEmpty()) {
      return;
    }
    if (HELPS.get()) {
      steps.addAll(others);
      return;
    }
    threads.execute(
        () -> {
          HELPS.set(true);
          boolean inside = acquireInTurn(true);
          try {
            steps.addAll(others);
          } finally {
            releaseInTurn(inside);
            HELPS.set(false);
          }
        });
  }

  /**
   * Makes driver calls without the lock, and returns their failure. Anything may have changed
   * afterwards.
   */
  public @Nullable RuntimeException outside(Runnable calls) {
    List<Runnable> own = steps.isEmpty() ? List.of() : List.copyOf(steps);
    steps.clear();
    lock.unlock();
    try {
      calls.run();
      return null;
    } catch (RuntimeException e) {
      return e;
    } catch (Error e) {
      return new SluiceException("a driver call failed: " + e, e);
    } finally {
      acquire();
      if (!own.isEmpty()) {
        steps.addAll(own);
      }
    }
  }

  /** Makes driver calls now, or as a step if this thread holds the lock. */
  public void whenOutside(Runnable calls) {
    if (lock.isHeldByCurrentThread()) {
      later(() -> outside(calls));
    } else {
      calls.run();
    }
  }
}
