package dev.sluice.internal.runtime.channel;

import dev.sluice.internal.compiler.coroutine.Suspension;
import java.util.List;

/** Gives launches their stages when their turn has come. */
final class Admission {
  private final ChannelState state;
  private final Starts starts;

  Admission(ChannelState state, Starts starts) {
    this.state = state;
    this.starts = starts;
  }

  /**
   * A pipeline starts as a whole, so that it can be placed as one, unless it is {@code needed} in
   * parts to get anywhere.
   */
  boolean admit(boolean needed) {
    boolean admitted = false;
    for (StageInstance stage : state.stages) {
      StageLaunch next = stage.queue.peek();
      if (next != null && isNext(next) && state.ownership.holderOf(next.group).isEmpty()) {
        List<StageLaunch> group = next.group.launches();
        boolean whole = group.stream().allMatch(this::isNext);
        boolean arriving =
            !next.task.isBehindOpenEnded() && group.stream().anyMatch(Admission::isArriving);
        if (whole
            || (!arriving
                && ((needed
                        && !isAboutToMove(stage.component)
                        && !awaitsServer(group, stage.component))
                    || !next.group.closure().isClosedButForPolls()))) {
          next.group.ownsChannels = whole && next.group.closure().isClosed();
          (whole ? group : List.of(next)).forEach(this::admit);
          admitted = true;
        }
      }
    }
    return admitted;
  }

  /** Returns whether a launch only waits for commands that are sure to end. */
  private static boolean isArriving(StageLaunch launch) {
    return !launch.ready && !launch.task.isBehindOpenEnded() && launch.refusal() == null;
  }

  /**
   * Returns whether a pipeline has an endless kernel whose earlier launch may still come to its
   * end. That must serve no part of it.
   */
  private boolean awaitsServer(List<StageLaunch> group, int component) {
    return group.stream()
            .anyMatch(
                own ->
                    own.isEndless()
                        && !own.implicit
                        && state.stage(own.launch.name()).serving != null
                        && state.stage(own.launch.name()).serving != own)
        && state.component(component).stream()
            .anyMatch(
                stage ->
                    (stage.serving != null || stage.isAutomatic())
                        && state.canRun(stage)
                        && stage.waiting().reason() != Suspension.POLL);
  }

  /** Returns whether one of some connected stages waits for its kernels or for its buffers. */
  private boolean isAboutToMove(int component) {
    return state.component(component).stream()
        .anyMatch(
            stage ->
                stage.serving != null
                    ? stage.form == null && stage.launch != null
                    : !stage.queue.isEmpty() && isArriving(stage.queue.element()));
  }

  private void admit(StageLaunch next) {
    StageInstance stage = state.stage(next.launch.name());
    List<StageInstance> connected = state.component(stage.component);
    if (connected.stream().noneMatch(other -> other.serving != null)) {
      state.leftovers.begin(next, connected);
      connected.forEach(other -> other.launchedLately = false);
    } else {
      state.leftovers.join(stage);
    }
    stage.launchedLately = true;
    state.taps.rewire();
    stage.serving = stage.queue.remove();
    if (!next.isEndless() || !next.launch.equals(stage.launch)) {
      stage.stop(false);
    }
    stage.launch = next.launch;
    stage.everLaunched = true;
    stage.served &= next.implicit;
    state.stages.forEach(other -> other.idles = false);
    starts.renew(stage.component);
  }

  private boolean isNext(StageLaunch next) {
    StageInstance stage = state.stage(next.launch.name());
    return next.ready && stage.serving == null && stage.queue.peek() == next;
  }
}
