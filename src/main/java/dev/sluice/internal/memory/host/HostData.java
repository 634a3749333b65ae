package dev.sluice.internal.memory.host;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.Executor;

/** Elements on the Java side of a transfer. Threads may copy disjoint windows at once. */
public interface HostData {
  /** Takes so many entries of an array of the type's own class. */
  static HostData of(ElementType<?> type, Object array, int from, int entries) {
    if (!type.arrayType().isInstance(array)) {
      throw new UsageException(
          type
              + " needs a "
              + type.arrayType().getSimpleName()
              + ", but got a "
              + array.getClass().getSimpleName());
    }
    return array instanceof Object[] records
        ? new RecordData(type, records, from, entries)
        : NumberData.of(type, array, from, entries);
  }

  static HostData of(ElementType<?> type, Object array) {
    return of(type, array, 0, Array.getLength(requireNonNull(array, "the array is null")));
  }

  /** Takes so many elements of an array, from one of its indexes on. */
  static HostData part(ElementType<?> type, Object array, int index, int count) {
    requireNonNull(array, "the array is null");
    long entries = (long) count * type.width();
    if (index < 0 || entries > Array.getLength(array) - index) {
      throw new UsageException(
          entries
              + " entries from "
              + index
              + " on lie outside an array of "
              + Array.getLength(array));
    }
    return of(type, array, index, (int) entries);
  }

  static <A> A newArray(ElementType<A> type, long elements) {
    long entries = elements * type.width();
    if (entries > Integer.MAX_VALUE - 8) {
      throw new UsageException(
          elements + " " + type + " do not fit one Java array; read them in ranges");
    }
    return type.arrayType()
        .cast(Array.newInstance(type.arrayType().getComponentType(), (int) entries));
  }

  /** Throws if a part cannot be encoded, so that a write fails before it has changed anything. */
  default void validate() {}

  /** Returns whether its memory is that of an arena which none of these threads can use. */
  default boolean isConfined(Executor others) {
    return false;
  }

  /** Returns whether it lies in a Java array, which any thread may use. */
  default boolean isOnHeap() {
    return true;
  }

  /** Returns the size on the device. */
  long bytes();

  /** Returns the size of which offsets and windows are multiples. */
  int grain();

  /**
   * Fills a window, whose position is 0 and stays so, with the device's form of the data from an
   * offset on.
   */
  void encode(long offset, ByteBuffer window);

  /** Takes the data from an offset on out of a window. */
  void decode(long offset, ByteBuffer window);

  /** Returns data of at most 2 GiB in the device's form. */
  default ByteBuffer encoded() {
    validate();
    ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(bytes())).order(ByteOrder.nativeOrder());
    encode(0, bytes);
    return bytes;
  }
}
