package dev.sluice.internal.runtime.placement;

import dev.sluice.internal.compiler.strategy.Sharing;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.runtime.argument.Argument;
import dev.sluice.internal.runtime.launch.Launch;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Finds the memory that connected stages share. */
public final class SharedMemory {
  private SharedMemory() {}

  /**
   * Takes the launches by their stages' numbers, and the stages that share memory with an autorun
   * kernel, or with a launch that has yet to start.
   */
  public static Sharing of(Map<Integer, Launch> launches, Set<Integer> further) {
    Set<Integer> stages = new HashSet<>(further);
    Set<Sharing.Overlap> overlaps = new HashSet<>();
    long conflicts = 0;
    for (Map.Entry<Integer, Launch> one : launches.entrySet()) {
      for (Map.Entry<Integer, Launch> other : launches.entrySet()) {
        if (one.getKey() < other.getKey() && Topology.conflict(one.getValue(), other.getValue())) {
          stages.add(one.getKey());
          stages.add(other.getKey());
          for (Access access : one.getValue().accesses()) {
            conflicts +=
                other.getValue().accesses().stream()
                    .filter(own -> Topology.conflict(access, own))
                    .count();
          }
          Map<Sharing.End, Access> others = ends(other);
          ends(one)
              .forEach(
                  (end, access) ->
                      others.forEach(
                          (second, own) -> {
                            if (Topology.conflict(access, own)) {
                              overlaps.add(new Sharing.Overlap(end, second));
                            }
                          }));
        }
      }
    }
    return new Sharing(stages, overlaps, further.isEmpty() && conflicts == overlaps.size());
  }

  private static Map<Sharing.End, Access> ends(Map.Entry<Integer, Launch> stage) {
    Map<Sharing.End, Access> ends = new HashMap<>();
    Launch launch = stage.getValue();
    for (int i = 0; i < launch.arguments().size(); i++) {
      if (launch.arguments().get(i) instanceof Argument.Buffer buffer) {
        ends.put(
            new Sharing.End(stage.getKey(), i, buffer.region().offset(), buffer.region().bytes()),
            launch.accessOf(i));
      }
    }
    return ends;
  }
}
