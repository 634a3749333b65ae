package dev.sluice.internal.runtime.stage;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.strategy.Gates;
import dev.sluice.internal.compiler.strategy.Placement;
import dev.sluice.internal.compiler.strategy.Request;
import dev.sluice.internal.compiler.strategy.Sharing;
import dev.sluice.internal.compiler.strategy.Stage;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.runtime.form.Activity;
import dev.sluice.internal.runtime.form.ChainRun;
import dev.sluice.internal.runtime.form.SweepRun;
import dev.sluice.internal.runtime.form.Wait;
import dev.sluice.internal.runtime.form.chunk.StageKernels;
import dev.sluice.internal.runtime.form.chunk.SteppedRun;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.placement.Placer;
import dev.sluice.internal.runtime.placement.PrimedChain;
import dev.sluice.internal.runtime.placement.SharedMemory;
import dev.sluice.internal.runtime.placement.Topology;
import dev.sluice.internal.runtime.ring.Ring;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Starts stages in the forms that the {@link Placer} chooses for them. Connected stages wait while
 * that takes its time.
 */
public final class Starts {
  private final ChannelState state;
  private final Placer placer;
  private final RoundRobin rounds;
  private final Offload offload;
  private final Runnable wake;

  /** The sets of connected stages whose launches have changed since they were placed. */
  private final Set<Integer> changed = new HashSet<>();

  /** For each such set, its latest call as a primer, if that may be one. */
  private final Map<Integer, Request> primers = new HashMap<>();

  public Starts(
      ChannelState state, Placer placer, RoundRobin rounds, Offload offload, Runnable wake) {
    this.offload = offload;
    this.state = state;
    this.placer = placer;
    this.rounds = rounds;
    this.wake = wake;
  }

  public void renew(int component) {
    changed.add(component);
  }

  /**
   * Describes connected stages for the placer. Any thread may call it.
   *
   * @param launches gives the launch of a stage, if it has one
   * @param lateSharers the stages that share memory in a way that those launches do not show
   */
  private Request request(
      int component,
      Function<StageInstance, @Nullable Launch> launches,
      Function<StageInstance, Stage.Status> status,
      Set<Integer> lateSharers,
      boolean together,
      boolean closed,
      Set<Integer> filled,
      Map<Integer, Long> waiting,
      Request.HostEnds ends) {
    List<StageInstance> members = state.component(component);
    Map<StageInstance, Launch> launched = new HashMap<>();
    members.forEach(
        stage ->
            Optional.ofNullable(launches.apply(stage))
                .ifPresent(launch -> launched.put(stage, launch)));
    List<StageInstance> onVariables =
        members.stream()
            .filter(
                stage ->
                    (stage.signature.autorun() || launched.containsKey(stage))
                        && (stage.signature.readsVariables() || stage.signature.writesVariables()))
            .toList();
    Set<Integer> sharers = new HashSet<>(lateSharers);
    if (onVariables.stream().anyMatch(stage -> stage.signature.autorun())) {
      onVariables.forEach(stage -> sharers.add(stage.number));
    }
    Map<Integer, Launch> numbered = new HashMap<>();
    launched.forEach((stage, launch) -> numbered.put(stage.number, launch));
    Sharing sharing = SharedMemory.of(numbered, sharers);
    // Stages that run already, and whose gates are set, need nothing more.
    if (sharing.stages().stream()
        .map(state.stages::get)
        .allMatch(stage -> status.apply(stage) == Stage.Status.RUNNING && stage.sharesBuffer)) {
      sharing = Sharing.NONE;
    }
    // A launch that runs in parallel may come to share memory by a guess at stored pointers. It has
    // run ahead already, so no depth can order its accesses.
    sharing =
        sharing.unordered(
            number -> {
              StageInstance stage = state.stages.get(number);
              return status.apply(stage) == Stage.Status.RUNNING
                  && stage.isFinite()
                  && !stage.isSerial();
            });
    return new Request(
        members.stream()
            .map(
                stage ->
                    placer.stage(
                        stage.number,
                        stage.name(),
                        stage.computeId,
                        status.apply(stage),
                        launched.get(stage)))
            .toList(),
        together,
        closed,
        filled,
        waiting,
        sharing,
        ends,
        false);
  }

  /** Describes launches that start together on empty channels. Any thread may call it. */
  public Request request(int component, List<Launch> launches, Topology.Closure closure) {
    Map<String, Launch> byName = new HashMap<>();
    launches.forEach(launch -> byName.put(launch.name(), launch));
    return request(
        component,
        stage -> byName.get(stage.name()),
        stage ->
            byName.containsKey(stage.name()) || stage.signature.autorun()
                ? Stage.Status.STARTING
                : Stage.Status.IDLE,
        Set.of(),
        true,
        closure.isClosed(),
        Set.of(),
        Map.of(),
        Request.HostEnds.NONE);
  }

