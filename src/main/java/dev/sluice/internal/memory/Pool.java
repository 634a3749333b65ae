package dev.sluice.internal.memory;

import dev.sluice.error.DriverException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.Calls;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Memory;
import java.util.ArrayDeque;
import java.util.Deque;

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
    mostBytes = Math.min(context.device().globalMemory() / 8, 2L << 30);
  }

  /** Returns memory with any content. */
  public synchronized Memory take(long bytes) {
    if (bytes > context.device().maxAllocation()) {
      throw new UsageException(
          "cannot allocate "
              + bytes
              + " bytes: the largest buffer on "
              + context.device().name()
              + " has "
              + context.device().maxAllocation()
              + " bytes");
    }
    Memory memory =
        spare.stream().filter(candidate -> candidate.bytes() == bytes).findFirst().orElse(null);
    if (memory != null) {
      spare.remove(memory);
      spareBytes -= bytes;
    } else {
      memory = allocate(bytes);
    }
    usedBytes += bytes;
    return memory;
  }

  private Memory allocate(long bytes) {
    try {
      return context.allocate(bytes);
    } catch (DriverException e) {
      if (!Calls.isOutOfMemory(e)) {
        throw e;
      }
      if (empty()) {
        return allocate(bytes);
      }
      throw new DriverException(
          "out of device memory: "
              + bytes
              + " bytes are wanted, and "
              + usedBytes
              + " of "
              + context.device().globalMemory()
              + " are in use ("
              + e.getMessage()
              + ")",
          e.code());
    }
  }

  /** Takes back memory that no command uses any more. */
  public synchronized void give(Memory memory) {
    usedBytes -= memory.bytes();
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

  public synchronized long usedBytes() {
    return usedBytes;
  }
}
