package dev.sluice.internal.runtime;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.gridbarrier.Phases;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.internal.runtime.placement.Topology;
import dev.sluice.internal.runtime.stage.Observations;
import dev.sluice.type.Plan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Works out the plan of some launches, with the counters of their channels so far. */
public final class Explanation {
  private record StageLine(
      String kernel,
      Plan.Form form,
      String reason,
      String device,
      Duration time,
      List<String> timedWith,
      long failedSeams,
      long emptyStalls,
      long fullStalls)
      implements Plan.Stage {
    StageLine(String device, String kernel, Plan.Form form, String reason) {
      this(kernel, form, reason, device, Duration.ZERO, List.of(), 0, 0, 0);
    }
  }

  private record ChannelLine(
      String name,
      List<String> writers,
      List<String> readers,
      long depth,
      boolean isCounted,
      long traffic,
      long fill,
      long highestFill)
      implements Plan.Channel {}

  private final List<Plan.Stage> stages = new ArrayList<>();
  private final List<Plan.Channel> channels = new ArrayList<>();

  private final String device;

  private Explanation(String device) {
    this.device = device;
  }

  static Plan of(String device, List<Launch> launches, Function<Launch, LoadedProgram> programs) {
    Explanation plan = new Explanation(device);
    Map<LoadedProgram, List<Launch>> streams = new LinkedHashMap<>();
    for (Launch launch : launches) {
      if (launch.kernel().usesChannels) {
        streams.computeIfAbsent(programs.apply(launch), key -> new ArrayList<>()).add(launch);
      } else {
        plan.stages.add(plan.plain(launch));
      }
    }
    streams.forEach(plan::addStream);
    return new PlanText(List.copyOf(plan.stages), List.copyOf(plan.channels));
  }

  private Plan.Stage plain(Launch launch) {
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
        device,
        launch.name(),
        reasons.isEmpty() ? Plan.Form.NATIVE : Plan.Form.FALLBACK,
        (reasons.isEmpty() ? natives : String.join("; ", reasons))
            + (launch.program().isLeftUnchecked()
                ? "; its accesses are not checked, as Sluice has no source that it can add checks"
                    + " to"
                : ""));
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
                          device,
                          kernel,
                          Plan.Form.NATIVE,
                          "the device has channels, and the kernel a queue of its own")));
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
      Optional<Observations.Channel> ring =
          fallback ? program.scheduler().observations.channel(end) : Optional.empty();
      channels.add(
          new ChannelLine(
              declared != null
                  ? declared.name()
                  : ring.map(Observations.Channel::name).orElse("pipe"),
              users.apply(true),
              users.apply(false),
              declared != null ? declared.depth() : ((PipeState) end).capacity(),
              fallback,
              ring.map(Observations.Channel::traffic).orElse(0L),
              ring.map(Observations.Channel::fill).orElse(0L),
              ring.map(Observations.Channel::highestFill).orElse(0L)));
    }
  }

  private void addStages(
      LoadedProgram program, List<Launch> members, Topology.Closure closure, Set<String> kernels) {
    Map<String, Observations.Kernel> observed =
        program.scheduler().observations.kernels(members, closure);
    String why =
        "channels fall back, as "
            + program.onDevice().built().lowered().choices().replaced().get(Feature.CHANNELS)
            + "; ";
    for (String kernel : kernels) {
      Observations.Kernel own = requireNonNull(observed.get(kernel));
      stages.add(
          new StageLine(
              kernel,
              own.parallel() ? Plan.Form.PARALLEL : Plan.Form.SERIAL,
              why + own.reason(),
              own.device(),
              own.time(),
              own.timedTogether().stream().filter(other -> !other.equals(kernel)).toList(),
              own.failedSeams(),
              own.emptyStalls(),
              own.fullStalls()));
    }
  }
}
