package dev.sluice.internal.runtime.stage;

import dev.sluice.internal.order.trace.Timeline;
import dev.sluice.internal.runtime.form.KernelTime;
import java.util.List;
import java.util.stream.Collectors;

/** Shows the stages of a live stream in profiles and traces, before their launches have ended. */
public final class LiveProfile {
  private LiveProfile() {}

  /** Tells a timeline the times that no ended launch has taken with it. */
  public static void update(ChannelState state, Timeline timeline) {
    timeline.setRunning(
        state,
        state.stages.stream()
            .filter(stage -> stage.state().serves() || stage.isAutomatic())
            .map(stage -> stage.activity.time)
            .distinct()
            .filter(time -> time.unreported() > 0)
            .collect(Collectors.toMap(KernelTime::entry, KernelTime::unreported, Long::sum)));
  }

  /** Gives the round that has just ended a slice in the trace. */
  public static void noteRound(List<StageInstance> stages, long start, Timeline timeline) {
    timeline.addSlice(
        stages.stream()
            .map(StageInstance::name)
            .distinct()
            .collect(Collectors.joining(", ", "a round of ", "")),
        start,
        System.nanoTime());
  }
}
