package dev.sluice.internal.compiler.fuse;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.loop.End;
import dev.sluice.internal.compiler.loop.ParallelLoop;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A parallel stage in a fused run, with the ring that each of its ends is bound to.
 *
 * @param pace the guarded write with each of which it runs once; without one, it runs once for each
 *     iteration of the run
 * @param pulledBy the ring whose reader computes it for the elements that it wants, or -1
 */
public record Member(
    ParallelLoop loop, Map<End, Integer> rings, @Nullable Pace pace, int pulledBy) {
  /** An end of an earlier member, which is named by its kernel. */
  public record Pace(String kernel, End end) {}

  public String kernel() {
    return loop.kernel().name();
  }

  public int ring(End end) {
    return requireNonNull(rings.get(end));
  }

  public boolean isPulled() {
    return pulledBy >= 0;
  }

  /** Returns whether a ring has both its ends among the members. */
  public static boolean vanishes(List<Member> members, int ring) {
    return members.stream()
            .flatMap(member -> member.rings.values().stream())
            .filter(bound -> bound == ring)
            .count()
        == 2;
  }
}
