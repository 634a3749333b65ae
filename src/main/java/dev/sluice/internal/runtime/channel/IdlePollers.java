package dev.sluice.internal.runtime.channel;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.coroutine.Suspension;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.zip.CRC32C;

/** Finds the polling stages that only go round in circles. */
final class IdlePollers {
  private static final int PROBE_ROUNDS = 300;
  private static final long TRIAL_NANOS = 100_000_000;
  private final ChannelState machine;

  IdlePollers(ChannelState machine) {
    this.machine = machine;
  }

  /**
   * Marks the polling stages that come back to a state that they had, while nothing moves and they
   * write nothing.
   */
  void mark(List<StageInstance> stages) {
    Map<StageInstance, Set<List<Object>>> seen = new HashMap<>();
    stages.stream()
        .filter(seat -> seat.waiting().reason() == Suspension.POLL && !seat.idles)
        .forEach(
            seat -> {
              seen.put(seat, new HashSet<>());
              seat.words.set("wrote", 0);
            });
    long before = ChannelState.movement(machine.rings);
    long start = System.nanoTime();
    List<StageInstance> idlers = new ArrayList<>();
    for (int round = 0;
        round < PROBE_ROUNDS && !seen.isEmpty() && System.nanoTime() - start < TRIAL_NANOS;
        round++) {
      machine.slice(stages, true);
      if (ChannelState.movement(machine.rings) != before) {
        return;
      }
      for (StageInstance seat : List.copyOf(seen.keySet())) {
        Optional<ByteBuffer> saved =
            seat.waiting().reason() == Suspension.POLL && seat.words.get("wrote") == 0
                ? seat.saved(machine.arena, machine.queue())
                : Optional.empty();
        if (saved.isEmpty()
            || (!requireNonNull(seen.get(seat))
                    .add(
                        List.of(
                            saved.get().hashCode(), checksum(saved.get()), seat.words.get("item")))
                && idlers.add(seat))) {
          seen.remove(seat);
        }
      }
    }
    idlers.forEach(seat -> seat.idles = true);
  }

  private static long checksum(ByteBuffer bytes) {
    CRC32C checksum = new CRC32C();
    checksum.update(bytes.duplicate());
    return checksum.getValue();
  }
}
