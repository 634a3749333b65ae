package dev.sluice.internal.runtime.channel;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sluice.error.KernelException;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.runtime.form.Wait;
import dev.sluice.internal.runtime.replay.LeastDepths;
import dev.sluice.internal.runtime.replay.Recording;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.type.Diagnostic;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Enlarges full rings: to let stuck stages go on where depth cannot matter, and else to learn the
 * depth that they need.
 */
final class RingGrowth {
  private static final long TRIAL_NANOS = 400_000_000;
  private static final Duration RECORDED_TRIAL = Duration.ofSeconds(20);
  private static final int SMALL_STEPS = 512;
  private static final long LARGEST_RING_BYTES = 256 << 20;
  private final ChannelState state;
  private final RoundRobin rounds;

  private final long recordedNanos;

  /** The advice must come well before a wait with this timeout ends. */
  RingGrowth(ChannelState state, RoundRobin rounds, Duration timeout) {
    recordedNanos = Math.min(RECORDED_TRIAL.toNanos(), timeout.toNanos() / 2);
    this.rounds = rounds;
    this.state = state;
  }

  private Optional<Ring> smallestFull(Collection<StageInstance> stages, Predicate<Ring> eligible) {
    return stages.stream()
        .flatMap(this::fullRings)
        .filter(
            ring ->
                2 * ring.capacity() * ring.elementBytes <= LARGEST_RING_BYTES
                    && eligible.test(ring))
        .min(Comparator.comparingLong(Ring::capacity));
  }

  private Stream<Ring> fullRings(StageInstance stage) {
    Wait wait = stage.waiting();
    return switch (wait.reason()) {
      case FULL -> Stream.of(state.rings.get(wait.ring()));
      // A timer's channel is always full.
      case POLL ->
          state.rings(stage, true).stream()
              .filter(
                  ring ->
                      ring.room() == 0
                          && (stage.isFinite() || !state.rings(stage, false).isEmpty()));
      default -> Stream.empty();
    };
  }

  private static boolean isUnfinished(StageInstance stage) {
    return stage.isFinite() && stage.waiting().reason() != Suspension.ENDED;
  }

  /**
   * Returns a full ring of the deadlock at the end of these stages' waits. A stage that is only
   * backed up has a longer chain of waits than the one that it waits for.
   */
  private Optional<Ring> culprit(Collection<StageInstance> stages) {
    Deadlocks deadlocks = new Deadlocks(state);
    return stages.stream()
        .filter(RingGrowth::isUnfinished)
        .map(stage -> deadlocks.follow(stage, other -> true).chain)
        .min(Comparator.comparingInt(Set::size))
        .flatMap(chain -> smallestFull(chain, ring -> true));
  }

  /** Enlarges a ring of a deadlock, even an exact one. Returns whether there was one. */
  boolean deepen(Collection<StageInstance> stuck) {
    Optional<Ring> ring = culprit(stuck);
    ring.ifPresent(this::enlarge);
    return ring.isPresent();
  }

  private void enlarge(Ring ring) {
    ring.resize(2 * ring.capacity());
    state.stages.forEach(stage -> stage.idles = false);
  }

  /** Enlarges a growable ring whose reader still runs. Returns whether there was one. */
  boolean makeRoom(Deadlocks.Finding finding, Deadlocks deadlocks) {
    Optional<Ring> ring =
        smallestFull(finding.chain, candidate -> isShort(candidate, finding, deadlocks));
    ring.ifPresent(this::enlarge);
    return ring.isPresent();
  }

  private boolean isShort(Ring ring, Deadlocks.Finding finding, Deadlocks deadlocks) {
    return (!ring.exact || state.isTrial(Trial.Mode.GROWABLE))
        && !ring.isGated()
        && deadlocks.ends(ring, false).stream().anyMatch(finding.chain::contains);
  }

