package dev.sluice.internal.order;

import dev.sluice.internal.driver.call.DeviceEvent;
import dev.sluice.internal.order.lock.Deadline;
import dev.sluice.internal.order.lock.OrderLock;
import dev.sluice.internal.order.lock.Workers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Notices the ends of enqueued tasks, by a thread that waits on a queue's events while anyone is
 * interested. The {@link OrderLock} guards it.
 */
final class Watcher {
  private final OrderLock lock;
  private final Claims claims;
  private final Ledger ledger;
  private final Executor threads;

  Watcher(OrderLock lock, Claims claims, Ledger ledger, Executor threads) {
    this.lock = lock;
    this.claims = claims;
    this.ledger = ledger;
    this.threads = threads;
  }

  /** Makes sure that the end of a task will be noticed, once it is enqueued. */
  void want(Task task) {
    task.wanted = true;
    TaskQueue queue = task.queue;
    if (queue != null && !task.hasEnded()) {
      queue.wanted = Math.max(queue.wanted, task.sequence);
      if (!queue.watched) {
        queue.watched = true;
        threads.execute(() -> lock.locked(() -> watch(queue, null)));
      }
    }
  }

  /** Runs an action when a task has ended, which may be now. */
  void whenEnded(Task task, Runnable action) {
    if (task.hasEnded()) {
      action.run();
    } else {
      task.atEnd = Task.plus(task.atEnd, action);
      want(task);
    }
  }

  /** Runs an action when all these tasks have ended, which may be now. */
  void afterAll(List<Task> tasks, Runnable action) {
    int[] left = {tasks.size() + 1};
    Runnable count =
        () -> {
          if (--left[0] == 0) {
            action.run();
          }
        };
    tasks.forEach(task -> whenEnded(task, count));
    count.run();
  }

  /**
   * Watches an enqueued task from this thread, for as long as it may stay awake, unless another
   * thread does. Handing the wait to a worker and back takes as long as 20 small launches.
   */
  void poll(Task task, Deadline awake) {
    TaskQueue queue = task.queue;
    if (queue != null && !task.hasEnded() && !queue.watched) {
      queue.wanted = Math.max(queue.wanted, task.sequence);
      queue.watched = true;
      watch(
          queue,
          event -> !task.hasEnded() && Workers.spinUntil(event::hasEnded, awake.nanosLeft()));
    }
  }

  /**
   * Ends the wanted tasks of a queue. A thread that only polls leaves them to a worker as soon as
   * it would have to block.
   */
  private void watch(TaskQueue queue, @Nullable Predicate<DeviceEvent> poll) {
    while (!queue.tasks.isEmpty() && queue.tasks.element().sequence <= queue.wanted) {
      Task first = queue.tasks.element();
      Task last = queue.firstWithEventFrom(first);
      if (last != null ? !await(queue, last, poll) : queue.claimed && poll != null) {
        queue.watched = false;
        want(first);
        return;
      }
      if (last == null && queue.claimed) {
        lock.changed.awaitUninterruptibly();
      } else if (last == null) {
        mark(queue);
      }
      lock.takeSteps();
    }
    queue.watched = false;
  }

  /**
   * Without a marker, only the end of the whole queue tells that the memory of its tasks is free.
   */
  private void mark(TaskQueue queue) {
    RuntimeException fault = claims.mark(queue);
    if (fault != null) {
      Task last = queue.tasks.getLast();
      claims.take(queue, null);
      lock.outside(queue.commands()::settle);
      retireUpTo(queue, last, fault, Map.of());
      claims.give(queue, null);
    }
  }

  /**
   * Waits for a task's event and ends the tasks up to it, or returns false if polling has given up.
   */
  private boolean await(TaskQueue queue, Task last, @Nullable Predicate<DeviceEvent> poll) {
    DeviceEvent event = Objects.requireNonNull(last.event);
    boolean[] ended = {true};
    Map<Work.Inspector, List<Object>> tickets = tickets(queue, last);
    Map<Object, RuntimeException> found = tickets.isEmpty() ? Map.of() : new HashMap<>();
    RuntimeException fault =
        lock.outside(
            () -> {
              queue.commands().flushForWait();
              ended[0] = poll == null || poll.test(event);
              if (ended[0]) {
                finish(last, event);
                tickets.forEach((inspector, own) -> found.putAll(inspector.failures(own)));
              }
            });
    if (ended[0]) {
      retireUpTo(queue, last, fault, found);
    }
    return ended[0];
  }

  private static Map<Work.Inspector, List<Object>> tickets(TaskQueue queue, Task last) {
    Map<Work.Inspector, List<Object>> tickets = new HashMap<>();
    for (Task task : queue.tasks) {
      if (task.sequence > last.sequence) {
        break;
      }
      if (task.inspector != null) {
        tickets.computeIfAbsent(task.inspector, key -> new ArrayList<>()).add(task.ticket);
      }
    }
    return tickets;
  }

  private void finish(Task task, DeviceEvent event) {
    try {
      event.await();
      if (ledger.isProfiling()) {
        long[] times = event.times();
        task.startedAt = task.sent + times[1] - times[0];
        task.endedAt = task.sent + times[2] - times[0];
      }
    } finally {
      event.release();
    }
  }

  private void retireUpTo(
      TaskQueue queue,
      Task last,
      @Nullable RuntimeException fault,
      Map<Object, RuntimeException> found) {
    while (!last.hasEnded()) {
      Task task = queue.tasks.element();
      retire(task, fault, found.get(task.ticket));
    }
  }

  /**
   * Ends the first task of its queue, after its predecessors on other queues, whose failure it
   * inherits.
   */
  private void retire(
      Task task, @Nullable RuntimeException fault, @Nullable RuntimeException found) {
    RuntimeException failure = fault == null ? null : task.named(fault);
    for (Task before : task.predecessors) {
      before.awaited = true;
      want(before);
      if (!before.hasEnded()) {
        lock.takeSteps();
      }
      while (!before.hasEnded()) {
        lock.changed.awaitUninterruptibly();
      }
      task.behindFailure |= before.failure != null || before.behindFailure;
    }
    if (failure == null && task.behindFailure) {
      failure = Hazards.refusal(task);
    }
    if (failure == null && task.behindFailure) {
      Hazards.succeed(task);
    }
    Objects.requireNonNull(task.queue).tasks.remove();
    task.event = null;
    ledger.end(task, failure == null ? found : failure);
  }
}
