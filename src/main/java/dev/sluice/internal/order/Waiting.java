package dev.sluice.internal.order;

import dev.sluice.error.CancelledException;
import dev.sluice.error.DeadlockException;
import dev.sluice.error.InterruptedWaitException;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.order.lock.Deadline;
import dev.sluice.internal.order.lock.OrderLock;
import dev.sluice.internal.order.lock.Ticker;
import dev.sluice.internal.order.lock.Turnstile;
import dev.sluice.internal.order.lock.Workers;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Condition;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A user's wait: it has a deadline, ends on an interrupt or a close, and notices when only another
 * launch could end it.
 */
final class Waiting {
  /** How long another thread has to launch the other end of a channel. */
  private static final long GRACE_NANOS = 700_000_000;

  private static final long LOOK_EVERY_NANOS = 50_000_000;
  private static final long NANOS_OF_A_SLEEPER = 1_000_000;
  private static final int LOOK_COST_FACTOR = 200;
  private static final long LONG_WAIT_NANOS = 10_000_000_000L;
  private static final long SPIN_NANOS = 10_000_000;
  private static final int MOST_NAMES = 8;

  private final OrderLock lock;
  private final Watcher watcher;
  private final boolean spins;
  private final BooleanSupplier closed;

  /** More threads than this would take the cores from those that they wait for. */
  private final Semaphore spinners = new Semaphore(Runtime.getRuntime().availableProcessors() / 2);

  /** A thread that sleeps, and when it should look for a deadlock. */
  private record Sleeper(Condition ended, long wakeAt) {}

  /** The lock guards it. */
  private final Map<Thread, Sleeper> sleepers = new HashMap<>();

  private final Ticker ticker;

  /** What is left of the tasks for which a thread is held back. The lock guards it. */
  private final Deque<Task> backlog = new ArrayDeque<>();

  Waiting(
      OrderLock lock, Watcher watcher, Executor threads, boolean spins, BooleanSupplier closed) {
    ticker =
        new Ticker(threads, LOOK_EVERY_NANOS / 1_000_000, () -> lock.locked(this::wakeThoseDue));
    this.lock = lock;
    this.watcher = watcher;
    this.spins = spins;
    this.closed = closed;
  }

  /** Blocks until the tasks have ended. Beside a GPU, it first stays awake for a moment. */
  void awaitEnd(List<Task> tasks, Deadline deadline) {
    if (spins
        && !tasks.isEmpty()
        && !tasks.get(tasks.size() - 1).keepsCoresBusy()
        && spinners.tryAcquire()) {
      try {
        stayAwake(tasks, deadline);
      } finally {
        spinners.release();
      }
    }
    Turnstile.endPass();
    lock.locked(() -> until(tasks, deadline));
  }

  private void stayAwake(List<Task> tasks, Deadline deadline) {
    Task last = tasks.get(tasks.size() - 1);
    Deadline awake = Deadline.after(Duration.ofNanos(Math.min(SPIN_NANOS, deadline.nanosLeft())));
    lock.locked(
        () -> {
          watcher.poll(last, awake);
          tasks.forEach(watcher::want);
        });
    Workers.spinUntil(last::hasEnded, awake.nanosLeft());
  }

