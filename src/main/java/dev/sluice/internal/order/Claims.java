package dev.sluice.internal.order;

import dev.sluice.internal.driver.CommandQueue;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The queues and kernels that a thread is using in a driver call. Work that needs one of them is
 * parked, so that its own thread goes on. The {@link OrderLock} guards it.
 */
final class Claims {
  private final OrderLock lock;
  private final List<Object> taken = new ArrayList<>();
  private List<Runnable> parked = List.of();

  Claims(OrderLock lock) {
    this.lock = lock;
  }

  boolean areFree(TaskQueue queue, @Nullable Object kernel) {
    return !queue.claimed && (taken.isEmpty() || !taken.contains(kernel));
  }

  void take(TaskQueue queue, @Nullable Object kernel) {
    queue.claimed = true;
    if (kernel != null) {
      taken.add(kernel);
    }
  }

  void give(TaskQueue queue, @Nullable Object kernel) {
    queue.claimed = false;
    taken.remove(kernel);
    lock.handOver(parked);
    parked = List.of();
    if (queue.watched) {
      lock.changed.signalAll();
    }
  }

  /** Tries a step again when any claim has ended. */
  void park(Runnable step) {
    parked = Task.plus(parked, step);
  }

  /** Gives the last task of a free queue an event, and returns why it could not. */
  @Nullable RuntimeException mark(TaskQueue queue) {
    CommandQueue.Link link = new CommandQueue.Link(List.of(), true);
    take(queue, null);
    RuntimeException failure = lock.outside(() -> queue.send(CommandQueue::mark, link));
    if (failure == null) {
      queue.tasks.getLast().event = link.signal();
    }
    give(queue, null);
    return failure;
  }
}
