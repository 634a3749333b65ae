package dev.sluice.internal.runtime.channel;

import dev.sluice.error.DependencyException;
import dev.sluice.internal.compiler.ast.Graphs;
import dev.sluice.internal.order.Failures;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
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
  record Loss(StageLaunch.Group group, RuntimeException failure) {}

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

    boolean isKnownTo(StageLaunch.Group group) {
      return seenAt.isPresent() && group.launchedAt - seenAt.getAsLong() > 0;
    }
  }

  private final ChannelState state;
  private final List<Loss> losses = new ArrayList<>();
  private final List<Break> breaks = new ArrayList<>();

  Ownership(ChannelState state) {
    this.state = state;
  }

  private static Throwable root(RuntimeException failure) {
    return failure instanceof DependencyException && failure.getCause() != null
        ? failure.getCause()
        : failure;
  }

  /** Returns the failure of launches that share a channel with one that has failed. */
  static RuntimeException passedOn(StageLaunch.Group group, RuntimeException failure) {
    return new DependencyException(
        group.launches().get(0).task.name()
            + " shares a channel with a launch that has failed:\n"
            + root(failure).getMessage(),
        root(failure));
  }

  private Stream<StageLaunch> running() {
    return state.stages.stream().map(stage -> stage.serving).filter(Objects::nonNull);
  }

  private Stream<StageLaunch> queued() {
    return state.stages.stream().flatMap(stage -> stage.queue.stream());
  }

  /**
   * Returns the earlier launches that have the channels of some others, or must empty them first.
   */
  Optional<StageLaunch.Group> holderOf(StageLaunch.Group later) {
    return Stream.concat(
            losses.stream().map(Loss::group),
            running()
                .filter(own -> own.group.ownsChannels && !own.isEndless())
                .map(own -> own.group))
        .filter(earlier -> earlier.precedes(later))
        .findFirst();
  }

  boolean isLost(StageLaunch.Group group) {
    return losses.stream().anyMatch(loss -> loss.group.equals(group));
  }

  void lose(StageLaunch.Group group, RuntimeException failure) {
    losses.add(new Loss(group, failure));
  }

  /** Returns the losses that wait for no launch but {@code idle} ones, and forgets them. */
  List<Loss> takeDue(Predicate<StageLaunch> idle) {
    Map<Boolean, List<Loss>> waits =
        losses.stream()
            .collect(
                Collectors.partitioningBy(
                    loss ->
                        Stream.concat(running(), queued())
                            .anyMatch(own -> own.group.precedes(loss.group) && !idle.test(own))));
    losses.clear();
    losses.addAll(waits.getOrDefault(true, List.of()));
    return waits.getOrDefault(false, List.of());
  }

  /** Returns a loss that waits for some launches, and forgets it. */
  Optional<Loss> takeBehind(StageLaunch.Group earlier) {
    Optional<Loss> found = losses.stream().filter(loss -> earlier.precedes(loss.group)).findFirst();
    found.ifPresent(losses::remove);
    return found;
  }

  /** Returns some groups with all running ones that channels connect to them. */
  Set<StageLaunch.Group> withRunningNeighbours(Set<StageLaunch.Group> groups) {
    return Graphs.reachable(
        groups,
        group ->
            running().map(own -> own.group).filter(other -> other.meets(group.ends())).toList());
  }

  /** Notes groups that have failed together. */
  void noteBreak(Set<StageLaunch.Group> groups, RuntimeException failure) {
    if (groups.stream().allMatch(group -> group.closure().isClosed())) {
      return;
    }
    Break own =
        breaks.stream()
            .filter(
                known ->
                    root(known.failure).equals(root(failure))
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
    for (StageLaunch.Group group : groups) {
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
  Map<StageLaunch.Group, RuntimeException> refusals(Failures failures) {
    Map<StageLaunch.Group, RuntimeException> refused = new LinkedHashMap<>();
    if (!breaks.isEmpty()) {
      List<StageLaunch.Group> waiting =
          queued()
              .map(own -> own.group)
              .distinct()
              .sorted(Comparator.comparingLong(group -> group.number))
              .toList();
      breaks.removeIf(own -> isMended(own, waiting, failures, refused));
    }
    return refused;
  }

  private static boolean isMended(
      Break own,
      List<StageLaunch.Group> waiting,
      Failures failures,
      Map<StageLaunch.Group, RuntimeException> refused) {
    if (own.seenAt.isEmpty()) {
      own.seenAt =
          failures.toldAt(root(own.failure)).stream()
              .filter(time -> time - own.launchedAt > 0)
              .findFirst();
    }
    for (StageLaunch.Group group : waiting) {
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
