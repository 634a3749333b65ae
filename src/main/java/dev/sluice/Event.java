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

/** The progress of a launched command. It holds no resource, so it may be dropped. Thread-safe. */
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
   * Returns an event that ends when all of some have, and fails if one does.
   *
   * @throws UsageException if there are none, or they belong to more than one {@link Sluice}
   */
  public static Event allOf(List<Event> events) {
    if (events.stream().map(event -> event.order).distinct().count() != 1) {
      throw new UsageException("allOf takes one or more events of one Sluice");
    }
    return new Event(
        events.get(0).order, events.stream().flatMap(event -> event.tasks.stream()).toList());
  }

  /**
   * Waits until the command has ended, at most for the {@link Sluice}'s timeout, and throws its
   * failure. An interrupt ends the wait, and not the command.
   */
  public void await() {
    order.await(tasks, order.deadline());
  }

  /**
   * Waits as {@link #await()} does, but at most so long. Then it throws a {@link
   * dev.sluice.error.DeadlineException}, and the command goes on.
   */
  public void await(Duration limit) {
    order.await(tasks, Deadline.after(limit));
  }

  /**
   * Returns whether the command has ended, well or not. It never waits, and may say so a moment
   * late.
   */
  public boolean isDone() {
    return order.haveEnded(tasks);
  }

  /**
   * Returns a future that completes with the command, on a thread of Sluice's own. The {@link
   * Sluice}'s timeout does not bound it. Cancelling the future does not cancel the command.
   */
  public CompletableFuture<Void> toFuture() {
    return order.future(tasks);
  }

  /**
   * Stops the command if it has not reached the driver, if a fallback runs it, or if it is {@link
   * Stoppable}. The command then fails with a {@link dev.sluice.error.CancelledException}; its
   * channels are emptied, and the connected autorun kernels restart. Raw calls that have started
   * run to their end, and then count as cancelled.
   *
   * @return false if it has ended, or if the driver has it
   */
  public boolean cancel() {
    return order.cancel(tasks, "");
  }

  /**
   * Waits as {@link #await()} does, and returns how many rounds a {@link Loop} has run. Any other
   * command has one.
   */
  public long rounds() {
    await();
    return rounds == null ? 1 : rounds.getAsLong();
  }

  /**
   * Waits, and returns the time that the command's kernels and transfers took, added up as in a
   * profile. Needs {@link Sluice.Builder#profiling}.
   */
  public Duration deviceTime() {
    if (!order.isProfiling()) {
      throw new UsageException("the time on the device needs Sluice.builder().profiling()");
    }
    await();
    return Duration.ofNanos(tasks.stream().distinct().mapToLong(Task::workNanos).sum());
  }
}
