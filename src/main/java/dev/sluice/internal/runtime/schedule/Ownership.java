package dev.sluice.internal.runtime.schedule;

import dev.sluice.error.DependencyException;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.order.Failures;
import dev.sluice.internal.runtime.stage.LaunchGroup;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiPredicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Keeps a launch from reading elements that were meant for another.
 *
 * <ul>
 *   <li>A pipeline that holds both ends of all its channels has them to itself until it ends.
 *   <li>A launch that fails before any of its elements has been read empties its channels in its
 *       turn: after the earlier launches on them, and before the later ones.
 *   <li>Kernels that are launched one by one are out of step after a failure. So those that are
 *       launched before the user has seen it fail too, and so does the next reader of what was
 *       lost.
 * </ul>
 */
final class Ownership {
  /** Launches that have failed, and whose channels have not been emptied yet. */
  record Loss(LaunchGroup group, RuntimeException failure) {}

  /** The calls that have launches at the stages. */
  interface Calls {
    /** Returns those with a launch that a stage serves. */
    Stream<LaunchGroup> running();

    /** Returns those before a call that have a launch which ends by itself, running or queued. */
    Stream<LaunchGroup> finiteBefore(LaunchGroup later);

    /** Returns those of {@link #finiteBefore} that hold both ends of all their channels. */
    Stream<LaunchGroup> closedBefore(LaunchGroup later);

    /** Returns those with a launch in a queue. */
    Stream<LaunchGroup> queued();

    /** Returns the loops that may launch more. */
    Stream<LaunchGroup> loops();
  }

  /** Channels whose ends are out of step. */
  private static final class Break {
    /**
     * The first causes of its launches' failures. Each has the time at which a wait showed it, and
     * with it the break.
     */
    final Map<RuntimeException, CompletableFuture<Long>> causes = new LinkedHashMap<>();

    final Set<Object> ends = new HashSet<>();

    /** The ends whose writer has failed, and whose reader has not learned of that. */
    final Set<Object> owed = new HashSet<>();

    /** The ends whose reader has failed. */
    final Set<Object> met = new HashSet<>();

    /** When the user has cancelled one of its launches. */
    OptionalLong cancelledAt = OptionalLong.empty();

    boolean isKnownTo(LaunchGroup group) {
      return LongStream.concat(
              cancelledAt.stream(),
              causes.values().stream()
                  .filter(CompletableFuture::isDone)
                  .mapToLong(CompletableFuture::join))
          .anyMatch(seenAt -> group.launchedAt - seenAt > 0);
    }
  }

  private static final int MOST_CAUSES = 64;

  private final Calls calls;
  private final Failures failures;
  private final List<Loss> losses = new ArrayList<>();
  private final List<Break> breaks = new ArrayList<>();

  Ownership(Calls calls, Failures failures) {
    this.failures = failures;
    this.calls = calls;
  }

  /** Returns the failure of launches that share a channel with one that has failed. */
  static RuntimeException passedOn(LaunchGroup group, RuntimeException failure) {
    return new DependencyException(
        group.name
            + " shares a channel with a launch that has failed:\n"
            + Failures.root(failure).getMessage(),
        Failures.root(failure));
  }

  /**
   * Returns an earlier call that has the channels of another, or must empty them first. If {@code
   * nothingMoves}, a pipeline gives way where a still earlier launch has taken its elements.
   */
  Optional<LaunchGroup> holderOf(LaunchGroup later, boolean nothingMoves) {
    return Stream.concat(
            losses.stream().map(Loss::group),
            Stream.concat(
                    calls.closedBefore(later),
                    calls.loops().filter(loop -> loop.closure().isClosed()))
                .filter(earlier -> !(nothingMoves && isBehindOpen(earlier))))
        .filter(earlier -> earlier.precedes(later))
        .findFirst();
  }

  private boolean isBehindOpen(LaunchGroup group) {
    return calls
        .finiteBefore(group)
        .anyMatch(
            earlier ->
                !earlier.closure().isClosed()
                    && earlier.precedes(group)
                    && calls.running().anyMatch(earlier::equals));
  }

  /**
   * Returns the calls that come before one on its channels. Those of its own loop's servers do not.
   */
  private Stream<LaunchGroup> before(LaunchGroup later) {
    return Stream.of(calls.running(), calls.queued(), calls.loops())
        .flatMap(groups -> groups)
        .filter(
            earlier ->
                earlier.precedes(later)
                    && (earlier.servedLoop == null || earlier.servedLoop.precedes(later)));
  }

  /**
   * Returns whether an earlier call, apart from some that have failed, still needs a call's
   * channels.
   */
  boolean isBehindOthers(LaunchGroup group, Set<LaunchGroup> failed) {
    return before(group).anyMatch(earlier -> !failed.contains(earlier));
  }

