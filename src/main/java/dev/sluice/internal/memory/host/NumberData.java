package dev.sluice.internal.memory.host;

import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Numbers in a Java array or an NIO buffer, between its position and its limit. */
public final class NumberData implements HostData {
  private final ElementType<?> type;
  private final Buffer values;

  private NumberData(ElementType<?> type, Buffer values) {
    this.type = type;
    this.values = values;
    if (values.remaining() % type.width() != 0) {
      throw new UsageException(
          values.remaining()
              + " numbers make no whole number of "
              + type
              + ", which has "
              + type.width()
              + " each");
    }
  }

  static HostData of(ElementType<?> type, Object array, int from, int entries) {
    Buffer all =
        array instanceof byte[] bytes
            ? ByteBuffer.wrap(bytes)
            : array instanceof short[] shorts
                ? ShortBuffer.wrap(shorts)
                : array instanceof int[] ints
                    ? IntBuffer.wrap(ints)
                    : array instanceof long[] longs
                        ? LongBuffer.wrap(longs)
                        : array instanceof float[] floats
                            ? FloatBuffer.wrap(floats)
                            : DoubleBuffer.wrap((double[]) array);
    return new NumberData(type, all.slice(from, entries));
  }

  /**
   * A byte buffer holds the device's layout, in its own byte order. Any other buffer is like an
   * array.
   */
  public static HostData of(ElementType<?> type, Buffer buffer) {
    if (buffer instanceof ByteBuffer raw) {
      if (raw.remaining() % type.bytes() != 0) {
        throw new UsageException(
            raw.remaining()
                + " bytes make no whole number of "
                + type
                + ", which has "
                + type.bytes()
                + " each");
      }
      if (!type.fields().isEmpty() && raw.order() != ByteOrder.nativeOrder()) {
        throw new UsageException(
            "the bytes of "
                + type
                + " must be in the machine's order; call order(ByteOrder.nativeOrder())");
      }
      ElementType<?> word =
          switch (type.fields().isEmpty() ? type.component().bytes() : 1) {
            case 1 -> ElementType.CHAR;
            case 2 -> ElementType.SHORT;
            case 4 -> ElementType.INT;
            default -> ElementType.LONG;
          };
      return new NumberData(word, view(word, raw.slice().order(raw.order())));
    }
    String wanted = type.arrayType().getComponentType().getName();
    if (!type.fields().isEmpty()
        || !buffer.getClass().getSimpleName().toLowerCase(Locale.ROOT).contains(wanted)) {
      throw new UsageException(
          type
              + " needs an NIO buffer of "
              + (type.fields().isEmpty() ? wanted + " or of " : "")
              + "bytes, but got "
              + buffer);
    }
    return new NumberData(type, buffer.slice());
  }

  @Override
  public boolean isConfined(Executor others) {
    return bytes() > 0
        && Confinement.holds(
            values,
            () ->
                CompletableFuture.runAsync(() -> encode(0, ByteBuffer.allocate(grain())), others)
                    .handle((done, refusal) -> refusal != null)
                    .join());
  }

  @Override
  public boolean isOnHeap() {
    return values.hasArray();
  }

  @Override
  public long bytes() {
    return (long) values.remaining() / type.width() * type.bytes();
  }

  @Override
  public int grain() {
    return type.bytes();
  }

  @Override
  public void encode(long offset, ByteBuffer window) {
    copy(offset, window, true);
  }

  @Override
  public void decode(long offset, ByteBuffer window) {
    copy(offset, window, false);
  }

  private void copy(long offset, ByteBuffer window, boolean toDevice) {
    Buffer device = view(type, window.duplicate().order(ByteOrder.nativeOrder()));
    int first = (int) (offset / type.bytes() * type.width());
    boolean padded = type.width() == 3;
    int run = padded ? 3 : device.capacity();
    for (int at = 0; at < device.capacity(); at += padded ? 4 : run, first += run) {
      if (toDevice) {
        move(values, first, device, at, run);
      } else {
        move(device, at, values, first, run);
      }
    }
  }

  private static Buffer view(ElementType<?> type, ByteBuffer bytes) {
    Class<?> array = type.arrayType();
    return switch (type.component().bytes()) {
      case 1 -> bytes;
      case 2 -> bytes.asShortBuffer();
      case 4 -> array == int[].class ? bytes.asIntBuffer() : bytes.asFloatBuffer();
      default -> array == long[].class ? bytes.asLongBuffer() : bytes.asDoubleBuffer();
    };
  }

  private static void move(Buffer from, int source, Buffer to, int target, int count) {
    if (from instanceof FloatBuffer floats && to instanceof ShortBuffer halves) {
      for (int i = 0; i < count; i++) {
        halves.put(target + i, Half.fromFloat(floats.get(source + i)));
      }
    } else if (from instanceof ShortBuffer halves && to instanceof FloatBuffer floats) {
      for (int i = 0; i < count; i++) {
        floats.put(target + i, Half.toFloat(halves.get(source + i)));
      }
    } else if (to instanceof ByteBuffer bytes) {
      bytes.put(target, (ByteBuffer) from, source, count);
    } else if (to instanceof ShortBuffer shorts) {
      shorts.put(target, (ShortBuffer) from, source, count);
    } else if (to instanceof IntBuffer ints) {
      ints.put(target, (IntBuffer) from, source, count);
    } else if (to instanceof LongBuffer longs) {
      longs.put(target, (LongBuffer) from, source, count);
    } else if (to instanceof FloatBuffer floats) {
      floats.put(target, (FloatBuffer) from, source, count);
    } else {
      ((DoubleBuffer) to).put(target, (DoubleBuffer) from, source, count);
    }
  }
}
