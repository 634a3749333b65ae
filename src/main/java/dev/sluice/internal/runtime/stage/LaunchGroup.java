package dev.sluice.internal.runtime.stage;

import dev.sluice.internal.runtime.placement.Placer;
import dev.sluice.internal.runtime.placement.Topology;
import dev.sluice.internal.runtime.ring.Ring;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The launches of one call: a pipeline, or a kernel that is launched alone. */
public final class LaunchGroup {
  public static final Comparator<LaunchGroup> CALL_ORDER =
      (a, b) -> Arrays.compare(a.place, b.place);

  /** The name of its first launch, for messages. */
  public final String name;

  /**
   * Its place in the order of the calls, and the time of its call. They are set before it is
   * posted. A call in a loop has the loop's place, followed by its own there.
   */
  public long[] place = {};

  public long launchedAt;

  /**
   * Is set if it found its channels empty and leaves them so, as later launches of the same kernels
   * then do.
   */
  public volatile @Nullable DirectLaunch shortcut;

  /** Is set if it polls what an earlier call has left, and may make one chain with such a call. */
  public volatile Placer.@Nullable Placed afterPrimer;

  /** The shortcut for such a call and this one, once a sequence has asked for it. */
  public volatile @Nullable DirectLaunch withPrimer;

  /** The loop whose rounds its endless kernels all serve. It is set before it is posted. */
  public @Nullable LaunchGroup servedLoop;

  private final List<StageLaunch> launches = new ArrayList<>();
  private final Topology.Closure closure;
  private final Set<Object> ends = new HashSet<>();
  private volatile OptionalLong cancelledAt = OptionalLong.empty();

  public LaunchGroup(String name, Topology.Closure closure) {
    this.name = name;
    this.closure = closure;
    ends.addAll(closure.read());
    ends.addAll(closure.written());
  }

  /** Returns the channels that it reads or writes, as a {@link Topology} names them. */
  public Set<Object> ends() {
    return ends;
  }

  public boolean uses(Ring ring) {
    return ends.contains(ring.number) || ends.contains(ring.pipe);
  }

  public boolean meets(Set<Object> others) {
    return !Collections.disjoint(ends, others);
  }

  /** Returns whether it was launched before another, with which it shares a channel. */
  public boolean precedes(LaunchGroup other) {
    return CALL_ORDER.compare(this, other) < 0 && meets(other.ends);
  }

  /** Returns whether it comes after a place. A loop does not come after its own rounds. */
  public boolean beginsAfter(long[] other) {
    int length = place[place.length - 1] == Long.MAX_VALUE ? place.length - 1 : place.length;
    return Arrays.compare(place, 0, length, other, 0, other.length) > 0;
  }

  /** Notes when the user first cancelled it. */
  public void noteCancel(long time) {
    if (cancelledAt.isEmpty()) {
      cancelledAt = OptionalLong.of(time);
    }
  }

  public OptionalLong cancelledAt() {
    return cancelledAt;
  }

  public List<StageLaunch> launches() {
    return launches;
  }

  public Topology.Closure closure() {
    return closure;
  }

  public boolean includes(String kernel) {
    return launches.stream().anyMatch(own -> own.launch.name().equals(kernel));
  }
}
