package dev.sluice.internal.runtime.schedule;

import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.StageLaunch;
import dev.sluice.internal.runtime.stage.StageView;
import dev.sluice.internal.runtime.stage.Starts;
import java.util.List;
import java.util.function.Predicate;

/** Gives launches their stages when their turn has come. */
final class Admission {
  private final ChannelState state;
  private final Starts starts;
  private final Ownership ownership;
  private final Handovers handovers;

  Admission(ChannelState state, Starts starts, Ownership ownership, Handovers handovers) {
    this.handovers = handovers;
    this.state = state;
    this.starts = starts;
    this.ownership = ownership;
  }

  /** Notes which launches are ready at the start of a step. */
  void look() {
    for (StageInstance stage : state.stages) {
      StageLaunch next = stage.queue.peek();
      if (next != null) {
        next.wasReady = next.ready;
      }
    }
  }

  /** A launch that has become ready since then may let a pipeline start as a whole. */
  private boolean hasNewcomer() {
    return state.stages.stream()
        .map(stage -> stage.queue.peek())
        .anyMatch(next -> next != null && next.ready && !next.wasReady);
  }

  /** Returns whether it has admitted any, or must look again. See {@link Decisions#start}. */
  boolean admit(Predicate<StageInstance> standsStill) {
    boolean admitted = false;
    for (StageInstance stage : state.stages) {
      StageLaunch next = stage.queue.peek();
      boolean nothingMoves = next != null && standsStill.test(stage);
      if (next != null && isNext(next) && ownership.holderOf(next.group, nothingMoves).isEmpty()) {
        Decisions.Start start = Decisions.start(candidate(next), notLaterThan(next), nothingMoves);
        if (start == Decisions.Start.ALONE && nothingMoves && hasNewcomer()) {
          return true;
        }
        if (start == Decisions.Start.WHOLE
            || (start == Decisions.Start.ALONE && !wouldKeepServer(next))) {
          boolean whole = start == Decisions.Start.WHOLE;

          (whole ? next.group.launches() : List.of(next)).forEach(own -> admit(stageOf(own)));
          admitted = true;
        }
      }
    }
    return admitted;
  }

  /**
   * Returns whether a server is about to end, and an earlier call waits for that. A server lasts
   * while any finite launch runs, so this launch would wait for ever for that call's elements.
   */
  private boolean wouldKeepServer(StageLaunch next) {
    List<StageInstance> connected = state.component(stageOf(next).component);
    return !next.isEndless()
        && connected.stream().anyMatch(stage -> handsOverBefore(stage, next))
        && connected.stream().noneMatch(StageInstance::isFinite);
  }

  private static boolean handsOverBefore(StageInstance stage, StageLaunch later) {
    StageLaunch serving = stage.serving();
    StageLaunch queued = stage.queue.peek();
    return serving != null
        && serving.group.closure().isClosed()
        && queued != null
        && queued.isEndless()
        && queued.arrival() == StageView.Arrival.SOON
        && queued.group.precedes(later.group);
  }

  /** A later call may wait for this one, so this one must not wait for its arrival. */
  private List<StageInstance> notLaterThan(StageLaunch next) {
    return state.component(stageOf(next).component).stream()
        .filter(other -> other.isLive() || other.queue.hasLaunchUpTo(next.group))
        .toList();
  }

  private Decisions.Candidate candidate(StageLaunch next) {
    List<StageLaunch> group = next.group.launches();
    return new Decisions.Candidate(
        group.stream().allMatch(this::isNext),
        !next.task.isBehindOpenEnded()
            && group.stream().anyMatch(own -> own.arrival() == StageView.Arrival.SOON),
        next.group.closure().isClosedButForPolls());
  }

  private void admit(StageInstance stage) {
    boolean first =
        state.component(stage.component).stream().noneMatch(other -> other.state().serves());
    StageLaunch own = stage.admit();
    state.rings(stage, true).forEach(ring -> own.firstElements.put(ring, ring.written()));
    state.observer().admitted(stage, own, first);
    stage.everLaunched = true;
    state.wakePollers();
    starts.renew(stage.component);
  }

  private boolean isNext(StageLaunch next) {
    StageInstance stage = stageOf(next);
    return next.ready
        && !stage.state().serves()
        && stage.queue.peek() == next
        && !handovers.holds(next);
  }

  private StageInstance stageOf(StageLaunch own) {
    return state.stage(own.launch.name());
  }
}
