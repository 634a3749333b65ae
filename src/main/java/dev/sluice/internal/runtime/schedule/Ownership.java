package dev.sluice.internal.runtime.schedule;

import dev.sluice.error.DependencyException;
import dev.sluice.internal.compiler.ast.Graphs;
import dev.sluice.internal.order.Failures;
import dev.sluice.internal.runtime.stage.LaunchGroup;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Keeps a launch from reading elements that were meant for another.
 *
 * <ul>
 *   <li>A pipeline that holds both ends of all its channels has them to itself until it ends.
 *   <li>A launch that fails before its start empties its channels in its turn: after the earlier
 *       launches on them, and before the later ones.
 *   <li>Kernels that are launched one by one are out of step after a failure. So those that are
 *       launched before the user has seen it fail too, and so does the next reader of what was
 *       lost.
 * </ul>
 */
final class Ownership {
  /** Launches that have failed before their start, and whose channels have not been emptied yet. */
  record Loss(LaunchGroup group, RuntimeException failure) {}

  /** The calls that have launches at the stages. */
  interface Calls {
    /** Returns those with a launch that a stage serves. */
    Stream<LaunchGroup> running();

    /** Returns those with such a launch that ends by itself. */
    Stream<LaunchGroup> finite();

    /** Returns those with a launch in a queue. */
    Stream<LaunchGroup> queued();

    /** Returns the loops that may launch more. */
    Stream<LaunchGroup> loops();
  }

  /** Channels whose ends are out of step. */
  private static final class Break {
    final RuntimeException failure;
    final Set<Object> ends = new HashSet<>();

    /** The ends whose writer has failed, and whose reader has not learned of that. */
    final Set<Object> owed = new HashSet<>();

    /** The ends whose reader has failed. */
    final Set<Object> met = new HashSet<>();

    /** When the latest of its launches was made, and when the user learned of the failure. */
    long launchedAt;

    OptionalLong seenAt = OptionalLong.empty();

    Break(RuntimeException failure) {
      this.failure = failure;
    }

    boolean isKnownTo(LaunchGroup group) {
      return seenAt.isPresent() && group.launchedAt - seenAt.getAsLong() > 0;
    }
  }

  private final Calls calls;
  private final List<Loss> losses = new ArrayList<>();
  private final List<Break> breaks = new ArrayList<>();

  Ownership(Calls calls) {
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
   * Returns the earlier launches that have the channels of some others, or must empty them first.
   */
  Optional<LaunchGroup> holderOf(LaunchGroup later) {
    return Stream.of(
            losses.stream().map(Loss::group),
            calls.finite().filter(group -> group.ownsChannels),
            calls.loops().filter(loop -> loop.closure().isClosed()))
        .flatMap(groups -> groups)
        .filter(earlier -> earlier.precedes(later))
        .findFirst();
  }

  void lose(LaunchGroup group, RuntimeException failure) {
    losses.add(new Loss(group, failure));
  }

  /**
   * Returns the losses that wait for no earlier call but those that {@code yield}, and forgets
   * them.
   */
  List<Loss> takeDue(BiPredicate<LaunchGroup, Loss> yields) {
    List<Loss> due =
        losses.stream()
            .filter(
                loss ->
                    Stream.of(calls.running(), calls.queued(), calls.loops())
                        .flatMap(groups -> groups)
                        .allMatch(
                            earlier -> !earlier.precedes(loss.group) || yields.test(earlier, loss)))
            .toList();
    losses.removeAll(due);
    return due;
  }

  /** Returns some groups with all running ones that channels connect to them. */
  Set<LaunchGroup> withRunningNeighbours(Set<LaunchGroup> groups) {
    return Graphs.reachable(
        groups, group -> calls.running().filter(other -> other.meets(group.ends())).toList());
  }

  /** Notes groups that have failed together. */
  void noteBreak(Set<LaunchGroup> groups, RuntimeException failure) {
    if (groups.stream().allMatch(group -> group.closure().isClosed())) {
      return;
    }
    Break own =
        breaks.stream()
            .filter(
                known ->
                    Failures.root(known.failure).equals(Failures.root(failure))
                        && groups.stream().anyMatch(group -> group.meets(known.ends)))
            .findFirst()
            .orElseGet(() -> new Break(failure));
    breaks.remove(own);
    breaks.add(own);
    if (groups.stream().anyMatch(own::isKnownTo)) {
      own.seenAt = OptionalLong.empty();
      own.met.clear();
    }
    Set<Object> written = new HashSet<>();
    groups.forEach(group -> written.addAll(group.closure().written()));
    // A reader that has failed earlier has met the failure already.
    written.removeAll(own.met);

    own.owed.addAll(written);
    for (LaunchGroup group : groups) {
      own.owed.removeAll(group.closure().read());
      own.met.addAll(group.closure().read());

      own.launchedAt =
          own.ends.isEmpty() || group.launchedAt - own.launchedAt > 0
              ? group.launchedAt
              : own.launchedAt;
      own.ends.addAll(group.ends());
    }
    if (own.seenAt.isEmpty()) {
      own.seenAt = groups.stream().flatMapToLong(group -> group.cancelledAt().stream()).findFirst();
    }
  }

  /** Returns the waiting launches that a break reaches, and forgets the breaks that others mend. */
  Map<LaunchGroup, RuntimeException> refusals(Function<Throwable, OptionalLong> toldAt) {
    Map<LaunchGroup, RuntimeException> refused = new LinkedHashMap<>();
    if (!breaks.isEmpty()) {
      List<LaunchGroup> waiting = calls.queued().distinct().sorted(LaunchGroup.CALL_ORDER).toList();
      breaks.removeIf(own -> isMended(own, waiting, toldAt, refused));
    }
    return refused;
  }

  private static boolean isMended(
      Break own,
      List<LaunchGroup> waiting,
      Function<Throwable, OptionalLong> toldAt,
      Map<LaunchGroup, RuntimeException> refused) {
    if (own.seenAt.isEmpty()) {
      own.seenAt =
          toldAt.apply(Failures.root(own.failure)).stream()
              .filter(time -> time - own.launchedAt > 0)
              .findFirst();
    }
    for (LaunchGroup group : waiting) {
      if (group.meets(own.ends)) {
        boolean isAware = own.isKnownTo(group);
        boolean sendsAgain = !Collections.disjoint(group.closure().written(), own.owed);
        if (!group.closure().isClosed()
            && (!isAware
                || (!sendsAgain && !Collections.disjoint(group.closure().read(), own.owed)))) {
          refused.putIfAbsent(group, passedOn(group, own.failure));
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
