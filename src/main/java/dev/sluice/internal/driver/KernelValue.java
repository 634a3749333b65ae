package dev.sluice.internal.driver;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What a driver takes as a kernel argument. */
public sealed interface KernelValue
    permits Memory, DeviceSampler, KernelValue.Bytes, KernelValue.Local, KernelValue.Null {
  /** A value that is passed as a copy, in the device's layout. Nobody changes the array. */
  final class Bytes implements KernelValue {
    private final byte[] bytes;

    public Bytes(byte[] bytes) {
      this.bytes = bytes;
    }

    public byte[] array() {
      return bytes;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Bytes that && Arrays.equals(bytes, that.bytes);
    }

    @Override
    public int hashCode() {
      return Arrays.hashCode(bytes);
    }
  }

  /** Local memory for each work-group. */
  record Local(long bytes) implements KernelValue {}

  /** The null pointer. */
  enum Null implements KernelValue {
    POINTER
  }

  static KernelValue ofInt(int value) {
    return new Bytes(ByteBuffer.allocate(4).order(ByteOrder.nativeOrder()).putInt(value).array());
  }

  static KernelValue ofLong(long value) {
    return new Bytes(ByteBuffer.allocate(8).order(ByteOrder.nativeOrder()).putLong(value).array());
  }
}