  /**
   * Starts those of some connected stages that have not started. Returns false if their kernels are
   * not ready yet.
   *
   * @param hasOvertaken whether an earlier call may fill the channels after a call, which then
   *     offers later ones no shortcut
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The next step looks at the result.
  public boolean start(
      int component, List<StageInstance> wanted, Predicate<LaunchGroup> hasOvertaken) {
    if (!changed.contains(component)
        && wanted.stream().allMatch(stage -> stage.state().hasStarted())) {
      return true;
    }
    if (changed.contains(component)) {
      wanted.stream().filter(this::isAtRest).forEach(StageInstance::reset);
    }
    Set<LaunchGroup> groups =
        wanted.stream()
            .map(StageInstance::serving)
            .filter(Objects::nonNull)
            .map(launch -> launch.group)
            .collect(Collectors.toSet());
    LaunchGroup group = groups.size() == 1 ? groups.iterator().next() : null;
    boolean together =
        group != null
            && group.launches().stream()
                .allMatch(
                    launch ->
                        state.stage(launch.launch.name()).serving() == launch
                            && state.stage(launch.launch.name()).sweeps.isEmpty());
    Set<Integer> filled =
        state.rings(state.component(component)).stream()
            .filter(ring -> ring.fill() > 0)
            .map(ring -> ring.number)
            .collect(Collectors.toSet());
    Map<Integer, Long> waiting =
        together ? waiting(component, requireNonNull(group).closure()) : Map.of();
    Request request =
        request(
            component,
            StageInstance::launch,
            stage ->
                stage.state().hasStarted()
                    ? Stage.Status.RUNNING
                    : wanted.contains(stage) ? Stage.Status.STARTING : Stage.Status.IDLE,
            together ? Set.of() : lateSharers(groups),
            together,
            together && requireNonNull(group).closure().isClosedBut(waiting.keySet()),
            filled,
            waiting,
            state.hostEnds(component));
    CompletableFuture<Placer.Ready> ready = placer.ready(request);
    CompletableFuture<?> built =
        ready.isDone() ? furtherBuilds(component, request, ready.join().placement()) : ready;
    if (!built.isDone()) {
      built.whenComplete((result, failure) -> wake.run());
      return false;
    }
    built.join();
    changed.remove(component);
    apply(component, request, ready.join());
    primers.remove(component);
    if (together && !hasOvertaken.test(requireNonNull(group))) {
      noteShortcuts(component, group, new Placer.Placed(request, ready.join()));
    }
    return true;
  }

  /**
   * Returns the stages of some calls that share memory, where one of the two has yet to start. The
   * other must not run ahead of it meanwhile.
   */
  private Set<Integer> lateSharers(Set<LaunchGroup> groups) {
    Set<Integer> found = new HashSet<>();
    for (LaunchGroup group : groups) {
      for (StageLaunch late : group.launches()) {
        StageInstance stage = state.stage(late.launch.name());
        if (stage.queue.hasLaunchOf(group)) {
          group.launches().stream()
              .filter(other -> other != late && Topology.conflict(late.launch, other.launch))
              .map(other -> state.stage(other.launch.name()))
              .filter(other -> other.component == stage.component)
              .forEach(other -> found.addAll(List.of(stage.number, other.number)));
        }
      }
    }
    return found;
  }

  /** Returns a future for what some stages need beside their own forms. */
  private CompletableFuture<?> furtherBuilds(int component, Request request, Placement placement) {
    Request primer = primers.get(component);
    return primer != null && PrimedChain.mayEndWith(request, placement)
        ? placer.best(primer)
        : offload.largeSerialForm(state.component(component), placement);
  }

  private void noteShortcuts(int component, LaunchGroup group, Placer.Placed placed) {
    List<Launch> members = group.launches().stream().map(launch -> launch.launch).toList();
    Request request = placed.request();
    group.shortcut = DirectLaunch.of(members, request, placed.ready(), state).orElse(null);
    if (PrimedChain.mayEndWith(request, placed.ready().placement())) {
      group.afterPrimer = placed;
    } else if (!request.closed() && request.filled().isEmpty()) {
      primers.put(component, request.asPrimer(group::includes));
    }
  }

  /**
   * Returns the elements in the rings that launches poll, and that only a kernel without a launch
   * writes.
   */
  private Map<Integer, Long> waiting(int component, Topology.Closure closure) {
    ChannelGraph channels = placer.channels();
    List<StageInstance> stages = state.component(component);
    return stages.stream()
        .filter(stage -> stage.launch() != null && channels.polls(stage.name()))
        .flatMap(stage -> channels.ringsOf(stage.name(), false).stream().boxed())
        .distinct()
        .filter(ring -> !closure.written().contains(ring))
        .filter(
            ring ->
                stages.stream().anyMatch(stage -> channels.ringsOf(stage.name(), true).get(ring)))
        .collect(Collectors.toMap(ring -> ring, ring -> state.rings.get(ring).fill()));
  }

