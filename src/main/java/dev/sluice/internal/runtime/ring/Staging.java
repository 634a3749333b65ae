package dev.sluice.internal.runtime.ring;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.call.HostMemory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * Host memory through which one queue moves the packets of streams, so that a write needs no wait.
 * It hands out one part after the other, and waits for the queue when it must start over.
 */
final class Staging {
  private static final int FIRST_BYTES = 64 << 10;
  private static final int MOST_BYTES = 2 << 20;

  private @Nullable HostMemory memory;
  private ByteBuffer bytes = ByteBuffer.allocate(0);
  private int used;

  /** Returns memory that no command of the queue still uses. */
  ByteBuffer next(int length, CommandQueue queue) {
    if (length > bytes.capacity() - used) {
      queue.finish();
      used = 0;
      long wanted = Math.max(length, Math.min(MOST_BYTES, Math.max(FIRST_BYTES, 4L * length)));
      if (wanted > bytes.capacity()) {
        release();
        memory = new HostMemory(wanted);
        bytes = memory.bytes();
      }
    }
    used += length;
    return bytes.slice(used - length, length).order(ByteOrder.nativeOrder());
  }

  /** Frees the memory, which the queue must have stopped using. */
  void release() {
    bytes = ByteBuffer.allocate(0);
    used = 0;
    if (memory != null) {
      memory.close();
    }
  }
}
