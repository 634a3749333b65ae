package dev.sluice.internal.order;

import dev.sluice.error.DriverException;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.internal.driver.call.DeviceEvent;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.order.lock.OrderLock;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives device tasks to the driver. The {@link OrderLock} guards it.
 *
 * <p>A board gets a command only when all that it needs has ended, from a worker, and a thread then
 * waits for it. Any call of these runtimes may block, their queues do not pass failure on, and
 * Intel's does nothing unless a thread is inside it.
 */
final class Dispatcher {
  private final OrderLock lock;
  private final Claims claims;
  private final TaskQueues queues;
  private final Ledger ledger;
  private final Watcher watcher;
  private final Executor threads;
  private final BooleanSupplier freeMemory;
  private final boolean board;

  /**
   * {@code freeMemory} is tried when the device is out of memory, and returns whether it freed any.
   */
  Dispatcher(
      OrderLock lock,
      Claims claims,
      TaskQueues queues,
      Ledger ledger,
      Watcher watcher,
      Executor threads,
      BooleanSupplier freeMemory,
      boolean board) {
    this.lock = lock;
    this.claims = claims;
    this.queues = queues;
    this.ledger = ledger;
    this.watcher = watcher;
    this.threads = threads;
    this.freeMemory = freeMemory;
    this.board = board;
  }

  /** Returns whether a task may be enqueued behind predecessors that are only enqueued. */
  boolean chainsByEvents() {
    return !board;
  }

  /**
   * Enqueues a held task whose turn has come. This is a step.
   *
   * @param again looks at the task anew, if it had to wait or has failed
   */
  void enqueue(Task task, Work.OnDevice work, Runnable again) {
    TaskQueue queue = queues.choose(task);
    TaskQueue unmarked = queue == null ? null : needingMarker(task, queue);
    if (claims.parks(again, queue, task.kernel)
        || queue == null
        || (unmarked != null && claims.parks(again, unmarked, null))) {
      return;
    }
    if (unmarked != null) {
      RuntimeException failure = claims.mark(unmarked);
      if (failure != null && task.state == Task.State.HELD && task.failure == null) {
        task.doom(task.named(failure));
      }
      again.run();
    } else {
      claims.take(queue, task.kernel);
      task.state = Task.State.SENDING;
      // A predecessor that fails from now on spoils its ranges until this task ends.
      Hazards.succeed(task);
      if (board) {
        threads.execute(() -> lock.locked(() -> send(task, work, queue, again)));
      } else {
        send(task, work, queue, again);
      }
    }
  }

  /** Returns a queue whose last task lacks an event that this task makes necessary. */
  private static @Nullable TaskQueue needingMarker(Task task, TaskQueue own) {
    for (Task before : task.predecessors) {
      TaskQueue other = before.queue;
      if (other != null
          && other != own
          && !before.hasEnded()
          && other.firstWithEventFrom(before) == null) {
        return other;
      }
    }
    // Or a wait for the last task would have to wait for this one too.
    Task last = own.tasks.peekLast();
    return last != null && last.event == null && !own.isSteady(task) ? own : null;
  }

  private void send(Task task, Work.OnDevice work, TaskQueue queue, Runnable again) {
    List<DeviceEvent> after = new ArrayList<>(0);
    List<CommandQueue> others = new ArrayList<>(0);
    for (Task before : task.predecessors) {
      TaskQueue other = before.queue;
      if (other != null && other != queue && !before.hasEnded()) {
        DeviceEvent event =
            Objects.requireNonNull(Objects.requireNonNull(other.firstWithEventFrom(before)).event);
        // An event that its watcher has just released has ended.
        if (event.retain()) {
          after.add(event);
          others.add(other.commands());
        }
      }
    }
    boolean steady = queue.isSteady(task);
    Link link = new Link(after, queue.count(task.kernel) || !steady);
    task.sent = ledger.now();
    RuntimeException failure =
        lock.outside(
            () -> {
              try {
                others.forEach(CommandQueue::flushForWait);
                sendOrFreeMemory(queue, work, link);
              } finally {
                after.forEach(DeviceEvent::release);
              }
            });
    if (failure == null) {
      task.event = link.signal();
      queue.add(task);
      enqueued(task);
    } else {
      task.state = Task.State.HELD;
      task.doom(task.named(failure));
      lock.later(again);
    }
    claims.give(queue, task.kernel);
  }

  private void sendOrFreeMemory(TaskQueue queue, Work.OnDevice work, Link link) {
    try {
      queue.send(work, link);
    } catch (DriverException e) {
      if (!Calls.isOutOfMemory(e) || !freeMemory.getAsBoolean()) {
        throw e;
      }
      queue.send(work, link);
    }
  }

  private void enqueued(Task task) {
    task.state = Task.State.ENQUEUED;
    Hazards.supersedeReaders(task);
    lock.handOver(task.waiting);
    task.waiting = List.of();
    if (board || task.wanted || !task.atEnd.isEmpty()) {
      watcher.want(task);
    }
  }

  /**
   * Enqueues a launch as a part of the last task of a queue, and returns whether the driver took
   * it.
   */
  boolean extend(Task task, Object kernel, Work.OnDevice work) {
    TaskQueue queue = Objects.requireNonNull(task.queue);
    claims.take(queue, kernel);
    boolean sent = lock.outside(() -> queue.send(work, Link.NONE)) == null;
    if (sent) {
      queue.count(kernel);
      ledger.extend(task);
    }
    claims.give(queue, kernel);
    return sent;
  }
}
