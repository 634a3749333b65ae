package dev.sluice.internal.runtime.schedule;

import dev.sluice.error.KernelException;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.runtime.form.Wait;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.Trial;
import dev.sluice.type.Diagnostic;
import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Enlarges full rings, to let stuck stages go on where depth cannot matter. */
public final class RingGrowth {

  static final long LARGEST_RING_BYTES = 256 << 20;

  private final ChannelState state;
  private final Ownership ownership;

  RingGrowth(ChannelState state, Ownership ownership) {
    this.ownership = ownership;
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

  /**
   * Returns a full ring of the deadlock at the end of these stages' waits. A stage that is only
   * backed up has a longer chain of waits than the one that it waits for.
   */
  public Optional<Ring> culprit(Collection<StageInstance> stages) {
    Deadlocks deadlocks = new Deadlocks(state, ownership);
    return stages.stream()
        .filter(StageInstance::isUnfinished)
        .map(stage -> deadlocks.follow(stage, other -> true).chain)
        .min(Comparator.comparingInt(Set::size))
        .flatMap(chain -> smallestFull(chain, ring -> true));
  }

  /** Enlarges a ring of a deadlock, even an exact one. Returns whether there was one. */
  public boolean deepen(Collection<StageInstance> stuck) {
    Optional<Ring> ring = culprit(stuck);
    ring.ifPresent(this::enlarge);
    return ring.isPresent();
  }

  private void enlarge(Ring ring) {
    ring.resize(2 * ring.capacity());
    state.wakePollers();
  }

  /** Enlarges a growable ring whose reader still runs. Returns whether there was one. */
  public boolean makeRoom(Deadlocks.Finding finding, Deadlocks deadlocks) {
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
}
