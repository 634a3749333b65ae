package dev.sluice.internal.memory;

import dev.sluice.error.DriverException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.Calls;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Memory;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.function.Supplier;

/**
 * Allocates device memory, and keeps a bounded amount of what was freed for the next request of
 * that size. Thread-safe.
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
    mostBytes = Math.min(context.device().globalMemoryBytes() / 8, 2L << 30);
  }

  /** Returns memory with any content. */
  public synchronized Memory take(long bytes) {
    for (Iterator<Memory> candidates = spare.iterator(); candidates.hasNext(); ) {
      Memory memory = candidates.next();
      if (memory.bytes() == bytes) {
        candidates.remove();
        spareBytes -= bytes;
        usedBytes += bytes;
        return memory;
      }
    }
    return make(bytes, () -> context.memories().plain(bytes));
  }

  /** Returns new memory of any kind, for which it empties the pool if it must. */
  public synchronized Memory make(long bytes, Supplier<Memory> maker) {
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
      Memory memory = maker.get();
      usedBytes += memory.bytes();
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
              + usedBytes
              + " of "
              + context.device().globalMemoryBytes()
              + " are in use ("
              + e.getMessage()
              + ")",
          e.code());
    }
  }

  /** Takes back memory that no command uses any more. */
  public synchronized void give(Memory memory) {
    usedBytes -= memory.bytes();
    if (memory.kind() != Memory.Kind.PLAIN) {
      memory.close();
      return;
    }
    spare.push(memory);
    spareBytes += memory.bytes();
    while (spareBytes > mostBytes || spare.size() > MOST_BUFFERS) {
      Memory dropped = memory.bytes() > mostBytes ? spare.pop() : spare.removeLast();
      spareBytes -= dropped.bytes();
      dropped.close();
    }
  }

  /** Releases all spare memory, and returns whether there was any. */
  public synchronized boolean empty() {
    boolean any = !spare.isEmpty();
    spare.forEach(Memory::close);
    spare.clear();
    spareBytes = 0;
    return any;
  }
}
