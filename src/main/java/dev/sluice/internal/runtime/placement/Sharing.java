package dev.sluice.internal.runtime.placement;

import dev.sluice.internal.order.Access;
import dev.sluice.internal.runtime.launch.Argument;
import dev.sluice.internal.runtime.launch.Launch;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * The memory that connected stages share, where one of them writes it.
 *
 * @param isPlain whether all of it is in the overlaps, and none in variables or behind stored
 *     pointers
 */
public record Sharing(Set<Integer> stages, Set<Overlap> overlaps, boolean isPlain) {
  public static final Sharing NONE = new Sharing(Set.of(), Set.of(), true);

  /** A buffer parameter of a stage, and the byte of the allocation at which its argument starts. */
  record End(int stage, int parameter, long start) {}

  /** Two arguments that overlap. */
  record Overlap(End one, End other) {}

  /**
   * Takes the launches by their stages' numbers, and the stages that share variables with an
   * autorun kernel.
   */
  public static Sharing of(Map<Integer, Launch> launches, Set<Integer> onVariables) {
    Set<Integer> stages = new HashSet<>(onVariables);
    Set<Overlap> overlaps = new HashSet<>();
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
          var others = ends(other);
          ends(one)
              .forEach(
                  (end, access) ->
                      others.forEach(
                          (second, own) -> {
                            if (Topology.conflict(access, own)) {
                              overlaps.add(new Overlap(end, second));
                            }
                          }));
        }
      }
    }
    return new Sharing(stages, overlaps, onVariables.isEmpty() && conflicts == overlaps.size());
  }

  private static Map<End, Access> ends(Map.Entry<Integer, Launch> stage) {
    Map<End, Access> ends = new HashMap<>();
    Launch launch = stage.getValue();
    for (int i = 0; i < launch.arguments().size(); i++) {
      if (launch.arguments().get(i) instanceof Argument.Buffer buffer) {
        ends.put(new End(stage.getKey(), i, buffer.region().offset()), launch.accessOf(i));
      }
    }
    return ends;
  }
}
