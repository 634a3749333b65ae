package dev.sluice.internal.order;

import dev.sluice.internal.driver.Context;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Chooses a queue for each task, so that a chain stays on one queue and independent work overlaps.
 */
final class TaskQueues {
  private static final int MOST_SHARED = 16;

  private final Context context;

  /** The least recently used comes first. */
  private final List<TaskQueue> shared = new ArrayList<>();

  private final Map<Object, TaskQueue> dedicated = new HashMap<>();
  private int made;

  TaskQueues(Context context) {
    this.context = context;
  }

  TaskQueue choose(Task task) {
    if (task.queueKey != null) {
      return dedicated.computeIfAbsent(task.queueKey, key -> new TaskQueue(++made, context));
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
    if (shared.isEmpty() || shared.get(shared.size() - 1) != chosen) {
      shared.remove(chosen);
      shared.add(chosen);
    }
    return chosen;
  }

  private TaskQueue unrelated() {
    // Waiting behind a task that needs a later command would be a deadlock.
    return shared.stream()
        .filter(queue -> queue.tasks.isEmpty())
        .findFirst()
        .or(() -> shared.stream().filter(TaskQueue::isIdle).findFirst())
        .or(
            () ->
                shared.stream()
                    .filter(
                        queue -> shared.size() >= MOST_SHARED && !queue.tasks.getLast().openEnded)
                    .findFirst())
        .orElseGet(() -> new TaskQueue(++made, context));
  }

  /** Releases the queue of a key whose tasks have all ended. */
  void forget(Object key) {
    TaskQueue queue = dedicated.remove(key);
    if (queue != null) {
      queue.commands.close();
    }
  }
}
