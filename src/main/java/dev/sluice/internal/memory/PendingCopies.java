package dev.sluice.internal.memory;

import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.lock.Deadline;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Bounds the host's copies of data that wait for their turn on the device. Thread-safe. */
final class PendingCopies {
  private static final long MOST_BYTES = 512L << 20;

  private final Order order;

  /** The oldest comes first. This object's monitor guards both fields. */
  private final Map<Task, Long> sizes = new LinkedHashMap<>();

  private long bytes;

  PendingCopies(Order order) {
    this.order = order;
  }

  /**
   * Waits until there is room for a copy of a region, or nothing to wait for. An interrupt does not
   * end that.
   */
  void awaitRoom(Region target) {
    // A loop bounds its own copies, and those of later commands may wait for it.
    if (isFull(target.bytes()) && order.subtasks() == null) {
      Deadline deadline = order.deadline();
      // A copy that need not wait may be what an open channel needs to end.
      boolean waitsAnyway = order.isBusy(target.access(Access.Mode.OVERWRITE));
      for (Task task = obstacle(target.bytes(), waitsAnyway);
          task != null;
          task = obstacle(target.bytes(), waitsAnyway)) {
        order.awaitEndThroughInterrupts(task, deadline);
      }
    }
  }

  private synchronized boolean isFull(long wanted) {
    return bytes > 0 && bytes + wanted > MOST_BYTES;
  }

  private synchronized @Nullable Task obstacle(long wanted, boolean evenOpenEnded) {
    return isFull(wanted)
        ? sizes.keySet().stream()
            .filter(task -> evenOpenEnded || !task.isBehindOpenEnded())
            .findFirst()
            .orElse(null)
        : null;
  }

  /** Counts a copy until its task has ended, and then frees it. */
  void add(Task task, long size, Runnable free) {
    synchronized (this) {
      sizes.put(task, size);
      bytes += size;
    }
    order.whenEnded(
        task,
        () -> {
          free.run();
          remove(task, size);
        });
  }

  private synchronized void remove(Task task, long size) {
    sizes.remove(task);
    bytes -= size;
  }
}
