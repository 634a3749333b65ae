package dev.sluice.internal.runtime.ring;

import dev.sluice.internal.compiler.ir.DeviceModel;

/**
 * Bounds the memory of parallel stages by the device's size alone. A CPU's rings should stay in its
 * caches. A GPU needs long batches, as a batch takes as long as its longest chunk.
 */
public record Budget(long ringBytes, long allRingBytes, long scratchBytes) {
  private static final long LENT_BYTES = 128 << 20;

  static Budget of(DeviceModel device) {
    long all = device.scratchBytes();
    long ring = device.runsOnHost() ? (4L << 20) * device.units() : 1L << 31;
    return new Budget(Long.highestOneBit(Math.min(ring, all / 4)), all, all);
  }

  /** Returns the capacity that a ring may grow to now, as one of so many like it. */
  public long widest(Ring ring, int alike, Processor home) {
    long bytes =
        Math.min(Math.min(ringBytes, allRingBytes / 2 / alike), allRingBytes - home.arena.used());
    return ring.exact
        ? 0
        : Long.highestOneBit(
            Math.max(1, Math.min(Math.min(1 << 30, ring.limit), bytes / ring.elementBytes)));
  }

  /** Returns the bounds for a ring that is lent its elements, and so takes no cache. */
  public Budget lent() {
    return new Budget(Math.max(ringBytes, LENT_BYTES), allRingBytes, scratchBytes);
  }

  /** Enlarges a growable ring towards a capacity. Returns whether it could. */
  public boolean widen(Ring ring, long wanted, int alike, Processor home) {
    long capacity = Math.min(Long.highestOneBit(2 * wanted - 1), widest(ring, alike, home));
    boolean grows = capacity > ring.capacity();
    if (grows) {
      ring.resize(capacity);
    }
    return grows;
  }
}
