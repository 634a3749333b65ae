package dev.sluice.internal.runtime.stage;

import dev.sluice.internal.compiler.strategy.Placement;
import dev.sluice.internal.compiler.strategy.Request;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.runtime.form.ChainLaunch;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.placement.Placer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline that is one short chain of sweeps. It needs nothing of the scheduler and makes no
 * checks, so it goes to a queue as any kernel does. Thread-safe.
 */
public final class DirectLaunch {
  public final List<Launch> members;

  /** What its members use. */
  public final List<Access> accesses;

  private final ChainLaunch launch;
  final Placement placement;
  private final String name;
  private final ChannelState state;
  private final List<StageInstance> stages;
  private final Map<Integer, List<KernelValue>> arguments = new HashMap<>();

  private volatile @Nullable Prepared prepared;

  /** The command, for one scratch memory. */
  private record Prepared(@Nullable Region scratch, List<Access> accesses, Work.OnDevice work) {}

  private DirectLaunch(
      List<Launch> members,
      Request request,
      ChainLaunch launch,
      Placement placement,
      ChannelState state) {
    this.state = state;
    stages = members.stream().map(member -> state.stage(member.name())).toList();
    this.members = members;
    accesses = members.stream().flatMap(member -> member.accesses().stream()).distinct().toList();
    this.launch = launch;
    this.placement = placement;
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
  public static Optional<DirectLaunch> of(
      List<Launch> members, Request request, Placer.Ready ready, ChannelState state) {
    return ready
        .chain()
        .filter(
            launch ->
                launch.portions() == 1
                    && request.waiting().isEmpty()
                    && members.stream().noneMatch(Launch::hasPipes))
        .map(launch -> new DirectLaunch(members, request, launch, ready.placement(), state))
        .filter(
            direct ->
                direct.arguments.size() == members.size()
                    && direct.launch.isPlainFor(direct.arguments.keySet()));
  }

  private Task with(Order order, @Nullable Region scratch) {
    Prepared own = prepared;
    if (own == null || !Objects.equals(own.scratch, scratch)) {
      List<Access> all = new ArrayList<>(accesses);
      Stream.ofNullable(scratch).forEach(region -> all.add(region.access(Access.Mode.OVERWRITE)));
      own =
          new Prepared(
              scratch,
              all,
              launch.portion(
                  0, arguments, scratch == null ? KernelValue.Null.POINTER : scratch.memory()));
      prepared = own;
    }
    return order.submit(new Task(name, own.accesses, own.work));
  }

  public Task submit(Order order, ChainMemory scratch) {
    Task task =
        launch.scratchBytes() == 0
            ? with(order, null)
            : scratch.lend(launch.scratchBytes(), region -> with(order, region));
    placement.vanished().forEach(state.bypassed::addAndGet);
    // Nobody times this launch, so explain() must not show an earlier one for it.
    for (StageInstance stage : stages) {
      stage.latest = null;
      stage.direct = this;
    }
    return task;
  }
}
