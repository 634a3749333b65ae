package dev.sluice.internal.order;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.order.lock.OrderLock;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The queues and kernels that a thread is using in a driver call. Work that needs one of them is
 * parked, so that its own thread goes on. The {@link OrderLock} guards it.
 */
final class Claims {
  private final OrderLock lock;
  private final List<Object> taken = new ArrayList<>();

  /** The steps that wait, by what they wait for. This object stands for any queue. */
  private final Map<Object, Deque<Runnable>> parked = new HashMap<>();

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
    lock.turnstile.noteProgress();
    taken.remove(kernel);
    if (!parked.isEmpty()) {
      lock.handOver(
          Stream.of(queue, Objects.requireNonNullElse(kernel, queue), this)
              .distinct()
              .filter(parked::containsKey)
              .<Runnable>map(freed -> () -> resume(freed))
              .toList());
    }
    if (queue.watched) {
      lock.changed.signalAll();
    }
  }

  /**
   * Parks a step if a queue or a kernel is claimed, and returns whether it did. No queue stands for
   * any.
   */
  boolean parks(Runnable step, @Nullable TaskQueue queue, @Nullable Object kernel) {
    Object obstacle =
        queue == null ? this : queue.claimed ? queue : areFree(queue, kernel) ? null : kernel;
    return obstacle != null
        && parked.computeIfAbsent(obstacle, key -> new ArrayDeque<>()).add(step);
  }

  /** Takes parked steps until one has to wait again, as the rest would too. */
  private void resume(Object freed) {
    for (Deque<Runnable> steps = parked.get(freed); steps != null; steps = parked.get(freed)) {
      Runnable step = steps.remove();
      int left = steps.size();
      if (left == 0) {
        parked.remove(freed);
      }
      step.run();
      Deque<Runnable> after = parked.get(freed);
      if (after != null && after.size() > left) {
        return;
      }
    }
  }

  /** Gives the last task of a free queue an event, and returns why it could not. */
  @Nullable RuntimeException mark(TaskQueue queue) {
    Link link = new Link(List.of(), true);
    take(queue, null);
    RuntimeException failure = lock.outside(() -> queue.send(CommandQueue::mark, link));
    if (failure == null) {
      queue.tasks.getLast().event = link.signal();
    }
    give(queue, null);
    return failure;
  }
}
