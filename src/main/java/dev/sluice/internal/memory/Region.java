package dev.sluice.internal.memory;

import dev.sluice.internal.driver.KernelValue;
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

  /** Returns whether a kernel gets a sub-buffer for it. */
  public boolean isPart() {
    return bytes != memory().bytes()
        && bytes > 0
        && memory().hasParts()
        && memory().canStartPartAt(offset);
  }

  /** Returns whether the two differ, and have a byte in common. */
  public boolean isOtherViewOf(Region other) {
    return allocation == other.allocation
        && !equals(other)
        && access(Access.Mode.READ).overlaps(other.access(Access.Mode.READ));
  }

  /** Returns whether it would be a sub-buffer, if the device could start one there. */
  public boolean isUnaligned() {
    return bytes > 0 && memory().hasParts() && !memory().canStartPartAt(offset);
  }

  /** Returns whether a kernel gets a copy of it, as on a board. */
  public boolean isCopiedForKernels() {
    return offset > 0 && bytes > 0 && !memory().hasParts();
  }

  /** Returns the use that is made through {@link #asArgument}. */
  public Access argumentAccess(Access.Mode mode) {
    return isPart()
        ? new Access(allocation.resource(), offset, offset + bytes, mode, true)
        : access(mode);
  }

  /**
   * Returns a buffer that starts where this region does, unless that is {@linkplain #isUnaligned
   * unaligned} or {@linkplain #isCopiedForKernels copied}.
   */
  public Memory asArgument() {
    return isPart() ? allocation.part(offset, bytes) : memory();
  }

  /** Returns what a kernel gets for it. */
  public KernelValue asKernelValue(boolean written) {
    return isCopiedForKernels()
        ? new KernelValue.Slice(memory(), offset, bytes, written)
        : asArgument();
  }

  /** Returns the way through the whole buffer. */
  Route direct(Access.Mode mode) {
    return new Route(this, memory(), offset, access(mode));
  }

  /** Returns a way that need not wait for the kernels on other slices, where there is one. */
  Route route(Access.Mode mode) {
    return isPart() && allocation.order().hasPartsInUse(allocation.resource())
        ? new Route(this, asArgument(), 0, argumentAccess(mode))
        : direct(mode);
  }
}
