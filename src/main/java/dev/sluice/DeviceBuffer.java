package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.memory.Copies;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.memory.Rows;
import dev.sluice.internal.memory.Transfers;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.internal.memory.host.NumberData;
import dev.sluice.internal.memory.host.RowData;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.argument.Argument;
import dev.sluice.internal.runtime.argument.BufferRules;
import dev.sluice.type.ElementType;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Elements in the device's memory. Sizes and positions count elements; see {@link ElementType} for
 * how arrays hold vectors. Thread-safe.
 *
 * <p>A read waits for the commands that write what it reads, and for no others. A write has taken
 * its copy when it returns, and an interrupt does not stop it. If the timeout passes during one,
 * its range counts as failed until it is written again.
 *
 * <p>On JDK 22 and later, a buffer also has {@code read(long, MemorySegment)}, {@code write(long,
 * MemorySegment)}, {@code mapSegmentForReading} and {@code mapSegmentForWriting}.
 *
 * @param <A> the Java array type that holds the elements
 */
public final class DeviceBuffer<A> extends SegmentAccess<A> implements AutoCloseable {
  private final Transfers transfers;
  private final Copies copies;
  private final BufferRules rules;
  private final Region region;
  private final ElementType<A> type;

  private final boolean isSlice;

  DeviceBuffer(
      Transfers transfers,
      Copies copies,
      BufferRules rules,
      Region region,
      ElementType<A> type,
      boolean isSlice) {
    this.transfers = transfers;
    this.copies = copies;
    this.rules = rules;
    this.isSlice = isSlice;
    this.region = region;
    this.type = type;
  }

  @Override
  Region region() {
    return region;
  }

  @Override
  Transfers transfers() {
    return transfers;
  }

  /** Refuses it if it is closed. */
  void requireOpen(String what) {
    rules.requireOwn(region, what);
  }

  /** Starts a copy into a region of another {@code Sluice}. */
  Task sendTo(Transfers receiver, Region target) {
    return receiver.receive(transfers, region, target);
  }

  private <B> DeviceBuffer<B> view(Region part, ElementType<B> other, boolean slice) {
    return new DeviceBuffer<>(transfers, copies, rules, part, other, slice);
  }

  /** Returns the type of the elements. */
  @Override
  public ElementType<A> type() {
    return type;
  }

  /** Returns the number of elements. */
  public long size() {
    return region.bytes() / type.bytes();
  }

  /** Returns the same bytes as another type. Closing the result does what closing this does. */
  public <B> DeviceBuffer<B> as(ElementType<B> other) {
    if (region.bytes() % other.bytes() != 0 || region.offset() % other.bytes() != 0) {
      throw new UsageException(
          this
              + " has "
              + region.bytes()
              + " bytes from byte "
              + region.offset()
              + " on, which make no whole "
              + other
              + " of "
              + other.bytes()
              + " bytes");
    }
    return view(region, other, isSlice);
  }

  /**
   * Returns a view of a range. Commands on disjoint slices may overlap. A kernel takes a slice at
   * any offset, unless it comes from a binary without its source; see {@link #fitsKernels}.
   */
  public DeviceBuffer<A> slice(long from, long count) {
    return view(range(from, count), type, true);
  }

  /**
   * Returns whether every kernel can take it, also one whose source Sluice lacks: it is not pinned,
   * and starts at the device's alignment, usually 128 to 512 bytes.
   */
  public boolean fitsKernels() {
    return rules.unfitForKernels(region).isEmpty();
  }

  /** Returns whether the two have a byte in common. */
  public boolean overlaps(DeviceBuffer<?> other) {
    return region.access(Access.Mode.READ).overlaps(other.region.access(Access.Mode.READ));
  }

  /** Returns a view of all elements as rows of this width, which must fill the buffer exactly. */
  public Box<A> box(long width, long height) {
    return box(width, height, 1);
  }

