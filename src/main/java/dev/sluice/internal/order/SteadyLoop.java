package dev.sluice.internal.order;

import dev.sluice.internal.order.lock.OrderLock;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lets the launches of a steady loop share one task. They follow each other on one queue with no
 * event between them, so nothing could tell their ends apart, and a task for each would cost more
 * than all else that Sluice adds to a launch. The {@link OrderLock} guards it.
 */
final class SteadyLoop {
  private static final int MOST_KINDS = 8;

  private final List<List<Access>> joined = new ArrayList<>();
  private final Claims claims;
  private final Dispatcher dispatcher;
  private @Nullable Task latest;

  SteadyLoop(Claims claims, Dispatcher dispatcher) {
    this.claims = claims;
    this.dispatcher = dispatcher;
  }

  void follow(Task submitted) {
    latest = submitted;
    joined.clear();
  }

  /**
   * Enqueues a launch as a part of the latest task and returns that, or returns null if it needs a
   * task of its own.
   */
  @Nullable Task join(Object kernel, List<Access> accesses, Work.OnDevice work) {
    Task task = latest;
    TaskQueue queue = task == null ? null : task.queue;
    if (task == null
        || queue == null
        || !queue.canExtend(task, kernel)
        || !claims.areFree(queue, kernel)
        || !areReady(accesses)) {
      return null;
    }
    List<Task> before = isJoined(accesses) ? null : Hazards.predecessors(accesses);
    if (before != null
        && (joined.size() == MOST_KINDS
            || !before.contains(task)
            || !areOn(queue, before)
            || !sharesFate(task, accesses, before))) {
      return null;
    }

    if (before != null) {
      joined.add(accesses);
      before.removeIf(other -> other == task);
      task.predecessors = union(task.predecessors, before);
      task.accesses = task.inputs = union(task.accesses, accesses);
      Hazards.forget(task);
      Hazards.supersede(task);
      Hazards.supersedeReaders(task);
      Hazards.record(task);
    }
    // If the driver refuses it, a task of its own tries again, and reports the failure.
    return dispatcher.extend(task, kernel, work) ? task : null;
  }

  /** A task fails as a whole, so no bad access may reach only some of its launches. */
  private static boolean sharesFate(Task task, List<Access> accesses, List<Task> before) {
    return (task.inspector == null && task.accesses.equals(accesses))
        || before.stream().noneMatch(other -> other.isInDoubt);
  }

  private static boolean areOn(TaskQueue queue, List<Task> tasks) {
    for (Task task : tasks) {
      if (task.queue != queue) {
        return false;
      }
    }
    return true;
  }

  private static <T> List<T> union(List<T> known, List<T> more) {
    List<T> all = new ArrayList<>(known);
    for (T item : more) {
      if (!all.contains(item)) {
        all.add(item);
      }
    }
    return all;
  }

  private boolean isJoined(List<Access> accesses) {
    for (int i = 0; i < joined.size(); i++) {
      if (joined.get(i) == accesses) {
        return true;
      }
    }
    return joined.contains(accesses);
  }

  private static boolean areReady(List<Access> accesses) {
    for (int i = 0; i < accesses.size(); i++) {
      if (!accesses.get(i).resource().isReady()) {
        return false;
      }
    }
    return true;
  }
}
