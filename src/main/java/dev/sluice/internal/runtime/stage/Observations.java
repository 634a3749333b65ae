package dev.sluice.internal.runtime.stage;

import dev.sluice.internal.compiler.strategy.Placement;
import dev.sluice.internal.runtime.form.Activity;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.internal.runtime.placement.Placer;
import dev.sluice.internal.runtime.placement.Topology;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Tells how a program's stages have run, or would. Any thread may ask; the counts may be a round
 * behind while a launch runs.
 */
public final class Observations {
  /** One kernel, with all its compute units. The time is that of the slowest. */
  public record Kernel(
      boolean parallel,
      String reason,
      String device,
      Duration time,
      List<String> timedTogether,
      long failedSeams,
      long emptyStalls,
      long fullStalls) {}

  /** One ring. */
  public record Channel(String name, long traffic, long fill, long highestFill) {}

  private final ChannelState state;
  private final Starts starts;
  private final Placer placer;

  public Observations(ChannelState state, Starts starts, Placer placer) {
    this.state = state;
    this.starts = starts;
    this.placer = placer;
  }

  /**
   * Returns what the stages did if these are the launches that they ran last, and else the forms in
   * which they would start.
   */
  public Map<String, Kernel> kernels(List<Launch> launches, Topology.Closure closure) {
    Map<String, Kernel> kernels = new HashMap<>();
    launches.stream()
        .collect(Collectors.groupingBy(launch -> state.stage(launch.name()).component))
        .forEach(
            (component, own) -> {
              boolean ran =
                  own.stream().allMatch(launch -> launch.equals(state.stage(launch.name()).latest));
              DirectLaunch direct = state.stage(own.get(0).name()).direct;
              Map<Integer, Placement.Form> planned =
                  ran
                      ? Map.of()
                      : direct != null && direct.members.containsAll(own)
                          ? direct.placement.forms()
                          : placer.place(starts.request(component, own, closure)).forms();
              state
                  .component(component)
                  .forEach(
                      stage ->
                          kernels.merge(
                              stage.name(),
                              of(stage, planned.get(stage.number)),
                              Observations::together));
            });
    return kernels;
  }

  private Kernel of(StageInstance stage, Placement.@Nullable Form planned) {
    Activity activity = stage.activity;
    String device = state.processors.home.device().name();
    return planned != null
        ? new Kernel(
            !(planned instanceof Placement.Serial),
            planned.reason(),
            device,
            Duration.ZERO,
            List.of(),
            0,
            activity.emptyStalls.get(),
            activity.fullStalls.get())
        : new Kernel(
            activity.parallel,
            activity.explanation() + (activity.away ? ", and so it ran on the CPU" : ""),
            activity.device.isEmpty() ? device : activity.device,
            Duration.ofNanos(activity.time.nanos()),
            activity.time.kernels(),
            activity.failedSeams.get(),
            activity.emptyStalls.get(),
            activity.fullStalls.get());
  }

  private static Kernel together(Kernel a, Kernel b) {
    Kernel slower = a.time.compareTo(b.time) < 0 ? b : a;
    Kernel shown = a.parallel && !b.parallel ? b : a;
    return new Kernel(
        shown.parallel,
        shown.reason,
        shown.device,
        slower.time,
        slower.timedTogether,
        a.failedSeams + b.failedSeams,
        a.emptyStalls + b.emptyStalls,
        a.fullStalls + b.fullStalls);
  }

  /** Returns the counts of an end in a {@link Topology}, if it has a ring yet. */
  public Optional<Channel> channel(Object end) {
    synchronized (state) {
      return end instanceof PipeState pipe && pipe.ring() >= state.rings.size()
          ? Optional.empty()
          : Optional.of(state.ring(end))
              .map(
                  ring ->
                      new Channel(
                          ring.name,
                          ring.written()
                              + (end instanceof Integer number ? state.bypassed.get(number) : 0),
                          Math.max(0, ring.written() - ring.read()),
                          ring.highest()));
    }
  }
}
