package dev.sluice.internal.runtime.workbench;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sluice.error.KernelException;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.runtime.replay.LeastDepths;
import dev.sluice.internal.runtime.replay.Recording;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.schedule.SchedulerStep;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.StageObserver;
import dev.sluice.internal.runtime.stage.Trial;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Adds to the message of a deadlock the depths with which the stages would finish. */
final class DepthAdvice implements StageObserver {
  private static final long TRIAL_NANOS = 400_000_000;
  private static final Duration RECORDED_TRIAL = Duration.ofSeconds(20);
  private static final int SMALL_STEPS = 512;

  private final ChannelState state;
  private final SchedulerStep step;
  private final Instruments instruments;
  private final long recordedNanos;

  /** The advice must come well before a wait with this timeout ends. */
  DepthAdvice(ChannelState state, SchedulerStep step, Instruments instruments, Duration timeout) {
    this.state = state;
    this.step = step;
    this.instruments = instruments;
    recordedNanos = Math.min(RECORDED_TRIAL.toNanos(), timeout.toNanos() / 2);
  }

  /**
   * Lets stuck stages go on with deeper channels, to learn the depths that they need. Their results
   * are thrown away.
   */
  @Override
  public String advice(Set<StageInstance> stuck) {
    StageInstance first = stuck.iterator().next();
    if (state.trial != null
        && (state.isTrial(Trial.Mode.GROWABLE) || !state.trial.depths().isEmpty())) {
      return "";
    }
    List<StageInstance> stages =
        state.component(first.component).stream()
            .filter(
                stage ->
                    stage.state().hasStarted()
                        && (stage.state().serves() || stage.signature.autorun()))
            .toList();
    List<StageInstance> needed =
        stages.stream()
            .filter(
                stage ->
                    stuck.contains(stage)
                        || (stage.serving() != null
                            && stage.serving().group == requireNonNull(first.serving()).group))
            .toList();
    if (step.growth.culprit(needed).isEmpty()) {
      return "";
    }
    boolean muted = instruments.taps.muted;
    instruments.taps.muted = true;
    try {
      return state.isTraced() ? fromRecording(stages, needed) : stepByStep(stages, needed);
    } catch (KernelException e) {
      return "\nnote: no depths were found, as " + e.getMessage();
    } finally {
      instruments.taps.muted = muted;
      instruments.recorder = null;
    }
  }

  private String fromRecording(List<StageInstance> stages, List<StageInstance> needed) {
    Recorder recorder = new Recorder(state);
    instruments.recorder = recorder;
    if (stages.stream().noneMatch(state::polls)) {
      state.loosen(stages.get(0).component);
      goOn(stages, needed, 0, recordedNanos);
    } else {
      // Pollers make other calls at other depths, so these stay near those that will be advised.
      goOn(stages, needed, SMALL_STEPS, Math.min(recordedNanos, 5 * TRIAL_NANOS));
    }
    if (needed.stream().anyMatch(StageInstance::isUnfinished) && needsHost(stages)) {
      return "\n"
          + "note: deeper channels let it go on until it needs more packets from the host;"
          + " write them all before the launch to learn how deep";
    }
    if (needed.stream().anyMatch(StageInstance::isUnfinished)) {
      return stages.stream().anyMatch(StageInstance::canRun)
          ? "\n"
              + "note: deeper channels let it go on, but it takes too long to tell how deep; use"
              + " --least-depths"
          : "\nnote: it does not finish with deeper channels either";
    }
    needed.stream().filter(StageInstance::isFinite).forEach(recorder::ended);
    Recording recording = recorder.finish();
    return recording.advice(LeastDepths.of(recording, recording.depths()));
  }

  private boolean needsHost(List<StageInstance> stages) {
    return stages.stream()
        .map(StageInstance::waiting)
        .filter(wait -> wait.reason() == Suspension.EMPTY)
        .map(wait -> state.rings.get(wait.ring()))
        .anyMatch(ring -> ring.hostEnd(true) && !requireNonNull(ring.pipe).host.hasEnded());
  }

  private String stepByStep(List<StageInstance> stages, List<StageInstance> needed) {
    Set<Ring> grown = goOn(stages, needed, SMALL_STEPS, TRIAL_NANOS);
    grown.removeIf(ring -> !ring.exact);
    return grown.isEmpty()
        ? ""
        : (needed.stream().anyMatch(StageInstance::isUnfinished)
                ? "\nnote: it has not finished even with "
                : Recording.FINISHES)
            + grown.stream()
                .map(ring -> Recording.depthOn(ring.capacity(), ring.name))
                .collect(joining(", "));
  }

  /**
   * Runs stages until some have ended, and returns the rings that had to grow: by one element in
   * the first steps, and then to twice their size.
   */
  private Set<Ring> goOn(
      List<StageInstance> stages, List<StageInstance> needed, int smallSteps, long nanos) {
    Set<Ring> grown = new LinkedHashSet<>();
    long spent = 0;
    int steps = 0;
    while (needed.stream().anyMatch(StageInstance::isUnfinished)
        && spent < nanos
        && needed.stream()
            .noneMatch(stage -> stage.serving() != null && stage.serving().refusal() != null)) {
      long start = System.nanoTime();
      long before = ChannelState.movement(state.rings);
      stages.forEach(stage -> stage.idles = false);
      instruments.beforeRound(stages);
      step.host.takeInputs();
      step.rounds.run(stages, false);
      state.observer().ran(stages);
      boolean stuck =
          ChannelState.movement(state.rings) == before
              && stages.stream()
                  .noneMatch(
                      stage ->
                          (stage.isFinite() || smallSteps == 0)
                              && stage.waiting().reason() == Suspension.FUEL);
      // The first small steps take no time that counts, so that the advice does not depend on the
      // machine.
      spent +=
          steps < smallSteps && (stuck || stages.stream().noneMatch(StageInstance::canRun))
              ? 0
              : System.nanoTime() - start;
      if (stuck) {
        stages.forEach(stage -> stage.idles = true);
        Ring ring = step.growth.culprit(needed).orElse(null);
        if (ring == null) {
          break;
        }
        grown.add(ring);
        ring.resize(ring.capacity() + (++steps < smallSteps && ring.exact ? 1 : ring.capacity()));
      }
    }
    return grown;
  }
}
