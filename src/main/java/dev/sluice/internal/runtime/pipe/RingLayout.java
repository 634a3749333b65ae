package dev.sluice.internal.runtime.pipe;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Memory;
import java.nio.ByteBuffer;

/** Where the elements of a ring lie in a buffer. The number of slots is a power of two. */
public record RingLayout(long base, long slots, long elementBytes) {
  public long address(long position) {
    return base + (position & (slots - 1)) * elementBytes;
  }

  /** Returns how many elements lie in one piece from a position on. */
  public long run(long position) {
    return slots - (position & (slots - 1));
  }

  /**
   * Copies what remains of a host buffer into the ring or out of it, from a position on. The
   * buffer's position stays.
   */
  public void transfer(
      CommandQueue queue, Memory memory, long position, ByteBuffer elements, boolean inward) {
    for (int done = 0; done < elements.remaining(); ) {
      long at = position + done / elementBytes;
      int bytes = (int) Math.min(elements.remaining() - done, run(at) * elementBytes);
      ByteBuffer part = elements.slice(elements.position() + done, bytes);
      if (inward) {
        queue.store(memory, address(at), part);
      } else {
        part.put(queue.fetch(memory, address(at), bytes));
      }
      done += bytes;
    }
  }
}
