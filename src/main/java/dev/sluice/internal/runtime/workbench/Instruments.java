package dev.sluice.internal.runtime.workbench;

import dev.sluice.error.DeadlockException;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.schedule.Deadlocks;
import dev.sluice.internal.runtime.schedule.Outlook;
import dev.sluice.internal.runtime.schedule.SchedulerStep;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.StageLaunch;
import dev.sluice.internal.runtime.stage.StageObserver;
import dev.sluice.internal.runtime.stage.Trial;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The feeds, the taps and the recorder of one program. */
final class Instruments implements StageObserver {
  final Feeds feeds;
  final TappedRings taps;
  final Quiescence quiescence;

  /** Exists while the stages' calls are recorded. */
  @Nullable Recorder recorder;

  private final ChannelState state;
  private final SchedulerStep step;
  private final boolean isWorkbench;
  private final Deque<Objection> objections = new ArrayDeque<>();

  Instruments(ChannelState state, SchedulerStep step) {
    this.state = state;
    this.step = step;
    isWorkbench = state.program.built().options().workbench();
    feeds = new Feeds(state);
    taps = new TappedRings(state);
    quiescence = new Quiescence(state, feeds, taps);
  }

  @Override
  public void admitted(StageInstance stage, StageLaunch launch, boolean first) {
    if (isWorkbench) {
      taps.noteLaunch(stage, first);
      feeds
          .giveWayTo(stage)
          .ifPresent(refusal -> objections.add(new Objection(List.of(stage), refusal)));
      quiescence.rewire();
    }
  }

  @Override
  public void beforeRound(List<StageInstance> active) {
    feeds.pump();
    taps.collect(state.processors.home);
    if (!active.isEmpty()) {
      taps.makeRoom();
    }
  }

  @Override
  public void ranSerially(
      Processor processor, List<StageInstance> stages, Supplier<LongBuffer> log) {
    if (recorder != null) {
      recorder.add(stages, log.get());
      recorder.noteOutside(feeds.rings());
      recorder.noteOutside(taps.open());
    }
    taps.collect(processor);
  }

  @Override
  public void ended(StageInstance stage, StageLaunch launch) {
    if (recorder != null) {
      recorder.ended(stage);
    }
    quiescence.ended();
  }

  @Override
  public void halted(List<StageInstance> stages, Set<Ring> rings, RuntimeException failure) {
    rings.forEach(ring -> feeds.set(ring, ByteBuffer.allocate(0)));
    objections.removeIf(objection -> stages.containsAll(objection.stages()));
  }

  @Override
  public void aborted(RuntimeException failure) {
    quiescence.reach(failure);
  }

  @Override
  public boolean stepped(boolean more) {
    if (!isWorkbench) {
      return false;
    }
    boolean isIdle = quiescence.staysIdle();
    Trial trial = state.trial;
    // A poller that counts never comes back to a state that it had, so it never counts as stuck.
    if (isIdle && state.isTrial(Trial.Mode.GROWABLE) && step.growth.deepen(state.stages)) {
      quiescence.wake();
      return true;
    }
    if (isIdle && trial != null && !trial.depths().isEmpty()) {
      state.stages.forEach(stage -> stage.idles = true);
    }
    if (isIdle || !more) {
      if (judgeEndless()) {
        return true;
      }
      quiescence.reach(null);
    }
    return false;
  }

  /**
   * Finds endless stages that wait for each other, which no launch notices. Returns whether it
   * changed what can run.
   */
  private boolean judgeEndless() {
    Deadlocks deadlocks = step.deadlocks();
    for (StageInstance stage : quiescence.blocked()) {
      Deadlocks.Finding finding = deadlocks.follow(stage, other -> true);
      boolean circle =
          finding.chain.stream()
              .anyMatch(
                  other ->
                      other.waiting().reason() == Suspension.EMPTY
                          && state
                              .wiring
                              .rings(other, false)
                              .contains(state.rings.get(stage.waiting().ring())));
      if (circle && finding.outlook == Outlook.DEAD) {
        if (!step.growth.makeRoom(finding, deadlocks)) {
          DeadlockException failure = new DeadlockException(deadlocks.describe(finding));
          step.fail(finding.chain, failure);
          quiescence.reach(failure);
        }
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean mayObject() {
    return !objections.isEmpty();
  }

  @Override
  public Optional<Objection> objection() {
    return Optional.ofNullable(objections.poll());
  }

  @Override
  public int logRoom() {
    return recorder != null || !taps.rings().isEmpty() ? taps.logRoom() : 0;
  }

  @Override
  public boolean wants(StageInstance stage) {
    return quiescence.wants(stage);
  }

  @Override
  public boolean watches(Ring ring) {
    return taps.rings().contains(ring);
  }

  @Override
  public StandIn standIn(Ring ring, boolean writes) {
    if (!(writes ? feeds.rings() : taps.open()).contains(ring)) {
      return StandIn.NONE;
    }
    return !writes || feeds.hasMore(ring) ? StandIn.ACTIVE : StandIn.EXHAUSTED;
  }
}
