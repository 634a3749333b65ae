package dev.sluice.internal.runtime.schedule;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Subtasks;
import dev.sluice.internal.runtime.stage.StageLaunch;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The history of a program's calls, and those of its running loops. Thread-safe. */
final class Histories {
  final CallHistory outermost;

  /** The running loops that launch the program's kernels. */
  final Map<Subtasks, CallHistory> loops = new ConcurrentHashMap<>();

  private final Order order;

  Histories(CallHistory outermost, Order order) {
    this.outermost = outermost;
    this.order = order;
  }

  /** Returns the one to which this thread's calls belong. */
  CallHistory current() {
    Subtasks loop = order.subtasks();
    return loop == null ? outermost : requireNonNull(loops.get(loop));
  }

  private Stream<CallHistory> all() {
    return Stream.concat(Stream.of(outermost), loops.values().stream());
  }

  /** Makes an endless kernel whose launch has failed serve no later call. */
  void forget(StageLaunch failed) {
    all().forEach(history -> history.forget(failed.launch, failed.group.place));
  }

  void forgetAllServers() {
    all().forEach(CallHistory::forgetAllServers);
  }
}
