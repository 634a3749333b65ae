package dev.sluice.internal.memory;

import dev.sluice.error.DeadlineException;
import dev.sluice.error.DeadlockException;
import dev.sluice.error.InterruptedWaitException;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.QueueClock;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.order.lock.Deadline;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Runs the work that the host does with a device, each piece on a queue of its own. Thread-safe.
 */
public final class HostWork {
  private final Context context;
  private final Pool pool;
  private final Order order;

  public HostWork(Context context, Pool pool, Order order) {
    this.context = context;
    this.pool = pool;
    this.order = order;
  }

  /** Runs work on this thread, with memory that is freed afterwards. */
  public void run(Consumer<Scratch> work) {
    List<Memory> taken = new ArrayList<>();
    try {
      context.withQueue(queue -> work.accept(new Scratch(queue, pool, taken)));
    } finally {
      taken.forEach(pool::give);
    }
  }

  /**
   * Runs a task's work on this thread. A profile gets the time of its commands, without its builds
   * and waits.
   */
  public void run(Task task, Consumer<Scratch> work) {
    run(
        !context.isProfiling()
            ? work
            : scratch ->
                task.measuredAs(
                    Map.of(
                        task.name(),
                        QueueClock.time(scratch.queue(), () -> work.accept(scratch)))));
  }

  /** Runs work on another thread, when its turn has come. */
  public Task submit(String name, List<Access> accesses, BiConsumer<Scratch, Task> work) {
    return order.submit(
        new Task(
            name,
            accesses,
            (Work.OnHost) task -> run(task, scratch -> work.accept(scratch, task))));
  }

  /** Submits a question, and waits for its answer. */
  public <T> T ask(
      String name, List<Access> accesses, Deadline deadline, Function<Scratch, T> question) {
    List<T> answer = new ArrayList<>();
    Task task = submit(name, accesses, (scratch, own) -> answer.add(question.apply(scratch)));
    try {
      order.await(List.of(task), deadline);
    } catch (DeadlineException | InterruptedWaitException | DeadlockException e) {
      // It must not take packets that nobody receives. Once it has started, it soon ends.
      if (order.withdraw(task)) {
        throw e;
      }
      order.awaitThroughInterrupts(task, Deadline.after(Deadline.NEVER));
    }
    return answer.get(0);
  }
}
