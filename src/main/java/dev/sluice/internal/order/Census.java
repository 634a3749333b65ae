package dev.sluice.internal.order;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** How many commands wait, run and have failed. */
public record Census(long waiting, long running, long failed) {
  /**
   * Counts under the lock. Nothing else may wait for the enqueued tasks, so it also has their ends
   * noticed.
   */
  static Census of(Ledger ledger, Watcher watcher) {
    long waiting = 0;
    long running = 0;
    Map<TaskQueue, Boolean> idle = new HashMap<>();
    List<Task> unfinished = ledger.unfinished();
    for (Task task : unfinished) {
      if (task.siblings != null) {
        continue;
      }
      if (task.state == Task.State.HELD) {
        waiting += task.commands;
      } else if (task.queue == null || !idle.computeIfAbsent(task.queue, TaskQueue::isIdle)) {
        running += task.commands;
      }
    }
    idle.keySet().forEach(queue -> watcher.want(queue.tasks.getLast()));
    return new Census(waiting, running, ledger.failed());
  }
}
