package dev.sluice.internal.memory;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Elements on the Java side of a transfer. Threads may copy disjoint windows at once. */
public interface HostData {
  /** Returns the size on the device. */
  long bytes();

  /** Returns the size of which offsets and windows are multiples. */
  int grain();

  /**
   * Fills a window, whose position is 0 and stays so, with the device's form of the data from an
   * offset on.
   */
  void encode(long offset, ByteBuffer window);

  /** Takes the data from an offset on out of a window. */
  void decode(long offset, ByteBuffer window);

  /** Returns data of at most 2 GiB in the device's form. */
  default ByteBuffer encoded() {
    ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(bytes())).order(ByteOrder.nativeOrder());
    encode(0, bytes);
    return bytes;
  }
}
