package dev.sluice.internal.order;

import dev.sluice.error.CancelledException;
import dev.sluice.error.SluiceException;
import dev.sluice.internal.order.lock.OrderLock;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Starts each task when its turn has come, or ends it without a start. The {@link OrderLock} guards
 * it.
 *
 * <p>A device task is enqueued as soon as all its predecessors are, with their events. Every other
 * task, and one that cannot run because an input is spoiled, is held until its predecessors have
 * ended. So failure never reaches the driver, whose handling of failed events is unsound.
 */
final class Starter {
  private final OrderLock lock;
  private final Ledger ledger;
  private final Watcher watcher;
  private final Dispatcher dispatcher;
  private final Executor threads;

  Starter(OrderLock lock, Ledger ledger, Watcher watcher, Dispatcher dispatcher, Executor threads) {
    this.lock = lock;
    this.ledger = ledger;
    this.watcher = watcher;
    this.dispatcher = dispatcher;
    this.threads = threads;
  }

  /** Leaves a step that looks at a held task. */
  void consider(Task task) {
    lock.later(() -> advance(task));
  }

  /** Starts a held task if it can, or leaves it with the task that holds it. */
  private void advance(Task task) {
    if (task.state != Task.State.HELD) {
      return;
    }
    Runnable again = () -> advance(task);
    boolean chains = chains(task);
    Task holder = holderOf(task, chains);
    if (holder == null && chains && Hazards.meetsSpoiled(task)) {
      // What is spoiled in its turn is known only when its predecessors have ended.
      chains = false;
      task.cleared = 0;
      holder = holderOf(task, false);
    }
    if (holder != null) {
      holder.waiting = Task.plus(holder.waiting, again);
      // A task that needs only the holder's place in a queue is told of that without a watcher.
      if (!chains) {
        watcher.want(holder);
      }
      return;
    }
    if (task.failure != null) {
      ledger.end(task, task.failure);
      return;
    }
    RuntimeException refusal = Hazards.refusal(task);
    if (refusal != null) {
      doom(task, refusal);
    } else if (task.work instanceof Work.OnDevice work) {
      dispatcher.enqueue(task, work, again);
    } else {
      task.state = Task.State.RUNNING;
      task.startedAt = ledger.now();
      if (task.work instanceof Work.OnHost work) {
        threads.execute(() -> run(task, work));
      } else if (task.work instanceof Work.Driven work) {
        work.start(task);
      }
    }
  }

  private boolean chains(Task task) {
    return task.work instanceof Work.OnDevice
        && task.failure == null
        && dispatcher.chainsByEvents();
  }

  private @Nullable Task holderOf(Task task, boolean enqueues) {
    // The subtasks of a parent do its waiting.
    for (; task.subtasks == null && task.cleared < task.predecessors.size(); task.cleared++) {
      Task before = task.predecessors.get(task.cleared);
      if (!before.hasEnded() && !(enqueues && before.state == Task.State.ENQUEUED)) {
        return before;
      }
    }
    Task ahead = task.follows;
    return ahead == null || ahead.hasEnded() || ahead.state == Task.State.ENQUEUED ? null : ahead;
  }

  private void doom(Task task, RuntimeException failure) {
    task.doom(failure);
    consider(task);
    if (task.work instanceof Work.Driven work) {
      work.wake();
    }
  }

  private void run(Task task, Work.OnHost work) {
    try {
      work.run(task);
    } catch (RuntimeException | Error e) {
      lock.locked(
          () ->
              finish(
                  task,
                  e instanceof SluiceException known
                      ? known
                      : new SluiceException(task.name + " failed: " + e, e)));
      return;
    }
    lock.locked(() -> finish(task, null));
  }

  /** See {@link Order#runBeside}. */
  boolean runBeside(Task task, List<Task> stuck) {
    Set<Task> waiting = new HashSet<>();
    for (Task own : stuck) {
      for (Task whole = own;
          whole != null;
          whole = whole.siblings == null ? null : whole.siblings.parent) {
        waiting.add(whole);
      }
    }
    List<Task> rest =
        task.predecessors.stream()
            .filter(before -> !waiting.contains(before) || !Hazards.mayRunBeside(task, before))
            .toList();
    if (task.state != Task.State.HELD || rest.size() == task.predecessors.size()) {
      return false;
    }
    task.predecessors = rest;
    task.cleared = 0;
    consider(task);
    return true;
  }

  /** See {@link Order#finish}. */
  void finish(Task task, @Nullable RuntimeException failure) {
    if (task.state == Task.State.RUNNING) {
      ledger.endRunning(task, failure);
    } else if (task.state == Task.State.HELD && task.failure == null && failure != null) {
      doom(task, failure);
    }
  }

  /**
   * Cancels a task, unless it has ended, has failed or is with the driver. Returns whether it did.
   */
  boolean cancel(Task task, String why) {
    if (task.hasEnded()
        || task.isWithDriver()
        || task.failure != null
        || task.cancellation != null
        || (task.subtasks != null && task.subtasks.isEnding)) {
      return false;
    }
    RuntimeException reason = new CancelledException(task.name + " was cancelled" + why);
    task.cancellation = reason;
    if (task.subtasks != null) {
      List.copyOf(task.subtasks.unfinished.keySet()).forEach(own -> cancel(own, why));
    } else if (task.state == Task.State.HELD) {
      doom(task, reason);
    } else if (task.work instanceof Work.Driven work) {
      work.wake();
    }
    return true;
  }
}
