package dev.sluice.internal.runtime.channel;

import static java.util.stream.Collectors.joining;

import dev.sluice.error.KernelException;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.type.Diagnostic;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Enlarges full rings: to let stuck stages go on where depth cannot matter, and else to learn the
 * depth that they need.
 */
final class RingGrowth {
  private static final long TRIAL_NANOS = 400_000_000;
  private static final int SMALL_STEPS = 512;
  private static final long LARGEST_RING_BYTES = 256 << 20;
  private final ChannelState state;
  private final RoundRobin rounds;

  RingGrowth(ChannelState state, RoundRobin rounds) {
    this.rounds = rounds;
    this.state = state;
  }

  private Optional<Ring> smallestFull(Collection<StageInstance> stages, Predicate<Ring> eligible) {
    return stages.stream()
        .map(StageInstance::waiting)
        .filter(wait -> wait.reason() == Suspension.FULL)
        .map(wait -> state.rings.get(wait.ring()))
        .filter(
            ring ->
                2 * ring.capacity() * ring.elementBytes <= LARGEST_RING_BYTES
                    && eligible.test(ring))
        .min(Comparator.comparingLong(Ring::capacity));
  }

  /** Enlarges a roomy ring whose reader still runs. Returns whether there was one. */
  boolean makeRoom(Deadlocks.Finding finding, Deadlocks deadlocks) {
    Optional<Ring> ring =
        smallestFull(finding.chain, candidate -> isShort(candidate, finding, deadlocks));
    ring.ifPresent(full -> full.resize(2 * full.capacity()));
    return ring.isPresent();
  }

  private static boolean isShort(Ring ring, Deadlocks.Finding finding, Deadlocks deadlocks) {
    return !ring.exact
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
    List<StageInstance> stages =
        state.component(finding.chain.iterator().next().component).stream()
            .filter(
                stage -> stage.form != null && (stage.serving != null || stage.signature.autorun()))
            .toList();
    Set<Ring> grown = new LinkedHashSet<>();
    long spent = 0;
    int steps = 0;
    while (finding.chain.stream()
            .anyMatch(stage -> stage.isFinite() && stage.waiting().reason() != Suspension.ENDED)
        && spent < TRIAL_NANOS) {
      long start = System.nanoTime();
      long before = ChannelState.movement(state.rings);
      stages.forEach(stage -> stage.idles = false);
      rounds.run(stages, false);
      // The first small steps take no time that counts, so that the advice does not depend on the
      // machine.
      spent +=
          steps < SMALL_STEPS && stages.stream().noneMatch(state::canRun)
              ? 0
              : System.nanoTime() - start;
      if (ChannelState.movement(state.rings) == before
          && stages.stream()
              .noneMatch(
                  stage -> stage.isFinite() && stage.waiting().reason() == Suspension.FUEL)) {
        Ring ring =
            smallestFull(
                    stages.stream()
                        .filter(stage -> stage.isFinite() || finding.chain.contains(stage))
                        .toList(),
                    candidate -> candidate.exact)
                .orElse(null);
        if (ring == null) {
          break;
        }
        grown.add(ring);
        ring.resize(ring.capacity() + (++steps < SMALL_STEPS ? 1 : ring.capacity()));
      }
    }
    boolean finished =
        finding.chain.stream()
            .noneMatch(stage -> stage.isFinite() && stage.waiting().reason() != Suspension.ENDED);
    return grown.isEmpty()
        ? ""
        : "\nnote: "
            + (finished ? "it finishes with " : "it has not finished even with ")
            + grown.stream()
                .map(ring -> "depth(" + ring.capacity() + ") on '" + ring.name + "'")
                .collect(joining(", "));
  }
}
