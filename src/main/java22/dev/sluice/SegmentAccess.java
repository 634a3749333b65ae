package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.memory.Transfers;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.type.ElementType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * What a buffer does with memory segments, which hold the device's layout in the machine's byte
 * order.
 */
abstract class SegmentAccess<A> {
  abstract ElementType<A> type();

  abstract Region region();

  abstract Transfers transfers();

  abstract Region range(long from, HostData data);

  abstract DeviceBuffer<A> write(Region target, HostData data);

  /** Fills a whole segment with the elements from a position on. */
  public void read(long from, MemorySegment target) {
    if (target.isReadOnly()) {
      throw new UsageException("cannot read into a read-only segment");
    }
    HostData data = SegmentData.of(type(), target);
    transfers().read(range(from, data), data);
  }

  /** Writes a whole segment from a position on, and returns this buffer. */
  public DeviceBuffer<A> write(long from, MemorySegment values) {
    HostData data = SegmentData.of(type(), values);
    return write(range(from, data), data);
  }

  /**
   * Does what {@link DeviceBuffer#mapForReading} does, at any size. Any thread may use the segment
   * until the function returns, and none after that.
   */
  public <R> R mapSegmentForReading(Function<MemorySegment, R> reader) {
    return map(false, segment -> reader.apply(segment.asReadOnly()));
  }

  /**
   * Does what {@link DeviceBuffer#mapForWriting} does, with a segment as {@link
   * #mapSegmentForReading} gives it.
   */
  public void mapSegmentForWriting(Consumer<MemorySegment> writer) {
    map(
        true,
        segment -> {
          writer.accept(segment);
          return segment;
        });
  }

  private <R> R map(boolean writes, Function<MemorySegment, R> work) {
    Region region = region();
    return transfers()
        .mappings()
        .mapAddress(
            region,
            writes,
            address -> {
              Arena arena = Arena.ofShared();
              try {
                return work.apply(
                    MemorySegment.ofAddress(address).reinterpret(region.bytes(), arena, null));
              } finally {
                revoke(arena);
              }
            });
  }

  /**
   * The memory must stay while a native call or a channel on another thread still has the segment.
   */
  private static void revoke(Arena arena) {
    while (true) {
      try {
        arena.close();
        return;
      } catch (IllegalStateException inUse) {
        LockSupport.parkNanos(1_000_000);
      }
    }
  }
}
