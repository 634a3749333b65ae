package dev.sluice.internal.runtime.form.chunk;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.runtime.ring.Processor;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The memory in which a stage's chunks keep their states, on each processor that has run some. */
final class ChunkScratch {
  private final Map<Processor, Memory> taken = new HashMap<>();

  void reserve(Processor processor, long bytes) {
    if (!taken.containsKey(processor) || on(processor).bytes() < bytes) {
      Optional.ofNullable(taken.remove(processor)).ifPresent(processor.pool::give);
      taken.put(processor, processor.pool.take(bytes));
    }
  }

  Memory on(Processor processor) {
    return requireNonNull(taken.get(processor));
  }

  void release() {
    taken.forEach((processor, memory) -> processor.pool.give(memory));
  }
}
