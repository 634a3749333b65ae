package dev.sluice.internal.order;

import dev.sluice.internal.order.lock.Deadline;
import dev.sluice.internal.order.lock.OrderLock;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The futures that wait for tasks. The {@link OrderLock} guards it. */
final class TaskFutures {
  private final Order order;

  /** Each ends a future. */
  private final Set<Runnable> atClose = new HashSet<>();

  TaskFutures(Order order) {
    this.order = order;
  }

  /** Returns a future that ends as {@link Order#await} would, on a worker. */
  CompletableFuture<Void> of(List<Task> tasks) {
    CompletableFuture<Void> future = new CompletableFuture<>();
    Runnable complete =
        () -> {
          Task open = tasks.stream().filter(task -> !task.hasEnded()).findFirst().orElse(null);
          RuntimeException failure =
              open != null ? Waiting.endedByClose(open) : order.failures().report(tasks);
          order
              .threads()
              .execute(
                  failure == null
                      ? () -> future.complete(null)
                      : () -> future.completeExceptionally(failure));
        };
    order.locked(
        () -> {
          if (order.isClosed()) {
            complete.run();
          } else {
            atClose.add(complete);
            order.afterAll(
                tasks,
                () -> {
                  if (atClose.remove(complete)) {
                    complete.run();
                  }
                });
          }
        });
    return future;
  }

  /** Ends them all, as the order closes. */
  void endAll() {
    atClose.forEach(Runnable::run);
    atClose.clear();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A cancellation reports no failure.
  void cancelAt(List<Task> tasks, Deadline deadline) {
    CompletableFuture<Boolean> late =
        new CompletableFuture<Boolean>()
            .completeOnTimeout(true, deadline.nanosLeft(), TimeUnit.NANOSECONDS);
    late.thenAccept(
        passed -> {
          if (passed) {
            order
                .threads()
                .execute(
                    () ->
                        order.cancel(
                            tasks, " because its deadline of " + deadline + " has passed"));
          }
        });
    order.afterAll(tasks, () -> late.complete(false));
  }
}
