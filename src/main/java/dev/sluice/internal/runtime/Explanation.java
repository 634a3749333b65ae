package dev.sluice.internal.runtime;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sluice.internal.build.Lowering;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Feature;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.gridbarrier.Phases;
import dev.sluice.internal.runtime.channel.ParallelPlan;
import dev.sluice.internal.runtime.channel.Ring;
import dev.sluice.internal.runtime.channel.Scheduler;
import dev.sluice.internal.runtime.channel.Step;
import dev.sluice.internal.runtime.channel.Topology;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.type.Plan;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Works out the plan of some launches, with the counters of their channels so far. */
public final class Explanation {
  private record StageLine(
      String kernel, Plan.Form form, String reason, long emptyStalls, long fullStalls)
      implements Plan.Stage {}

  private record ChannelLine(
      String name,
      List<String> writers,
      List<String> readers,
      long depth,
      long traffic,
      long highestFill)
      implements Plan.Channel {}

  private final List<Plan.Stage> stages = new ArrayList<>();
  private final List<Plan.Channel> channels = new ArrayList<>();

  private Explanation() {}

  static Plan of(List<Launch> launches, Function<Launch, LoadedProgram> programs) {
    Explanation plan = new Explanation();
    Map<LoadedProgram, List<Launch>> streams = new LinkedHashMap<>();
    for (Launch launch : launches) {
      if (launch.kernel().usesChannels) {
        streams.computeIfAbsent(programs.apply(launch), key -> new ArrayList<>()).add(launch);
      } else {
        plan.stages.add(plain(launch));
      }
    }
    streams.forEach(plan::addStream);
    return new PlanText(List.copyOf(plan.stages), List.copyOf(plan.channels));
  }

  private static Plan.Stage plain(Launch launch) {
    Lowering lowering = launch.program().built().lowering();
    List<String> reasons = new ArrayList<>();
    if (lowering != null) {
      lowering
          .choices()
          .replaced()
          .forEach(
              (feature, why) ->
                  reasons.add(feature == Feature.CHANNELS ? "" : feature + ": " + why));
    }
    reasons.remove("");
    Phases.Phased phased = launch.kernel().phased;
    if (phased != null) {
      List<String> stops =
          phased.sites().stream()
              .filter(
                  site ->
                      site.reason() == Suspension.GRID_BARRIER || site.reason() == Suspension.RETRY)
              .map(site -> site.at().toString())
              .distinct()
              .toList();
      reasons.add(
          stops.isEmpty()
              ? "its arrays are too large for the device, and live in global memory"
              : (requireNonNull(lowering).schedules().containsKey(launch.name())
                      ? "the host splits it at "
                      : "it saves its state, and the host resumes it, at ")
                  + String.join(", ", stops));
    }
    String natives =
        lowering == null || lowering.choices().natives().isEmpty()
            ? "it needs no optional feature"
            : "the device has "
                + lowering.choices().natives().stream()
                    .map(Feature::toString)
                    .collect(joining(", "));
    return new StageLine(
        launch.name(),
        reasons.isEmpty() ? Plan.Form.NATIVE : Plan.Form.FALLBACK,
        reasons.isEmpty() ? natives : String.join("; ", reasons),
        0,
        0);
  }

  private void addStream(LoadedProgram program, List<Launch> members) {
    Topology.Closure closure = program.topology.closure(members);
    Map<String, Function<Boolean, Set<Object>>> ends = new LinkedHashMap<>();
    members.forEach(
        launch -> ends.put(launch.name(), written -> program.topology.ends(launch, written)));
    closure
        .autoruns()
        .forEach(kernel -> ends.put(kernel, written -> program.topology.ends(kernel, written)));
    boolean fallback = program.onDevice().built().replaces(Feature.CHANNELS);
    if (fallback) {
      members.forEach(launch -> PipeState.bindAll(launch, program.scheduler));
      addStages(program, members, closure, ends.keySet());
    } else {
      ends.keySet()
          .forEach(
              kernel ->
                  stages.add(
                      new StageLine(
                          kernel,
                          Plan.Form.NATIVE,
                          "the device has channels, and the kernel a queue of its own",
                          0,
                          0)));
    }
    for (Object end :
        Stream.concat(closure.written().stream(), closure.read().stream())
            .distinct()
            .sorted(
                Comparator.comparing(
                    end -> end instanceof PipeState pipe ? pipe.ring() : (Integer) end))
            .toList()) {
      Function<Boolean, List<String>> users =
          written ->
              ends.entrySet().stream()
                  .filter(stage -> stage.getValue().apply(written).contains(end))
                  .map(Map.Entry::getKey)
                  .toList();
      ChannelGraph.Ring declared =
          end instanceof Integer number
              ? program.onDevice().built().channels().rings().get(number)
              : null;
      Optional<Ring> ring =
          !fallback
              ? Optional.empty()
              : program
                  .scheduler()
                  .inspect(
                      machine ->
                          end instanceof PipeState pipe && pipe.ring() >= machine.rings.size()
                              ? Optional.empty()
                              : Optional.of(machine.ring(end)));
      channels.add(
          new ChannelLine(
              declared != null ? declared.name() : ring.map(own -> own.name).orElse("pipe"),
              users.apply(true),
              users.apply(false),
              declared != null ? declared.depth() : ((PipeState) end).capacity(),
              ring.map(
                      own ->
                          own.written()
                              + (declared == null
                                  ? 0
                                  : program
                                      .scheduler()
                                      .inspect(machine -> machine.bypassed.get(own.number))))
                  .orElse(0L),
              ring.map(own -> own.words.get("highest")).orElse(0L)));
    }
  }

  private void addStages(
      LoadedProgram program, List<Launch> members, Topology.Closure closure, Set<String> kernels) {
    Scheduler scheduler = program.scheduler();
    ParallelPlan.Decision decision =
        scheduler.parallel.decide(
            members,
            closure,
            kernel -> scheduler.inspect(machine -> !machine.seat(kernel).started),
            ring -> true);
    String why =
        "channels fall back, as "
            + program.onDevice().built().lowered().choices().replaced().get(Feature.CHANNELS)
            + "; ";
    for (String kernel : kernels) {
      List<String> fused =
          decision.runs().stream()
              .map(run -> run.steps.stream().map(Step::kernel).toList())
              .filter(run -> run.contains(kernel))
              .findFirst()
              .orElse(List.of());
      ToLongFunction<String> count =
          field ->
              scheduler.inspect(
                  machine ->
                      machine.seats.stream()
                          .filter(seat -> seat.name().equals(kernel))
                          .mapToLong(seat -> seat.words.get(field))
                          .sum());
      String reason =
          fused.isEmpty()
              ? decision.serial().get(kernel)
              : "its iterations are independent"
                  + (fused.size() > 1
                      ? ", and " + String.join(" + ", fused) + " are fused into one kernel"
                      : "");
      stages.add(
          new StageLine(
              kernel,
              fused.isEmpty() ? Plan.Form.SERIAL : Plan.Form.PARALLEL,
              why + reason,
              count.applyAsLong("empty_stalls"),
              count.applyAsLong("full_stalls")));
    }
  }
}
