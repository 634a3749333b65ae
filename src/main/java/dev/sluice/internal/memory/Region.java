package dev.sluice.internal.memory;

import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.order.Access;
import java.nio.ByteBuffer;

/** A range of an allocation, in bytes. */
public record Region(Allocation allocation, long offset, long bytes) {
  public Region part(long from, long length) {
    return new Region(allocation, offset + from, length);
  }

  public Access access(Access.Mode mode) {
    return new Access(
        allocation.resource(), offset, offset + bytes, bytes == 0 ? Access.Mode.HOLD : mode);
  }

  /** Returns the memory of the whole allocation. */
  public Memory memory() {
    return allocation.memory();
  }

  /** Returns a new view of a region of pinned memory. */
  ByteBuffer pinned() {
    return memory().pinned(offset, bytes);
  }

  /** Returns a buffer that starts where this region does, which must be aligned for the device. */
  public Memory asArgument() {
    return bytes == memory().bytes() || bytes == 0 ? memory() : allocation.part(offset, bytes);
  }
}