  /** Waits for a task through any interrupt. */
  void awaitEndThroughInterrupts(Task task, Deadline deadline) {
    boolean interrupted = false;
    try {
      while (true) {
        try {
          awaitEnd(List.of(task), deadline);
          return;
        } catch (InterruptedWaitException e) {
          interrupted |= Thread.interrupted();
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  static CancelledException endedByClose(Task task) {
    return new CancelledException(
        "the wait for " + task.name + " has ended, because its Sluice was closed");
  }

  /**
   * Holds a thread back until a part of the unfinished tasks has ended. Thousands of threads must
   * not each go through that part, so those that come later wait for just one of its tasks. The
   * caller holds the lock.
   */
  void holdBack(Supplier<List<Task>> part, Deadline deadline) {
    while (!backlog.isEmpty() && backlog.getLast().hasEnded()) {
      backlog.removeLast();
    }
    if (backlog.isEmpty()) {
      List<Task> tasks = part.get();
      backlog.addAll(tasks);
      until(tasks, deadline);
    } else {
      until(List.of(backlog.getLast()), deadline);
    }
  }

  /** Blocks until the tasks have ended. The caller holds the lock. */
  void until(List<Task> tasks, Deadline deadline) {
    tasks.forEach(watcher::want);
    boolean warned = false;
    long nextLook = System.nanoTime() + LOOK_EVERY_NANOS;
    // The last is likely to end last, so this thread wakes once.
    for (int i = tasks.size() - 1; i >= 0; i--) {
      Task task = tasks.get(i);
      while (!task.hasEnded()) {
        if (closed.getAsBoolean()) {
          throw endedByClose(task);
        }
        long left = deadline.nanosLeft();
        if (left <= 0) {
          throw task.located(deadline.passed(describe(unfinishedBehind(tasks))));
        }
        try {
          sleep(task, left);
          long now = System.nanoTime();
          if (now - nextLook >= 0) {
            Set<Task> behind = unfinishedBehind(tasks);
            checkStalls(behind, deadline);
            refuseOwnMapping(behind);
            // A look at thousands of tasks holds the lock, and many threads may be waiting.
            nextLook =
                now
                    + Math.max(
                        LOOK_EVERY_NANOS,
                        Math.min(GRACE_NANOS, LOOK_COST_FACTOR * (System.nanoTime() - now)));
          }
          if (!warned && System.nanoTime() - deadline.start() > LONG_WAIT_NANOS) {
            warned = true;
            warnOfNativeChannels(unfinishedBehind(tasks));
          }
        } catch (InterruptedException e) {
          throw Deadline.interrupted(task.name);
        }
      }
    }
  }

  /** The more threads wait, the less often each wakes to look for a deadlock. */
  @SuppressWarnings("WaitNotInLoop") // Its caller loops.
  private void sleep(Task task, long mostNanos) throws InterruptedException {
    Condition ended = lock.newCondition();
    Set<Condition> ofTask = task.sleepers != null ? task.sleepers : new LinkedHashSet<>(2);
    task.sleepers = ofTask;
    ofTask.add(ended);
    long nanos = sleepers.size() * NANOS_OF_A_SLEEPER;
    sleepers.put(Thread.currentThread(), new Sleeper(ended, System.nanoTime() + nanos));
    try {
      if (mostNanos > nanos + 2 * LOOK_EVERY_NANOS) {
        ticker.request();
        ended.await();
      } else {
        ended.awaitNanos(mostNanos);
      }
    } finally {
      sleepers.remove(Thread.currentThread());
      ofTask.remove(ended);
    }
  }

  private void wakeThoseDue() {
    long now = System.nanoTime();
    sleepers.values().stream()
        .filter(sleeper -> now - sleeper.wakeAt >= 0)
        .forEach(sleeper -> sleeper.ended.signal());
    if (!sleepers.isEmpty()) {
      ticker.request();
    }
  }

  /**
   * Nothing tells a native deadlock from slow work, so a wait with a far deadline at least says
   * what it is for.
   */
  private static void warnOfNativeChannels(Set<Task> tasks) {
    if (tasks.stream().anyMatch(task -> task.queueKey != null)) {
      LoggerFactory.getLogger(Waiting.class).warn("still waiting, as {}", describe(tasks));
    }
  }

  private static void refuseOwnMapping(Set<Task> tasks) {
    for (Task task : tasks) {
      if (isOwnMapping(task)) {
        throw new DeadlockException(
            "this wait needs a buffer that the same thread has mapped; wait after the mapping has"
                + " ended");
      }
    }
  }

  private static boolean isOwnMapping(Task task) {
    return task.owner == Thread.currentThread() && task.state == Task.State.RUNNING;
  }

  private static void checkStalls(Set<Task> tasks, Deadline deadline) {
    long now = System.nanoTime();
    if (now - deadline.start() > GRACE_NANOS) {
      for (Task task : tasks) {
        Task.Stall stall = lastingStall(task, now);
        if (stall != null && stall.hopes().stream().noneMatch(hope -> goesOn(hope, now))) {
          throw task.located(new DeadlockException(stall.message()));
        }
      }
    }
  }

  private static Task.@Nullable Stall lastingStall(Task task, long now) {
    Task.Stall stall = task.stall;
    return stall != null && now - stall.since() > GRACE_NANOS && stall.isCurrent().getAsBoolean()
        ? stall
        : null;
  }

  private static boolean goesOn(Task.Hope hope, long now) {
    return unfinishedBehind(List.of(hope.task())).stream()
        .noneMatch(
            task ->
                lastingStall(task, now) != null
                    || isOwnMapping(task)
                    || (task != hope.task()
                        && task.work != null
                        && hope.isStuck().test(task.work)));
  }

  private static List<Task> awaitedBy(Task task) {
    return task.subtasks == null
        ? task.predecessors
        : Stream.concat(task.predecessors.stream(), task.subtasks.unfinished.keySet().stream())
            .toList();
  }

  static Set<Task> unfinishedBehind(List<Task> tasks) {
    return Graphs.<Task>reachable(tasks, Waiting::awaitedBy).stream()
        .filter(task -> !task.hasEnded())
        .collect(
            Collectors.toCollection(
                () -> new TreeSet<>(Comparator.comparingLong((Task task) -> task.id))));
  }

  private static String describe(Set<Task> tasks) {
    List<String> names = tasks.stream().map(task -> task.name).distinct().toList();
    StringBuilder text =
        new StringBuilder("these have not ended: ")
            .append(String.join(", ", names.subList(0, Math.min(MOST_NAMES, names.size()))));
    if (names.size() > MOST_NAMES) {
      text.append(" and ").append(names.size() - MOST_NAMES).append(" more");
    }
    if (tasks.stream().anyMatch(task -> task.queueKey != null)) {
      text.append(
          "\n"
              + "note: native channels cannot say what they wait for; Fallback.ALWAYS (--fallback"
              + " always --exact-depth) names the cause of a deadlock");
    }
    tasks.stream()
        .map(task -> task.stall)
        .filter(Objects::nonNull)
        .map(Task.Stall::message)
        .distinct()
        .forEach(message -> text.append('\n').append(message));
    return text.toString();
  }
}
