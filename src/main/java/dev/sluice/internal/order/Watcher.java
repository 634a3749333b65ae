package dev.sluice.internal.order;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.DriverException;
import dev.sluice.internal.driver.DeviceEvent;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Notices the ends of enqueued tasks, by a thread that waits on a queue's events while anyone is
 * interested. {@link Order}'s lock guards it.
 */
final class Watcher {
  private final Order order;
  private final boolean profiling;

  Watcher(Order order, boolean profiling) {
    this.order = order;
    this.profiling = profiling;
  }

  /** Makes sure that the end of an enqueued task will be noticed. */
  void want(Task task) {
    TaskQueue queue = task.queue;
    if (queue != null && !task.hasEnded()) {
      queue.wanted = Math.max(queue.wanted, task.sequence);
      if (!queue.watched) {
        queue.watched = true;
        order.threads().execute(() -> order.locked(() -> watch(queue, event -> true)));
      }
    }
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
   * Ends the wanted tasks of a queue, and leaves them to a worker at an event that it may not wait
   * for.
   */
  private void watch(TaskQueue queue, Predicate<DeviceEvent> mayAwait) {
    while (!queue.tasks.isEmpty() && queue.tasks.element().sequence <= queue.wanted) {
      DeviceEvent event = null;
      DriverException fault = null;
      Task last = queue.tasks.getLast();
      try {
        event = queue.eventFrom(queue.tasks.element());
      } catch (DriverException e) {
        fault = e;
      }
      boolean ended = true;
      order.lock.unlock();
      try {
        queue.commands.flush();
        if (event == null) {
          queue.commands.settle();
        } else if (mayAwait.test(event)) {
          event.await();
        } else {
          ended = false;
        }
      } catch (DriverException e) {
        fault = e;
      } finally {
        order.acquire();
      }
      if (!ended) {
        queue.watched = false;
        want(queue.tasks.element());
        return;
      }
      boolean more = true;
      while (more) {
        Task task = queue.tasks.element();
        more = event != null ? task.event != event : task != last;
        retire(task, fault);
      }
      order.locked(() -> {});
    }
    queue.watched = false;
  }

  /**
   * Ends the first task of its queue, after its predecessors on other queues, whose failure it
   * inherits.
   */
  private void retire(Task task, @Nullable DriverException fault) {
    RuntimeException failure =
        fault == null
            ? null
            : new DriverException(task.name + ": " + fault.getMessage(), fault.code());
    for (Task before : task.predecessors) {
      want(before);
      while (!before.hasEnded()) {
        order.changed.awaitUninterruptibly();
      }
      if (failure == null && before.failure != null) {
        failure = Hazards.refusal(task);
      }
      if (failure == null && before.failure != null) {
        Hazards.succeed(task);
      }
    }
    requireNonNull(task.queue).tasks.remove();
    DeviceEvent event = task.event;
    if (event != null) {
      if (profiling) {
        long[] times = event.times();
        task.startedAt = task.submitted + times[1] - times[0];
        task.endedAt = task.submitted + times[2] - times[0];
      }
      task.event = null;
      event.release();
    }
    order.end(task, failure);
  }
}