  /** Returns whether a call has passed an earlier one, which may yet leave it elements. */
  boolean hasOvertaken(LaunchGroup group) {
    return Stream.concat(calls.finiteBefore(group), calls.loops())
        .anyMatch(earlier -> earlier.precedes(group));
  }

  void lose(LaunchGroup group, RuntimeException failure) {
    losses.add(new Loss(group, failure));
  }

  /**
   * Returns the losses that wait for no earlier call, the earliest first, and forgets them. Failing
   * those, it takes the first for which all earlier calls yield. The others must wait for what that
   * one brings about.
   */
  List<Loss> takeDue(BiPredicate<LaunchGroup, Loss> yields) {
    losses.sort(Comparator.comparing(Loss::group, LaunchGroup.CALL_ORDER));
    List<Loss> due =
        losses.stream().filter(loss -> before(loss.group).findAny().isEmpty()).toList();
    if (due.isEmpty()) {
      due =
          losses.stream()
              .filter(loss -> before(loss.group).allMatch(earlier -> yields.test(earlier, loss)))
              .limit(1)
              .toList();
    }
    losses.removeAll(due);
    return due;
  }

  /**
   * Returns some calls with all that lose elements when their channels are emptied now: the running
   * ones that channels connect to them, and the earlier ones that still wait.
   */
  Set<LaunchGroup> withNeighbours(Set<LaunchGroup> groups) {
    return Graphs.reachable(
        groups,
        group ->
            Stream.concat(
                    calls.running().filter(other -> other.meets(group.ends())),
                    calls.finiteBefore(group).filter(other -> other.precedes(group)))
                .toList());
  }

  /** Notes groups that have failed together. */
  void noteBreak(Set<LaunchGroup> groups, RuntimeException failure) {
    if (groups.stream()
        .allMatch(
            group ->
                group.closure().isClosed()
                    && calls.loops().noneMatch(loop -> loop.precedes(group)))) {
      return;
    }
    Break own =
        breaks.stream()
            .filter(known -> groups.stream().anyMatch(group -> group.meets(known.ends)))
            .findFirst()
            .orElseGet(Break::new);
    breaks.remove(own);
    breaks.add(own);
    if (groups.stream().anyMatch(own::isKnownTo)) {
      own.cancelledAt = OptionalLong.empty();
      own.met.clear();
      own.causes.clear();
    }
    if (own.causes.size() < MOST_CAUSES) {
      long launchedAt =
          groups.stream()
              .map(group -> group.launchedAt)
              .reduce((a, b) -> a - b > 0 ? a : b)
              .orElseThrow();
      own.causes.computeIfAbsent(
          Failures.root(failure), cause -> failures.whenTold(cause, launchedAt));
    }
    Set<Object> written = new HashSet<>();
    groups.forEach(group -> written.addAll(group.closure().written()));
    // A reader that has failed earlier has met the failure already.
    written.removeAll(own.met);
    own.owed.addAll(written);
    for (LaunchGroup group : groups) {
      own.owed.removeAll(group.closure().read());
      own.met.addAll(group.closure().read());
      own.ends.addAll(group.ends());
    }
    if (own.cancelledAt.isEmpty()) {
      own.cancelledAt =
          groups.stream().flatMapToLong(group -> group.cancelledAt().stream()).findFirst();
    }
  }

  /** Returns the waiting launches that a break reaches, and forgets the breaks that others mend. */
  Map<LaunchGroup, RuntimeException> refusals() {
    Map<LaunchGroup, RuntimeException> refused = new LinkedHashMap<>();
    if (!breaks.isEmpty()) {
      List<LaunchGroup> waiting = calls.queued().distinct().sorted(LaunchGroup.CALL_ORDER).toList();
      breaks.removeIf(own -> isMended(own, waiting, refused));
    }
    return refused;
  }

  private static boolean isMended(
      Break own, List<LaunchGroup> waiting, Map<LaunchGroup, RuntimeException> refused) {
    for (LaunchGroup group : waiting) {
      if (group.meets(own.ends)) {
        boolean isAware = own.isKnownTo(group);
        boolean sendsAgain = !Collections.disjoint(group.closure().written(), own.owed);
        if (!group.closure().isClosed()
            && (!isAware
                || (!sendsAgain && !Collections.disjoint(group.closure().read(), own.owed)))) {
          refused.putIfAbsent(group, passedOn(group, own.causes.keySet().iterator().next()));
        } else if (isAware && (sendsAgain || own.owed.isEmpty())) {
          return refused.isEmpty();
        }
      }
    }
    return false;
  }

  void clear() {
    losses.clear();
    breaks.clear();
  }
}
