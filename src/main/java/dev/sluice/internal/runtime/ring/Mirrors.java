package dev.sluice.internal.runtime.ring;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;

/**
 * The copies of buffers that stages on the CPU work on. Stages that share a buffer share its copy.
 */
public final class Mirrors {
  private final Processor home;
  private final Processor away;
  private final Map<Memory, Memory> copies = new HashMap<>();
  private final Map<Memory, Integer> users = new HashMap<>();

  public Mirrors(Processor home, Processor away) {
    this.home = home;
    this.away = away;
  }

  /** Returns a stage's arguments with each buffer's copy in its place. */
  public List<KernelValue> take(List<KernelValue> values) {
    return values.stream()
        .map(value -> value instanceof Memory buffer ? take(buffer) : value)
        .toList();
  }

  private KernelValue take(Memory buffer) {
    Memory copy =
        copies.computeIfAbsent(
            buffer,
            key -> {
              Memory made = away.pool.take(buffer.bytes());
              home.copy(buffer, 0, away, made, 0, buffer.bytes());
              return made;
            });
    users.merge(buffer, 1, Integer::sum);
    return copy;
  }

  /**
   * Ends a stage's use of the copies of its arguments, and brings back those that it may have
   * written.
   */
  public void give(List<KernelValue> values, IntPredicate written) {
    for (int i = 0; i < values.size(); i++) {
      if (values.get(i) instanceof Memory buffer) {
        if (written.test(i)) {
          away.copy(requireNonNull(copies.get(buffer)), 0, home, buffer, 0, buffer.bytes());
        }
        if (users.merge(buffer, -1, (count, change) -> count + change == 0 ? null : count + change)
            == null) {
          away.pool.give(requireNonNull(copies.remove(buffer)));
        }
      }
    }
  }
}
