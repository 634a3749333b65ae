package dev.sluice.internal.runtime.ring;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.memory.Pool;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One buffer for a program's rings and frames, which grows by copying. */
public final class Arena {
  private final Pool pool;
  private final long largest;

  /** The free places of each size. Rings have few sizes, as their slots are a power of two. */
  private final Map<Long, Deque<Long>> freed = new HashMap<>();

  private @Nullable Memory memory;
  private long used;

  Arena(Pool pool, long largest) {
    this.pool = pool;
    this.largest = largest;
  }

  /** Takes back a place, whose content the queue may still be copying. */
  public void free(long offset, long bytes) {
    if (bytes > 0) {
      freed.computeIfAbsent(bytes, size -> new ArrayDeque<>()).push(offset);
    }
  }

  public long reserve(long bytes) {
    Deque<Long> fitting = freed.get(bytes);
    if (fitting != null && !fitting.isEmpty()) {
      return fitting.pop();
    }
    long offset = used;
    used += Layout.roundUp(bytes, Layout.LARGEST_ALIGNMENT);
    return offset;
  }

  /** Returns the bytes that have been reserved, those that are free again included. */
  public long used() {
    return used;
  }

  /** Returns the buffer, large enough for all that is reserved. */
  Memory memory(CommandQueue queue) {
    Memory old = memory;
    if (old != null && old.bytes() >= used) {
      return old;
    }
    Memory larger =
        pool.take(
            Math.max(
                used,
                Math.min(
                    largest,
                    Layout.roundUp(Math.max(used, old == null ? 1 : old.bytes() * 5 / 4), 4096))));
    if (old != null) {
      queue.copy(old, 0, larger, 0, old.bytes(), Link.NONE);
      queue.finish();
      pool.give(old);
    }
    memory = larger;
    return larger;
  }

  void release() {
    Optional.ofNullable(memory).ifPresent(pool::give);
    memory = null;
  }
}
