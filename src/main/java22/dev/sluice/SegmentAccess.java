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
 * The methods of a buffer that use memory segments. A segment holds the elements in the device's
 * layout and the machine's byte order.
 */
abstract class SegmentAccess<A> {
  abstract ElementType<A> type();

  abstract Region region();

  abstract Transfers transfers();

  abstract Region range(long from, HostData data);

  abstract DeviceBuffer<A> write(Region target, HostData data);

  /** Fills a whole segment with the elements that start at {@code from}. */
  public void read(long from, MemorySegment target) {
    if (target.isReadOnly()) {
      throw new UsageException("cannot read into a read-only segment");
    }
    HostData data = SegmentData.of(type(), target);
    transfers().read(range(from, data), data);
  }

  /** Writes a whole segment, starting at element {@code from}, and returns this buffer. */
  public DeviceBuffer<A> write(long from, MemorySegment values) {
    HostData data = SegmentData.of(type(), values);
    return write(range(from, data), data);
  }

  /**
   * Like {@link DeviceBuffer#mapForReading}, but for a buffer of any size. Any thread may use the
   * segment until the function returns.
   */
  public <R> R mapSegmentForReading(Function<MemorySegment, R> reader) {
    return map(false, segment -> reader.apply(segment.asReadOnly()));
  }

  /**
   * Like {@link DeviceBuffer#mapForWriting}, but for a buffer of any size. Any thread may use the
   * segment until the function returns.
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
