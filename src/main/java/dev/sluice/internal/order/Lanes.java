package dev.sluice.internal.order;

import dev.sluice.internal.driver.Context;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Chooses a queue for each task, so that a chain stays on one queue and independent work overlaps.
 */
final class Lanes {
  private static final int MOST_SHARED = 16;

  private final Context context;

  /** The least recently used comes first. */
  private final List<Lane> shared = new ArrayList<>();

  private final Map<Object, Lane> dedicated = new HashMap<>();
  private int made;

  Lanes(Context context) {
    this.context = context;
  }

  Lane choose(Task task) {
    if (task.laneKey != null) {
      return dedicated.computeIfAbsent(task.laneKey, key -> new Lane(++made, context));
    }
    Lane chosen = null;
    for (Task before : task.predecessors) {
      Lane lane = before.lane;
      if (lane != null
          && before.laneKey == null
          && lane.tasks.peekLast() == before
          && (chosen == null || before.id > chosen.tasks.getLast().id)) {
        chosen = lane;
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

  private Lane unrelated() {
    // Waiting behind a task that needs a later command would be a deadlock.
    return shared.stream()
        .filter(lane -> lane.tasks.isEmpty())
        .findFirst()
        .or(() -> shared.stream().filter(Lane::isIdle).findFirst())
        .or(
            () ->
                shared.stream()
                    .filter(lane -> shared.size() >= MOST_SHARED && !lane.tasks.getLast().openEnded)
                    .findFirst())
        .orElseGet(() -> new Lane(++made, context));
  }

  /** Releases the queue of a key whose tasks have all ended. */
  void forget(Object key) {
    Lane lane = dedicated.remove(key);
    if (lane != null) {
      lane.queue.close();
    }
  }
}