  /** Returns a view of all elements as planes of rows, which must fill the buffer exactly. */
  public Box<A> box(long width, long height, long depth) {
    if (width < 0
        || height < 0
        || depth < 0
        || (double) width * height * depth != (double) size()) {
      throw new UsageException(
          this
              + " makes no box of "
              + width
              + "x"
              + height
              + "x"
              + depth
              + "; the sizes must multiply to its own");
    }
    return new Box<>(
        this, 0, new long[] {width, height, depth}, new long[] {1, width, width * height});
  }

  /**
   * Returns the address that kernels see for an element of an {@linkplain Sluice#svmBuffer SVM
   * buffer}, or for its end. It is valid until the buffer is closed.
   */
  public long address(long index) {
    if (region.memory().kind() != Memory.Kind.SHARED) {
      throw new UsageException(this + " has no lasting address; make it with svmBuffer");
    }
    region.allocation().resource().requireOpen();
    return region.memory().sharedAddress() + range(index, 0).offset();
  }

  private Region range(long from, long count) {
    if (from < 0 || count < 0 || from > size() - count) {
      throw new UsageException(count + " elements from " + from + " on lie outside " + this);
    }
    return region.part(from * type.bytes(), count * type.bytes());
  }

  @Override
  Region range(long from, HostData data) {
    return range(from, data.bytes() / type.bytes());
  }

  /** Returns all elements in a new array. */
  public A read() {
    return read(HostData.newArray(type, size()));
  }

  /** Returns a range in a new array. */
  public A read(long from, int count) {
    return slice(from, count).read();
  }

  /** Reads all elements into an array of exactly that size, and returns the array. */
  public A read(A target) {
    transfers.read(region, whole(target));
    return target;
  }

  /**
   * Reads so many elements into an array, from one of its indexes on. The index counts the array's
   * entries, and not vectors.
   */
  public void read(long from, A target, int targetIndex, int count) {
    transfers.read(range(from, count), part(target, targetIndex, count));
  }

  /**
   * Fills what remains of an NIO buffer with the elements from a position on, and moves its
   * position to its limit. A byte buffer gets the device's layout, in its own byte order.
   */
  public void read(long from, Buffer target) {
    if (target.isReadOnly()) {
      throw new UsageException("cannot read into a read-only NIO buffer");
    }
    HostData data = NumberData.of(type, target);
    transfers.read(range(from, data), data);
    target.position(target.limit());
  }

  /**
   * Starts a read of all elements in its turn, and returns at once. The timeout does not bound the
   * future.
   */
  public CompletableFuture<A> readAsync() {
    A target = HostData.newArray(type, size());
    return transfers.readLater(region, whole(target)).thenApply(done -> target);
  }

  /**
   * Returns one field of every struct in a new array, and moves only that field from the device.
   *
   * @param path a field's name, or names with dots such as {@code body.mass}
   * @param fieldType the field's type, or for an array that of its elements
   */
  public <B> B readField(String path, ElementType<B> fieldType) {
    return gather(Fields.column(this, path, fieldType), fieldType);
  }

  /**
   * Sets one field of every struct from an array as {@link #readField} gives it, and returns this
   * buffer.
   */
  public <B> DeviceBuffer<A> writeField(String path, ElementType<B> fieldType, B values) {
    scatter(Fields.column(this, path, fieldType), fieldType, values);
    return this;
  }

  <B> B gather(Rows rows, ElementType<B> wanted) {
    return copies.through(
        rows.bytes(),
        spare -> {
          copies.copy(rows, rows.packedIn(spare));
          return view(spare, wanted, true).read();
        });
  }

  <B> void scatter(Rows rows, ElementType<B> given, B values) {
    HostData data = HostData.of(given, values);
    if (data.bytes() != rows.bytes()) {
      throw new UsageException(
          "the array holds "
              + data.bytes() / given.bytes()
              + " "
              + given
              + ", but "
              + rows.bytes() / given.bytes()
              + " are wanted");
    }
    copies.through(
        rows.bytes(),
        spare -> {
          transfers.write(spare, data);
          return copies.copy(rows.packedIn(spare), rows);
        });
  }

