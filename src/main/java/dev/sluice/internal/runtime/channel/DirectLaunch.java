package dev.sluice.internal.runtime.channel;

import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.strategy.Placement;
import dev.sluice.internal.compiler.strategy.Request;
import dev.sluice.internal.compiler.strategy.Stage;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.memory.Copies;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.runtime.form.SweepLaunch;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.placement.Placer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * A pipeline that is one short fused loop with no ring left. It needs nothing of the scheduler and
 * makes no checks, so it goes to a queue as any kernel does. Immutable.
 */
final class DirectLaunch {
  final List<Launch> members;
  private final SweepLaunch launch;
  private final Map<Integer, Long> vanished;
  private final String name;
  private final ChannelState state;
  private final StageInstance first;
  private final Map<Integer, List<KernelValue>> arguments = new HashMap<>();

  private DirectLaunch(
      List<Launch> members,
      Request request,
      SweepLaunch launch,
      Map<Integer, Long> vanished,
      ChannelState state) {
    this.state = state;
    first = state.stage(members.get(0).name());
    this.members = members;
    this.launch = launch;
    this.vanished = vanished;
    name =
        members.stream().map(member -> member.kernel().taskName).collect(Collectors.joining(" | "));
    request
        .stages()
        .forEach(
            stage ->
                members.stream()
                    .filter(member -> member.name().equals(stage.kernel()))
                    .forEach(member -> arguments.put(stage.number(), member.values(null))));
  }

  /**
   * Returns the shortcut for some launches, if they have one. Later launches inherit it whatever
   * their arguments, so no channel or stage near them may hold an element.
   */
  static Optional<DirectLaunch> of(
      List<Launch> members, Request request, Placer.Ready ready, ChannelState state) {
    Collection<Placement.Form> forms = ready.placement().forms().values();
    boolean whole =
        request.closed()
            && request.filled().isEmpty()
            && request.stages().stream().noneMatch(stage -> stage.status() == Stage.Status.RUNNING)
            && ready.sweeps().size() == 1
            && members.stream().noneMatch(Launch::hasPipes)
            && forms.stream()
                .allMatch(
                    form -> form instanceof Placement.Swept || form instanceof Placement.Fused);
    return ready.sweeps().values().stream()
        .filter(
            launch ->
                whole
                    && launch.sweep.rings().isEmpty()
                    && launch.sweep.kernels().stream()
                        .allMatch(
                            kernel -> Effects.all(kernel.body(), Effect.Report.class).isEmpty())
                    && launch.sweep.steps() <= launch.largestBatch)
        .findFirst()
        .map(
            launch ->
                new DirectLaunch(members, request, launch, ready.placement().vanished(), state))
        .filter(
            direct ->
                direct.arguments.size() == members.size()
                    && direct.launch.takesOnlyArgumentsOf(direct.arguments.keySet()));
  }

  Task submit(Order order, Copies copies) {
    List<Access> accesses = new ArrayList<>();
    members.forEach(member -> accesses.addAll(member.accesses()));
    Function<KernelValue, Task> submit =
        partials ->
            order.submit(
                new Task(
                    name,
                    accesses,
                    (Work.OnDevice)
                        (queue, link) ->
                            launch.launch(
                                queue,
                                arguments,
                                (role, ring) -> partials,
                                0,
                                launch.sweep.end(),
                                launch.sweep.steady(),
                                link)));
    Task task =
        launch.partialBytes() == 0
            ? submit.apply(KernelValue.Null.POINTER)
            : copies.through(
                launch.partialBytes(),
                partials -> {
                  accesses.add(partials.access(Access.Mode.OVERWRITE));
                  return submit.apply(partials.memory());
                });
    vanished.forEach(state.bypassed::addAndGet);
    // Nobody times this launch, so explain() must not show an earlier one for it.
    first.latest = null;
    return task;
  }
}
