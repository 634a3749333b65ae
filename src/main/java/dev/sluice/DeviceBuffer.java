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
 * An array in the device's memory. Sizes and positions count elements; {@link ElementType} explains
 * how Java arrays hold vectors. Thread-safe.
 *
 * <p>A read waits only for the commands that write the elements it reads. You may reuse your array
 * as soon as a write returns. An interrupt does not stop a write. If a write times out, reading its
 * range throws until you write that range again.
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

  /** Returns a view of the same bytes as another type. Closing either has the same effect. */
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
   * Returns a view of {@code count} elements, starting at {@code from}. Commands on slices that do
   * not overlap may run at the same time. A kernel accepts a slice at any offset, unless the kernel
   * comes from a binary without its source; see {@link #fitsKernels}.
   */
  public DeviceBuffer<A> slice(long from, long count) {
    return view(range(from, count), type, true);
  }

  /**
   * Returns whether every kernel accepts this buffer, even one whose source Sluice does not have.
   * That is true if the buffer is not pinned and starts at a multiple of the device's alignment,
   * which is usually 128 to 512 bytes.
   */
  public boolean fitsKernels() {
    return rules.unfitForKernels(region).isEmpty();
  }

  /** Returns whether the two buffers or slices share at least one byte. */
  public boolean overlaps(DeviceBuffer<?> other) {
    return region.access(Access.Mode.READ).overlaps(other.region.access(Access.Mode.READ));
  }

  /** Returns a view of the buffer as rows. The rows must cover the buffer exactly. */
  public Box<A> box(long width, long height) {
    return box(width, height, 1);
  }

  /** Returns a view of the buffer as planes of rows. The planes must cover the buffer exactly. */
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
   * Returns the address at which kernels see an element of an {@linkplain Sluice#svmBuffer SVM
   * buffer}. The index may equal the size. The address is valid until the buffer is closed.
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

  /** Returns {@code count} elements, starting at {@code from}, in a new array. */
  public A read(long from, int count) {
    return slice(from, count).read();
  }

  /** Reads all elements into an array of exactly that size, and returns the array. */
  public A read(A target) {
    transfers.read(region, whole(target));
    return target;
  }

  /**
   * Reads {@code count} elements, starting at {@code from}, into an array. {@code targetIndex} is
   * an index into the Java array, so it counts components and not vectors.
   */
  public void read(long from, A target, int targetIndex, int count) {
    transfers.read(range(from, count), part(target, targetIndex, count));
  }

  /**
   * Fills the rest of an NIO buffer with the elements that start at {@code from}, and advances its
   * position to its limit. A byte buffer receives the device's layout, in its own byte order.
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
   * Starts to read all elements, after the commands that write them, and returns at once. The
   * timeout does not apply to the future.
   */
  public CompletableFuture<A> readAsync() {
    A target = HostData.newArray(type, size());
    return transfers.readLater(region, whole(target)).thenApply(done -> target);
  }

  /**
   * Returns one field of every struct in a new array. Only that field is transferred.
   *
   * @param path the field's name, or a path with dots such as {@code body.mass}
   * @param fieldType the field's type; for an array field, the type of its elements
   */
  public <B> B readField(String path, ElementType<B> fieldType) {
    return gather(Fields.column(this, path, fieldType), fieldType);
  }

  /**
   * Sets one field of every struct, and returns this buffer. The array has the same layout as the
   * result of {@link #readField}.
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
   * Calls a function with the buffer's bytes on this thread, and returns its result. It first waits
   * for the commands that write the buffer, and later writers wait until the function returns.
   *
   * <p>The bytes have the device's layout and byte order. They are the memory itself if the host
   * can reach it, and otherwise a copy. Do not use them after the function returns. If the buffer
   * has 2 GiB or more, map a slice of it.
   */
  public <R> R mapForReading(Function<ByteBuffer, R> reader) {
    return transfers.mappings().map(region, false, reader);
  }

  /**
   * Like {@link #mapForReading}, but waits for all commands that use the buffer, and lets the
   * function change the bytes. Its changes are kept even if it throws.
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

  /** Overwrites all elements with an array of exactly the same size, and returns this buffer. */
  public DeviceBuffer<A> write(A values) {
    return write(region, whole(values));
  }

  /** Writes a whole array, starting at element {@code from}, and returns this buffer. */
  public DeviceBuffer<A> write(long from, A values) {
    HostData data = HostData.of(type, values);
    return write(range(from, data), data);
  }

  /**
   * Writes {@code count} elements of an array, starting at element {@code from}, and returns this
   * buffer. {@code valuesIndex} is an index into the Java array, so it counts components and not
   * vectors.
   */
  public DeviceBuffer<A> write(long from, A values, int valuesIndex, int count) {
    return write(range(from, count), part(values, valuesIndex, count));
  }

  /**
   * Writes the rest of an NIO buffer, starting at element {@code from}, and advances its position
   * to its limit. A byte buffer must hold the device's layout, in its own byte order.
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

  /** Overwrites all elements with the equally long rows of a 2-D array, and returns this buffer. */
  public DeviceBuffer<A> writeRows(A[] rows) {
    return write(region, whole(new RowData(type, rows)));
  }

  /** Reads all elements into the equally long rows of a 2-D array, and returns the array. */
  public A[] readRows(A[] rows) {
    transfers.read(region, whole(new RowData(type, rows)));
    return rows;
  }

  /** Returns all elements in a new 2-D array, with {@code width} elements in each row. */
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
   * Returns at once, and frees the buffer and its slices when the commands that use them have
   * ended. Closing a slice does nothing.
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