  /**
   * Waits for what writes the buffer, lends its bytes to a function on this thread, and returns the
   * result. The bytes have the device's layout and byte order, and mean nothing after the call.
   * They are the memory itself where the host can reach that, and else a copy. Later commands that
   * write the buffer wait until the function returns. Map a slice of a buffer of 2 GiB or more.
   */
  public <R> R mapForReading(Function<ByteBuffer, R> reader) {
    return transfers.mappings().map(region, false, reader);
  }

  /**
   * Lends the bytes as {@link #mapForReading} does, after all commands that use them. What the
   * function changes stays, even if it throws.
   */
  public void mapForWriting(Consumer<ByteBuffer> writer) {
    transfers
        .mappings()
        .map(
            region,
            true,
            bytes -> {
              writer.accept(bytes);
              return bytes;
            });
  }

  /** Replaces all elements by those of an array of exactly that size, and returns this buffer. */
  public DeviceBuffer<A> write(A values) {
    return write(region, whole(values));
  }

  /** Writes a whole array from a position on, and returns this buffer. */
  public DeviceBuffer<A> write(long from, A values) {
    HostData data = HostData.of(type, values);
    return write(range(from, data), data);
  }

  /**
   * Writes so many elements of an array, from one of its indexes on, and returns this buffer. The
   * index counts the array's entries, and not vectors.
   */
  public DeviceBuffer<A> write(long from, A values, int valuesIndex, int count) {
    return write(range(from, count), part(values, valuesIndex, count));
  }

  /**
   * Writes what remains of an NIO buffer from a position on, and moves its position to its limit. A
   * byte buffer holds the device's layout, in its own byte order.
   */
  public DeviceBuffer<A> write(long from, Buffer values) {
    HostData data = NumberData.of(type, values);
    write(range(from, data), data);
    values.position(values.limit());
    return this;
  }

  @Override
  DeviceBuffer<A> write(Region target, HostData data) {
    transfers.write(target, data);
    return this;
  }

  /**
   * Replaces all elements by the equally long rows of a 2-D array, row after row, and returns this
   * buffer.
   */
  public DeviceBuffer<A> writeRows(A[] rows) {
    return write(region, whole(new RowData(type, rows)));
  }

  /** Reads all elements into the equally long rows of a 2-D array, and returns the array. */
  public A[] readRows(A[] rows) {
    transfers.read(region, whole(new RowData(type, rows)));
    return rows;
  }

  /** Returns all elements in a new 2-D array, whose rows have so many elements each. */
  public A[] readRows(int width) {
    if (width < 1 || size() % width != 0 || size() / width > Integer.MAX_VALUE - 8) {
      throw new UsageException(this + " makes no array of rows with " + width + " elements each");
    }
    @SuppressWarnings("unchecked") // It is made with the class of A.
    A[] rows = (A[]) Array.newInstance(type.arrayType(), (int) (size() / width));
    Arrays.setAll(rows, row -> HostData.newArray(type, width));
    return readRows(rows);
  }

  private HostData whole(A array) {
    return whole(HostData.of(type, array));
  }

  private HostData whole(HostData data) {
    if (data.bytes() != region.bytes()) {
      throw new UsageException(
          "the array holds "
              + data.bytes() / type.bytes()
              + " elements, but this is "
              + this
              + "; give a position for a part");
    }
    return data;
  }

  private HostData part(A array, int index, int count) {
    return HostData.part(type, array, index, count);
  }

  /**
   * Frees the memory, with all its slices, once the commands that use it have ended. Returns at
   * once. Closing a slice does nothing.
   */
  @Override
  public void close() {
    if (!isSlice) {
      region.allocation().close();
    }
  }

  /** Returns whether the other is a view of the same bytes as the same type. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DeviceBuffer<?> that && region.equals(that.region) && type == that.type;
  }

  /** Returns a hash that agrees with {@link #equals}. */
  @Override
  public int hashCode() {
    return Objects.hash(region, type);
  }

  /** Returns a description such as "a buffer of 4 float". */
  @Override
  public String toString() {
    return new Argument.Buffer(region, type).toString();
  }
}
