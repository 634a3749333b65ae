package dev.sluice.internal.runtime.schedule;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.RoundRobin;
import dev.sluice.internal.runtime.stage.StageInstance;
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
  private final ChannelState state;
  private final RoundRobin rounds;

  IdlePollers(ChannelState state, RoundRobin rounds) {
    this.rounds = rounds;
    this.state = state;
  }

  /**
   * Marks the polling stages that come back to a state that they had, while nothing moves and they
   * write nothing.
   */
  void mark(List<StageInstance> stages) {
    Map<StageInstance, Set<List<Object>>> seen = new HashMap<>();
    stages.stream()
        .filter(stage -> stage.waiting().reason() == Suspension.POLL && !stage.idles)
        .forEach(
            stage -> {
              seen.put(stage, new HashSet<>());
              stage.words.set("wrote", 0);
            });
    long before = ChannelState.movement(state.rings);
    long start = System.nanoTime();
    List<StageInstance> idlers = new ArrayList<>();
    for (int round = 0;
        round < PROBE_ROUNDS && !seen.isEmpty() && System.nanoTime() - start < TRIAL_NANOS;
        round++) {
      rounds.run(stages, true);
      if (ChannelState.movement(state.rings) != before) {
        return;
      }
      for (StageInstance stage : List.copyOf(seen.keySet())) {
        Optional<ByteBuffer> saved =
            stage.waiting().reason() == Suspension.POLL && stage.words.get("wrote") == 0
                ? stage.saved()
                : Optional.empty();
        if (saved.isEmpty()
            || (!requireNonNull(seen.get(stage))
                    .add(
                        List.of(
                            saved.get().hashCode(),
                            checksum(saved.get()),
                            stage.words.get("item"),
                            state.isTraced() ? stage.words.get("ahead") : 0))
                && idlers.add(stage))) {
          seen.remove(stage);
        }
      }
    }
    idlers.forEach(stage -> stage.idles = true);
  }

  private static long checksum(ByteBuffer bytes) {
    CRC32C checksum = new CRC32C();
    checksum.update(bytes.duplicate());
    return checksum.getValue();
  }
}
