package dev.sluice.internal.memory;

import dev.sluice.internal.driver.CommandQueue;

/** Planes of rows of bytes in a buffer. The region reaches from the first byte to the last. */
public record Rows(
    Region region, long rowBytes, long rows, long planes, long rowPitch, long planePitch) {
  /** Returns the rows that start so many bytes into a region. */
  public static Rows in(Region buffer, long offset, long[] shape, long rowPitch, long planePitch) {
    boolean empty = shape[0] == 0 || shape[1] == 0 || shape[2] == 0;
    return new Rows(
        empty
            ? buffer.part(0, 0)
            : buffer.part(
                offset, (shape[2] - 1) * planePitch + (shape[1] - 1) * rowPitch + shape[0]),
        shape[0],
        shape[1],
        shape[2],
        rowPitch,
        shape[2] == 1 ? shape[1] * rowPitch : planePitch);
  }

  /** Returns the bytes in the rows, without the gaps. */
  public long bytes() {
    return rowBytes * rows * planes;
  }

  /** Returns rows of this shape that fill a region. */
  public Rows packedIn(Region other) {
    return new Rows(other, rowBytes, rows, planes, rowBytes, rowBytes * rows);
  }

  Rows movedTo(Region other) {
    return new Rows(other, rowBytes, rows, planes, rowPitch, planePitch);
  }

  CommandQueue.Rows forDriver() {
    return new CommandQueue.Rows(region.memory(), region.offset(), rowPitch, planePitch);
  }
}
