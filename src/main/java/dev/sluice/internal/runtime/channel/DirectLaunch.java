package dev.sluice.internal.runtime.channel;

import static java.util.stream.Collectors.joining;

import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.memory.Copies;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.runtime.launch.Launch;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Function;
import java.util.stream.LongStream;

/**
 * A pipeline that is one short fused run with no ring left. It needs nothing of the scheduler, so
 * it goes to a queue as any kernel does. Immutable.
 */
final class DirectLaunch {
  final List<Launch> members;
  private final FusedRun run;
  private final DeviceProgram kernels;
  private final String name;
  private final List<KernelValue> values;

  private DirectLaunch(List<Launch> members, FusedRun run, DeviceProgram kernels) {
    this.members = members;
    this.run = run;
    this.kernels = kernels;
    name = members.stream().map(launch -> launch.kernel().taskName).collect(joining(" | "));
    values =
        run.values(KernelValue.Null.POINTER, KernelValue.Null.POINTER, port -> LongStream.empty());
  }

  /**
   * Returns the shortcut for launches on empty channels, if they have one whose kernels are built.
   */
  static Optional<DirectLaunch> of(
      List<Launch> members, ParallelPlan.Decision decision, ParallelPlan plan) {
    boolean piped = members.stream().anyMatch(Launch::hasPipes);
    return decision.runs().stream()
        .filter(
            run ->
                !piped
                    && decision.serial().isEmpty()
                    && decision.runs().size() == 1
                    && run.boundaries.isEmpty()
                    && run.total <= run.largestBatch)
        .findFirst()
        .flatMap(run -> plan.built(run).map(kernels -> new DirectLaunch(members, run, kernels)));
  }

  Task submit(Order order, Copies copies, AtomicLongArray bypassed) {
    List<Access> accesses = new ArrayList<>();
    members.forEach(launch -> accesses.addAll(launch.accesses()));
    Function<List<KernelValue>, Task> submit =
        all ->
            order.submit(
                new Task(
                    name,
                    accesses,
                    (Work.OnDevice)
                        (queue, link) -> run.launch(kernels, queue, all, 0, run.end(), link)));
    Task task =
        run.partialBytes() == 0
            ? submit.apply(values)
            : copies.through(
                run.partialBytes(),
                partials -> {
                  accesses.add(partials.access(Access.Mode.OVERWRITE));
                  return submit.apply(
                      run.values(
                          KernelValue.Null.POINTER, partials.memory(), port -> LongStream.empty()));
                });
    for (FusedRun.Port port : run.vanished) {
      bypassed.addAndGet(port.ring(), run.moved(port, run.end()));
    }
    return task;
  }
}
