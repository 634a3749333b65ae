package dev.sluice.internal.order;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.DriverException;
import dev.sluice.internal.driver.DeviceEvent;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Notices the ends of enqueued tasks, by a thread that waits on a lane's events while anyone is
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
    Lane lane = task.lane;
    if (lane != null && !task.hasEnded()) {
      lane.wanted = Math.max(lane.wanted, task.sequence);
      if (!lane.watched) {
        lane.watched = true;
        order.threads().execute(() -> order.locked(() -> watch(lane, event -> true)));
      }
    }
  }

  /**
   * Watches an enqueued task from this thread, for as long as it may stay awake, unless another
   * thread does. Handing the wait to a worker and back takes as long as 20 small launches.
   */
  void poll(Task task, Deadline awake) {
    Lane lane = task.lane;
    if (lane != null && !task.hasEnded() && !lane.watched) {
      lane.wanted = Math.max(lane.wanted, task.sequence);
      lane.watched = true;
      watch(
          lane, event -> !task.hasEnded() && Workers.spinUntil(event::hasEnded, awake.nanosLeft()));
    }
  }

  /**
   * Ends the wanted tasks of a lane, and leaves them to a worker at an event that it may not wait
   * for.
   */
  private void watch(Lane lane, Predicate<DeviceEvent> mayAwait) {
    while (!lane.tasks.isEmpty() && lane.tasks.element().sequence <= lane.wanted) {
      DeviceEvent event = null;
      DriverException fault = null;
      Task last = lane.tasks.getLast();
      try {
        event = lane.eventFrom(lane.tasks.element());
      } catch (DriverException e) {
        fault = e;
      }
      boolean ended = true;
      order.lock.unlock();
      try {
        lane.queue.flush();
        if (event == null) {
          lane.queue.settle();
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
        lane.watched = false;
        want(lane.tasks.element());
        return;
      }
      boolean more = true;
      while (more) {
        Task task = lane.tasks.element();
        more = event != null ? task.event != event : task != last;
        retire(task, fault);
      }
      order.locked(() -> {});
    }
    lane.watched = false;
  }

  /**
   * Ends the first task of its lane, after its predecessors on other lanes, whose failure it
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
    requireNonNull(task.lane).tasks.remove();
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
