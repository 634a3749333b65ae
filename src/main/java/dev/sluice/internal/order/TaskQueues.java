package dev.sluice.internal.order;

import dev.sluice.internal.driver.Context;
import dev.sluice.internal.order.lock.OrderLock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a queue for each task, so that a chain stays on one queue and independent work overlaps.
 * The {@link OrderLock} guards it.
 */
final class TaskQueues {
  private static final int MOST_SHARED = 16;

  private final Context context;
  private final Executor threads;

  /** The least recently used comes first. */
  private final List<TaskQueue> shared = new ArrayList<>();

  private final Map<Object, TaskQueue> dedicated = new HashMap<>();
  private final Map<Object, Task> latestByKey = new HashMap<>();
  private int made;

  TaskQueues(Context context, Executor threads) {
    this.context = context;
    this.threads = threads;
  }

  /** Keeps the tasks of a queue of their own in the order of their submission. */
  void lineUp(Task task) {
    Map<Object, Task> latest = task.siblings == null ? latestByKey : task.siblings.latestByKey;
    if (task.subtasks != null) {
      task.subtasks.latestByKey.putAll(latest);
    }
    if (task.queueKey != null) {
      Task before = latest.put(task.queueKey, task);
      task.follows = before;
      task.openEnded(before != null && !before.hasEnded() && before.openEnded);
    }
  }

  /**
   * Returns null if there are enough queues, and other threads are enqueuing on those that would
   * do.
   */
  @Nullable TaskQueue choose(Task task) {
    if (task.queueKey != null) {
      return dedicated.computeIfAbsent(task.queueKey, key -> another());
    }
    TaskQueue chosen = null;
    for (Task before : task.predecessors) {
      TaskQueue queue = before.queue;
      if (queue != null
          && before.queueKey == null
          && queue.tasks.peekLast() == before
          && (chosen == null || before.id > chosen.tasks.getLast().id)) {
        chosen = queue;
      }
    }
    if (chosen == null) {
      chosen = unrelated();
    }
    if (chosen != null && (shared.isEmpty() || shared.get(shared.size() - 1) != chosen)) {
      shared.remove(chosen);
      shared.add(chosen);
    }
    return chosen;
  }

  private @Nullable TaskQueue unrelated() {
    boolean enough = shared.size() >= MOST_SHARED;
    // Waiting behind a task that needs a later command would be a deadlock.
    return free(queue -> queue.tasks.isEmpty())
        .or(() -> free(TaskQueue::isIdle))
        .or(() -> free(queue -> enough && !queue.tasks.getLast().openEnded))
        .orElseGet(
            () -> enough && shared.stream().anyMatch(queue -> queue.claimed) ? null : another());
  }

  private Optional<TaskQueue> free(Predicate<TaskQueue> suits) {
    return shared.stream().filter(queue -> !queue.claimed && suits.test(queue)).findFirst();
  }

  private TaskQueue another() {
    return new TaskQueue(++made, context, threads);
  }

  /** Releases the queue of a key whose tasks have all ended. */
  void forget(Object key) {
    latestByKey.remove(key);
    TaskQueue queue = dedicated.remove(key);
    if (queue != null) {
      queue.close();
    }
  }
}
