package dev.sluice.internal.driver.call;

import dev.sluice.error.DriverException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicLong;
import org.jocl.CL;

/**
 * Memory outside the Java heap, aligned for DMA, that is freed at a known time and not by the
 * garbage collector.
 */
public final class HostMemory implements AutoCloseable {
  /** Intel's boards copy by DMA only from addresses that are multiples of this. */
  private static final int ALIGNMENT = 64;

  private final AtomicLong address;
  private final ByteBuffer bytes;
  private final long aligned;
  private final long size;

  public HostMemory(long size) {
    long start = com.sun.jna.Native.malloc(size + ALIGNMENT);
    if (start == 0) {
      throw new DriverException(
          "the host has no " + size + " bytes left", CL.CL_OUT_OF_HOST_MEMORY);
    }
    address = new AtomicLong(start);
    aligned = start + (-start & (ALIGNMENT - 1));
    this.size = size;
    bytes = window(0, (int) Math.min(size, Integer.MAX_VALUE));
  }

  public long address() {
    return aligned;
  }

  public ByteBuffer window(long offset, int length) {
    return new com.sun.jna.Pointer(aligned).getByteBuffer(offset, length);
  }

  /** Returns a view of bytes that the caller knows to be allocated. */
  public static ByteBuffer at(long address, int length) {
    return new com.sun.jna.Pointer(address).getByteBuffer(0, length);
  }

  public void clear() {
    new com.sun.jna.Pointer(aligned).clear(size);
  }

  public static long addressOf(ByteBuffer direct) {
    return com.sun.jna.Pointer.nativeValue(com.sun.jna.Native.getDirectBufferPointer(direct));
  }

  /** Returns a new view, in the machine's byte order. It must not outlive this object. */
  public ByteBuffer bytes() {
    return bytes.duplicate().order(ByteOrder.nativeOrder());
  }

  @Override
  public void close() {
    long start = address.getAndSet(0);
    if (start != 0) {
      com.sun.jna.Native.free(start);
    }
  }
}