  /**
   * An autorun kernel that holds nothing may start anew, in the form that suits the new launches.
   */
  private boolean isAtRest(StageInstance stage) {
    Wait wait = stage.waiting();
    return stage.signature.autorun()
        && (wait.reason() == Suspension.ENDED
            || (wait.reason() == Suspension.EMPTY
                && stage.sweeps.isEmpty()
                && placer
                    .restingRing(
                        placer.stage(
                            stage.number,
                            stage.name(),
                            stage.computeId,
                            Stage.Status.RUNNING,
                            null))
                    .equals(OptionalInt.of(wait.ring()))));
  }

  private void apply(int component, Request request, Placer.Ready ready) {
    Placement placement = ready.placement();
    rounds.restart();
    state.setCapacities(component, placement.exact());
    for (Gates.Gate gate : placement.gates().gates()) {
      state
          .rings
          .get(gate.ring())
          .gate(gate.written(), state.rings.get(gate.awaited()), gate.read());
    }
    Map<Integer, List<KernelValue>> arguments = new HashMap<>();
    placement
        .forms()
        .keySet()
        .forEach(number -> arguments.put(number, arguments(state.stages.get(number))));
    for (Stage described : request.stages()) {
      StageInstance stage = state.stages.get(described.number());
      stage.isPrompt = request.ends() == Request.HostEnds.SMALL;
      stage.partition =
          stage.isPrompt
              ? request.stages().get(0).number()
              : placement.partitions().getOrDefault(stage.number, stage.number);
      Placement.Form form = placement.forms().get(stage.number);
      if (form == null) {
        if (stage.serving() == null) {
          stage.activity.restart(stage.activity.parallel, stage.activity.reason);
        }
        continue;
      }
      List<KernelValue> values = requireNonNull(arguments.get(stage.number));
      Function<Port, Optional<Ring>> rings =
          port ->
              described.ring(port, placer.channels()).stream()
                  .mapToObj(state.rings::get)
                  .findFirst();
      stage.start(form);
      stage.hasTests = placement.hasTests(stage.number) || state.program.mayFailSafeLaunches();
      stage.sharesBuffer = placement.gates().sharers().contains(stage.number);
      restart(stage.activity, form);
      if (form instanceof Placement.Serial) {
        stage.startSerially(values);
      } else if (form instanceof Placement.Chunked chunked) {
        stepped(stage, placer.kernels(chunked.stage()))
            .restart(
                described.inputs(),
                chunked.weights(),
                rings,
                port -> placer.channels().firstRing(port.channel()),
                values,
                stage::writes);
      } else if (form instanceof Placement.Swept swept && ready.chain().isEmpty()) {
        Sweep sweep = swept.main().sweep();
        List<StageInstance> members = sweep.stages().stream().map(state.stages::get).toList();
        SweepRun run =
            new SweepRun(
                requireNonNull(ready.sweeps().get(swept.main())),
                state.processors.home,
                stage.name(),
                sweep.rings().stream()
                    .map(
                        ring ->
                            state.rings.get(
                                request
                                    .stage(ring.stage())
                                    .ring(ring.port(), placer.channels())
                                    .orElseThrow()))
                    .toList(),
                arguments,
                stage.sharesBuffer ? List.of() : values,
                members.stream().map(member -> member.activity).toList(),
                swept.isEndless());
        members.forEach(member -> member.sweeps.add(run));
      }
    }
    ready
        .chain()
        .ifPresent(
            chain -> {
              List<StageInstance> members =
                  placement.forms().keySet().stream().map(state.stages::get).toList();
              ChainRun run =
                  new ChainRun(
                      chain,
                      state.processors.home,
                      arguments,
                      members.stream().map(member -> member.activity).toList());
              members.forEach(member -> member.sweeps.add(run));
            });
    placement
        .vanished()
        .forEach(
            (ring, elements) -> {
              if (ring < state.bypassed.length()) {
                state.bypassed.addAndGet(ring, elements);
              }
            });
  }

  private static void restart(Activity activity, Placement.Form form) {
    if (form instanceof Placement.Chunked chunked) {
      activity.restart(false, "it has not reached a long loop");
      activity.notFused = chunked.notFused();
    } else {
      activity.restart(!(form instanceof Placement.Serial), form.reason());
      activity.notFused = "";
    }
  }

  private List<KernelValue> arguments(StageInstance stage) {
    return stage.launch() != null
        ? stage.launch().values(null)
        : state.program.built().hiddenOf(stage.name()).stream()
            .map(name -> state.program.hiddenValue(name, stage.name(), 1, null))
            .collect(Collectors.toCollection(ArrayList::new));
  }

  private SteppedRun stepped(StageInstance stage, StageKernels kernels) {
    if (stage.stepped == null || !stage.stepped.kernels.equals(kernels)) {
      Optional.ofNullable(stage.stepped).ifPresent(SteppedRun::release);
      stage.stepped = new SteppedRun(kernels, state.processors, stage.stageMemory, stage.activity);
    }
    return stage.stepped;
  }
}
