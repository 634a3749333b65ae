package dev.sluice.internal.runtime.stage;

import java.util.Comparator;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The launches that wait for one stage, in the order of their calls. The round of a loop comes
 * before later calls. Loops may queue thousands, so no step of the scheduler goes through them all.
 */
public final class LaunchQueue {
  private static final Comparator<StageLaunch> ORDER =
      Comparator.<StageLaunch, LaunchGroup>comparing(own -> own.group, LaunchGroup.CALL_ORDER)
          .thenComparingInt(own -> own.numberInCall);

  private final NavigableSet<StageLaunch> all = new TreeSet<>(ORDER);
  private final NavigableSet<StageLaunch> closed = new TreeSet<>(ORDER);
  private final NavigableMap<LaunchGroup, StageLaunch> fresh =
      new TreeMap<>(LaunchGroup.CALL_ORDER);

  public void add(StageLaunch next) {
    all.add(next);
    if (next.isFresh) {
      fresh.put(next.group, next);
    }
    if (next.group.closure().isClosed()) {
      closed.add(next);
    }
  }

  /** Returns whether it was there. */
  public boolean remove(StageLaunch own) {
    closed.remove(own);
    fresh.remove(own.group, own);
    return all.remove(own);
  }

  public void clear() {
    all.clear();
    closed.clear();
    fresh.clear();
  }

  public boolean isEmpty() {
    return all.isEmpty();
  }

  public @Nullable StageLaunch peek() {
    return all.isEmpty() ? null : all.first();
  }

  /** Returns the last launch of a call, or of one before it, that {@link StageLaunch#isFresh}. */
  public @Nullable StageLaunch latestFreshUpTo(LaunchGroup call) {
    Map.Entry<LaunchGroup, StageLaunch> found = fresh.floorEntry(call);
    return found == null ? null : found.getValue();
  }

  /** Returns whether it holds a launch of a call, or of an earlier one. */
  public boolean hasLaunchUpTo(LaunchGroup call) {
    return !all.isEmpty() && LaunchGroup.CALL_ORDER.compare(all.first().group, call) <= 0;
  }

  public boolean hasLaunchOf(LaunchGroup call) {
    return call.launches().stream().anyMatch(own -> all.ceiling(own) == own);
  }

  public Stream<StageLaunch> stream() {
    return all.stream();
  }

  /** Returns those whose calls hold both ends of all their channels. */
  public Stream<StageLaunch> ofClosedCalls() {
    return closed.stream();
  }
}
