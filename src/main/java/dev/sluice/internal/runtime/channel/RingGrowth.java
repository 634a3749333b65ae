package dev.sluice.internal.runtime.channel;

import static java.util.stream.Collectors.joining;

import dev.sluice.internal.compiler.coroutine.Suspension;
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
  private static final long LARGEST_RING_BYTES = 256 << 20;
  private final ChannelState machine;

  RingGrowth(ChannelState machine) {
    this.machine = machine;
  }

  private Optional<Ring> smallestFull(Collection<StageInstance> seats, Predicate<Ring> eligible) {
    return seats.stream()
        .map(StageInstance::waiting)
        .filter(wait -> wait.reason() == Suspension.FULL)
        .map(wait -> machine.rings.get(wait.ring()))
        .filter(
            ring ->
                2 * ring.capacity() * ring.elementBytes <= LARGEST_RING_BYTES
                    && eligible.test(ring))
        .min(Comparator.comparingLong(Ring::capacity));
  }

  /**
   * Enlarges a roomy ring whose reader still runs, or that stands for the channels before an
   * autorun kernel that is fused with its feed. Returns whether there was one.
   */
  boolean makeRoom(Deadlocks.Finding finding, Deadlocks deadlocks) {
    Optional<Ring> ring =
        smallestFull(
            finding.chain,
            candidate ->
                !candidate.exact
                    && (deadlocks.ends(candidate, false).stream().anyMatch(finding.chain::contains)
                        || deadlocks.ends(candidate, true).stream()
                            .anyMatch(
                                writer ->
                                    writer.signature.autorun()
                                        && writer.segment != null
                                        && !writer.segment.isEndless())));
    ring.ifPresent(full -> full.resize(2 * full.capacity(), machine.arena, machine.queue()));
    return ring.isPresent();
  }

  /**
   * Lets stuck stages go on with deeper channels, to learn the depths that they need. Their results
   * are thrown away.
   */
  String depthsThatFinish(Deadlocks.Finding finding) {
    List<StageInstance> stages =
        machine.component(finding.chain.iterator().next().component).stream()
            .filter(seat -> seat.started && (seat.ticket != null || seat.signature.autorun()))
            .toList();
    Set<Ring> grown = new LinkedHashSet<>();
    long start = System.nanoTime();
    while (finding.chain.stream()
            .anyMatch(seat -> seat.isFinite() && seat.waiting().reason() != Suspension.ENDED)
        && System.nanoTime() - start < TRIAL_NANOS) {
      long before = ChannelState.movement(machine.rings);
      stages.forEach(seat -> seat.idles = false);
      machine.slice(stages, false);
      if (ChannelState.movement(machine.rings) == before
          && stages.stream()
              .noneMatch(seat -> seat.isFinite() && seat.waiting().reason() == Suspension.FUEL)) {
        Ring ring =
            smallestFull(
                    stages.stream()
                        .filter(seat -> seat.isFinite() || finding.chain.contains(seat))
                        .toList(),
                    candidate -> candidate.exact)
                .orElse(null);
        if (ring == null) {
          break;
        }
        grown.add(ring);
        ring.resize(
            ring.capacity() + (System.nanoTime() - start < TRIAL_NANOS / 2 ? 1 : ring.capacity()),
            machine.arena,
            machine.queue());
      }
    }
    boolean finished =
        finding.chain.stream()
            .noneMatch(seat -> seat.isFinite() && seat.waiting().reason() != Suspension.ENDED);
    return grown.isEmpty()
        ? ""
        : "\nnote: "
            + (finished ? "it finishes with " : "it has not finished even with ")
            + grown.stream()
                .map(ring -> "depth(" + ring.capacity() + ") on '" + ring.name + "'")
                .collect(joining(", "));
  }
}
