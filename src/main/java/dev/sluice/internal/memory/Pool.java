package dev.sluice.internal.memory;

import dev.sluice.error.DriverException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.call.Calls;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Allocates device memory, and keeps a bounded amount of what was freed for the next request of
 * that size. A board keeps none, as each buffer must find its own bank. Thread-safe; the monitor
 * guards the counts, and is not held while the driver allocates.
 */
public final class Pool {
  private static final int MOST_BUFFERS = 64;

  private final Context context;
  private final long mostBytes;
  private final Deque<Memory> spare = new ArrayDeque<>();
  private long spareBytes;
  private long usedBytes;

  public Pool(Context context) {
    this.context = context;
    mostBytes =
        context.device().isBoard()
            ? -1
            : Math.min(context.device().globalMemoryBytes() / 8, 2L << 30);
  }

  /** Returns memory with any content. */
  public Memory take(long bytes) {
    Memory kept = takeSpare(bytes);
    return kept != null ? kept : make(bytes, () -> context.memories().plain(bytes));
  }

  private synchronized @Nullable Memory takeSpare(long bytes) {
    for (Iterator<Memory> candidates = spare.iterator(); candidates.hasNext(); ) {
      Memory memory = candidates.next();
      if (memory.bytes() == bytes) {
        candidates.remove();
        spareBytes -= bytes;
        usedBytes += bytes;
        return memory;
      }
    }
    return null;
  }

  /** Returns new memory of any kind, for which it empties the pool if it must. */
  public Memory make(long bytes, Supplier<Memory> maker) {
    if (bytes > context.device().maxBufferBytes()) {
      throw new UsageException(
          "cannot allocate "
              + bytes
              + " bytes: the largest buffer on "
              + context.device().name()
              + " has "
              + context.device().maxBufferBytes()
              + " bytes");
    }
    try {
      Memory memory = context.whileOpen(maker);
      use(memory.bytes());
      return memory;
    } catch (DriverException e) {
      if (!Calls.isOutOfMemory(e)) {
        throw e;
      }
      if (empty()) {
        return make(bytes, maker);
      }
      throw new DriverException(
          "out of device memory: "
              + bytes
              + " bytes are wanted, and "
              + usedBytes()
              + " of "
              + context.device().globalMemoryBytes()
              + " are in use ("
              + e.getMessage()
              + ")",
          e.code());
    }
  }

  public synchronized long usedBytes() {
    return usedBytes;
  }

  public synchronized long spareBytes() {
    return spareBytes;
  }

  private synchronized void use(long bytes) {
    usedBytes += bytes;
  }

  /** Takes back memory that no command uses any more. */
  public void give(Memory memory) {
    keep(memory).forEach(Memory::close);
  }

  /**
   * Returns what there is no room for, and what a view that the application has kept could change.
   */
  private synchronized List<Memory> keep(Memory memory) {
    usedBytes -= memory.bytes();
    if (memory.kind() != Memory.Kind.PLAIN || memory.isLent() || memory.bytes() > mostBytes) {
      return List.of(memory);
    }
    spare.push(memory);
    spareBytes += memory.bytes();
    return dropAbove(mostBytes, MOST_BUFFERS);
  }

  private synchronized List<Memory> dropAbove(long bytes, int buffers) {
    List<Memory> dropped = new ArrayList<>(0);
    while (spareBytes > bytes || spare.size() > buffers) {
      dropped.add(spare.getLast());
      spareBytes -= spare.removeLast().bytes();
    }
    return dropped;
  }

  /** Releases all spare memory, and returns whether there was any. */
  public boolean empty() {
    List<Memory> all = dropAbove(0, 0);
    all.forEach(Memory::close);
    return !all.isEmpty();
  }
}
