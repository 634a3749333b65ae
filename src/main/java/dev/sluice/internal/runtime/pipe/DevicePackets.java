package dev.sluice.internal.runtime.pipe;

import dev.sluice.internal.memory.Scratch;
import java.nio.ByteBuffer;

/** The packets of an OpenCL 2.0 pipe, native or not, for work whose turn on the pipe it is. */
interface DevicePackets {
  long count(Scratch scratch);

  /** Appends the packets, or fills them with the first ones and takes those. */
  ByteBuffer move(Scratch scratch, ByteBuffer packets, boolean inward);

  /** Drops them all, whatever a failed kernel has left. */
  void clear(Scratch scratch);

  /** Puts these packets in the place of those that it holds. */
  default void replace(Scratch scratch, ByteBuffer packets) {
    clear(scratch);
    if (packets.hasRemaining()) {
      move(scratch, packets, true);
    }
  }
}
