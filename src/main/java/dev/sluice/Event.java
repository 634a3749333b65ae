package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.lock.Deadline;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The progress of a launched command. An event holds no resources, so you may ignore it.
 * Thread-safe.
 */
public final class Event {
  private final Order order;
  private final List<Task> tasks;
  private final @Nullable LongSupplier rounds;

  Event(Order order, List<Task> tasks) {
    this(order, tasks, null);
  }

  Event(Order order, List<Task> tasks, @Nullable LongSupplier rounds) {
    this.rounds = rounds;
    this.order = order;
    this.tasks = tasks;
  }

  /**
   * Returns an event that ends when all the given events have ended, and fails if any of them
   * fails.
   *
   * @throws UsageException if the list is empty, or the events belong to more than one {@link
   *     Sluice}
   */
  public static Event allOf(List<Event> events) {
    if (events.stream().map(event -> event.order).distinct().count() != 1) {
      throw new UsageException("allOf takes one or more events of one Sluice");
    }
    return new Event(
        events.get(0).order, events.stream().flatMap(event -> event.tasks.stream()).toList());
  }

  /**
   * Waits until the command has ended, and throws its exception if it failed. It waits at most for
   * the timeout of the {@link Sluice}. An interrupt ends the wait, but the command keeps running.
   */
  public void await() {
    order.await(tasks, order.deadline());
  }

  /**
   * Like {@link #await()}, but waits at most for {@code limit}. It then throws a {@link
   * dev.sluice.error.DeadlineException}, and the command keeps running.
   */
  public void await(Duration limit) {
    order.await(tasks, Deadline.after(limit));
  }

  /**
   * Returns whether the command has ended, successfully or not. It never waits, and may still
   * return false just after the end.
   */
  public boolean isDone() {
    return order.haveEnded(tasks);
  }

  /**
   * Returns a future that completes, on one of Sluice's threads, when the command ends. The timeout
   * of the {@link Sluice} does not apply to it. Cancelling the future does not cancel the command.
   */
  public CompletableFuture<Void> toFuture() {
    return order.future(tasks);
  }

  /**
   * Tries to stop the command. That works if the command has not reached the driver, if it is
   * {@link Stoppable}, or if Sluice runs it through a {@linkplain dev.sluice.type.Fallback
   * fallback}. The command then fails with a {@link dev.sluice.error.CancelledException}. Its
   * channels are emptied, and the autorun kernels on them restart. Raw JOCL calls that have started
   * run to their end, and then count as cancelled.
   *
   * @return false if the command has already ended, or has already been handed to the driver
   */
  public boolean cancel() {
    return order.cancel(tasks, "");
  }

  /**
   * Waits like {@link #await()}, and returns the number of rounds that a {@link Loop} ran. For any
   * other command, it returns 1.
   */
  public long rounds() {
    await();
    return rounds == null ? 1 : rounds.getAsLong();
  }

  /**
   * Waits, and returns the total time of the command's kernels and transfers, without the waits
   * between them. Requires {@link Sluice.Builder#profiling}.
   */
  public Duration deviceTime() {
    if (!order.isProfiling()) {
      throw new UsageException("the time on the device needs Sluice.builder().profiling()");
    }
    await();
    return Duration.ofNanos(tasks.stream().distinct().mapToLong(Task::workNanos).sum());
  }
}
