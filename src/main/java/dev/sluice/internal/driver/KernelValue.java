package dev.sluice.internal.driver;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What a driver takes as a kernel argument. */
public sealed interface KernelValue
    permits Memory,
        DeviceSampler,
        KernelValue.Bytes,
        KernelValue.Local,
        KernelValue.Slice,
        KernelValue.Null {
  /** A value that is passed as a copy, in the device's layout. Nobody changes the array. */
  final class Bytes implements KernelValue {
    private static final VarHandle INT =
        MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.nativeOrder());
    private static final VarHandle LONG =
        MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());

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

  /**
   * A range of memory that {@linkplain Memory#hasParts has no parts}. The kernel gets a copy, which
   * is copied back if it is written.
   */
  record Slice(Memory memory, long offset, long bytes, boolean written) implements KernelValue {}

  /** The null pointer. */
  enum Null implements KernelValue {
    POINTER
  }

  static KernelValue ofInt(int value) {
    byte[] bytes = new byte[4];
    Bytes.INT.set(bytes, 0, value);
    return new Bytes(bytes);
  }

  static KernelValue ofLong(long value) {
    byte[] bytes = new byte[8];
    Bytes.LONG.set(bytes, 0, value);
    return new Bytes(bytes);
  }
}