  /**
   * Returns the failure of stages that only a ring beyond the limit would let go on, if that is why
   * they are stuck.
   */
  Optional<RuntimeException> lackOfRoom(Deadlocks.Finding finding, Deadlocks deadlocks) {
    return finding.chain.stream()
        .map(StageInstance::waiting)
        .filter(
            wait ->
                wait.reason() == Suspension.FULL
                    && isShort(state.rings.get(wait.ring()), finding, deadlocks))
        .findFirst()
        .map(
            wait ->
                new KernelException(
                    wait.at()
                        .diagnostic(
                            Diagnostic.Severity.ERROR,
                            "'"
                                + state.rings.get(wait.ring()).name
                                + "' must hold more than "
                                + state.rings.get(wait.ring()).capacity()
                                + " elements for '"
                                + wait.kernel()
                                + "' to go on, and Sluice enlarges no channel beyond "
                                + (LARGEST_RING_BYTES >> 20)
                                + " MiB; declare the depth that it needs")
                        .toString()));
  }

  /**
   * Lets stuck stages go on with deeper channels, to learn the depths that they need. Their results
   * are thrown away.
   */
  String depthsThatFinish(Deadlocks.Finding finding) {
    StageInstance first = finding.chain.iterator().next();
    if (state.trial != null
        && (state.isTrial(Trial.Mode.GROWABLE) || !state.trial.depths().isEmpty())) {
      return "";
    }
    List<StageInstance> stages =
        state.component(first.component).stream()
            .filter(
                stage -> stage.form != null && (stage.serving != null || stage.signature.autorun()))
            .toList();
    List<StageInstance> needed =
        stages.stream()
            .filter(
                stage ->
                    finding.chain.contains(stage)
                        || (stage.serving != null
                            && stage.serving.group == requireNonNull(first.serving).group))
            .toList();
    if (culprit(needed).isEmpty()) {
      return "";
    }
    boolean muted = state.taps.muted;
    state.taps.muted = true;
    try {
      return state.isTraced() ? fromRecording(stages, needed) : stepByStep(stages, needed);
    } catch (KernelException e) {
      return "\nnote: no depths were found, as " + e.getMessage();
    } finally {
      state.taps.muted = muted;
      state.recorder = null;
    }
  }

  private String fromRecording(List<StageInstance> stages, List<StageInstance> needed) {
    Recorder recorder = new Recorder(state);
    state.recorder = recorder;
    if (stages.stream().noneMatch(state::polls)) {
      state.loosen(stages.get(0).component);
      goOn(stages, needed, 0, recordedNanos);
    } else {
      // Pollers make other calls at other depths, so these stay near those that will be advised.
      goOn(stages, needed, SMALL_STEPS, Math.min(recordedNanos, 5 * TRIAL_NANOS));
    }
    if (needed.stream().anyMatch(RingGrowth::isUnfinished)) {
      return stages.stream().anyMatch(state::canRun)
          ? "\n"
              + "note: deeper channels let it go on, but it takes too long to tell how deep; use"
              + " --least-depths"
          : "\nnote: it does not finish with deeper channels either";
    }
    needed.stream().filter(StageInstance::isFinite).forEach(recorder::ended);
    Recording recording = recorder.finish();
    return recording.advice(LeastDepths.of(recording, recording.depths()));
  }

  private String stepByStep(List<StageInstance> stages, List<StageInstance> needed) {
    Set<Ring> grown = goOn(stages, needed, SMALL_STEPS, TRIAL_NANOS);
    grown.removeIf(ring -> !ring.exact);
    return grown.isEmpty()
        ? ""
        : (needed.stream().anyMatch(RingGrowth::isUnfinished)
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
    while (needed.stream().anyMatch(RingGrowth::isUnfinished)
        && spent < nanos
        && needed.stream()
            .noneMatch(stage -> stage.serving != null && stage.serving.refusal() != null)) {
      long start = System.nanoTime();
      long before = ChannelState.movement(state.rings);
      stages.forEach(stage -> stage.idles = false);
      state.feeds.pump();
      state.taps.makeRoom();
      rounds.run(stages, false);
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
          steps < smallSteps && (stuck || stages.stream().noneMatch(state::canRun))
              ? 0
              : System.nanoTime() - start;
      if (stuck) {
        stages.forEach(stage -> stage.idles = true);
        Ring ring = culprit(needed).orElse(null);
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
