package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.internal.memory.host.NativeData;
import dev.sluice.type.ElementType;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** Elements in a segment that any thread may use. */
record SegmentData(MemorySegment segment, int grain) implements HostData {
  static HostData of(ElementType<?> type, MemorySegment segment) {
    if (segment.byteSize() % type.bytes() != 0) {
      throw new UsageException(
          segment.byteSize()
              + " bytes make no whole number of "
              + type
              + ", which has "
              + type.bytes()
              + " each");
    }
    if (!segment.scope().isAlive()) {
      throw new UsageException("the segment's arena is closed");
    }
    if (!segment.isAccessibleBy(Thread.currentThread())) {
      throw new UsageException("the segment's arena is confined to another thread");
    }
    // Only this thread can close a confined arena, and it waits while the others copy.
    return segment.isNative() && isConfined(segment)
        ? new NativeData(segment.address(), segment.byteSize(), type.bytes())
        : new SegmentData(segment, type.bytes());
  }

  private static boolean isConfined(MemorySegment segment) {
    return !segment.isAccessibleBy(new Thread("never started"));
  }

  @Override
  public long bytes() {
    return segment.byteSize();
  }

  @Override
  public void encode(long offset, ByteBuffer window) {
    MemorySegment.copy(segment, offset, MemorySegment.ofBuffer(window), 0, window.limit());
  }

  @Override
  public void decode(long offset, ByteBuffer window) {
    MemorySegment.copy(MemorySegment.ofBuffer(window), 0, segment, offset, window.limit());
  }
}
