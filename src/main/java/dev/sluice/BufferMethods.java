package dev.sluice;

import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.memory.Allocator;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.internal.memory.host.RowData;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.runtime.Engine;
import dev.sluice.type.DeviceInfo;
import dev.sluice.type.ElementType;
import dev.sluice.type.ImageFormat;
import java.awt.image.BufferedImage;
import java.util.List;
import java.util.function.Function;

/** The methods of {@link Sluice} that make buffers and images. */
abstract class BufferMethods {
  final Engine engine;
  final Order order;
  final Buffers buffers;
  final Scope.Nest scopes = new Scope.Nest();

  BufferMethods(Engine engine) {
    this.engine = engine;
    order = engine.order();
    buffers =
        new Buffers(engine.allocator(), engine.transfers(), engine.copies(), engine.bufferRules());
  }

  /** Allocates a buffer with the given number of elements, filled with zeros. */
  public <A> DeviceBuffer<A> buffer(ElementType<A> type, long elements) {
    return zeroed(allocator -> allocator.plain(type, elements), type);
  }

  /**
   * Allocates a buffer whose content is undefined. Use it to avoid the cost of zeroing a buffer
   * that a kernel will overwrite.
   */
  public <A> DeviceBuffer<A> blankBuffer(ElementType<A> type, long elements) {
    DeviceBuffer<A> buffer = scopes.adopt(buffers.blank(type, elements), DeviceBuffer::close);
    if (engine.settings().scrutiny().includes(Scrutiny.DEBUG)) {
      order.blanks().add(buffer.region().access(Access.Mode.WRITE));
    }
    return buffer;
  }

  /**
   * Allocates a buffer of zeros in one memory bank of an FPGA board. Banks are numbered from 0, and
   * devices without banks ignore the number. A buffer from any other method goes to the bank of the
   * kernel argument that first uses it.
   */
  public <A> DeviceBuffer<A> bufferInBank(ElementType<A> type, long elements, int bank) {
    return zeroed(allocator -> allocator.inBank(type, elements, bank), type);
  }

  /**
   * Allocates a buffer of zeros in pinned host memory, which the device can reach by DMA. Mapping
   * it copies nothing, and a {@link Sluice#copy} to or from another buffer is a single DMA
   * transfer. It must be smaller than 2 GiB, and cannot be a kernel's argument.
   */
  public <A> DeviceBuffer<A> pinnedBuffer(ElementType<A> type, long elements) {
    return zeroed(allocator -> allocator.pinned(type, elements), type);
  }

  /**
   * Allocates a buffer of zeros in shared virtual memory (SVM), where each element has a fixed
   * {@linkplain DeviceBuffer#address address}. A pointer could lead into any SVM buffer, so Sluice
   * treats a kernel that receives one as a writer of them all. Requires {@link DeviceInfo#hasSvm}.
   */
  public <A> DeviceBuffer<A> svmBuffer(ElementType<A> type, long elements) {
    return zeroed(allocator -> allocator.shared(type, elements), type);
  }

  private <A> DeviceBuffer<A> zeroed(Function<Allocator, Region> allocate, ElementType<A> type) {
    return scopes.adopt(buffers.zeroed(allocate, type), DeviceBuffer::close);
  }

  <A> DeviceBuffer<A> owned(Region region, ElementType<A> type) {
    return scopes.adopt(buffers.over(region, type), DeviceBuffer::close);
  }

  /**
   * Allocates a two-dimensional image, filled with zeros. Requires {@link DeviceInfo#hasImages}.
   */
  public <A> DeviceImage<A> image(ImageFormat<A> format, int width, int height) {
    return image(format, List.of((long) width, (long) height));
  }

  /**
   * Allocates a three-dimensional image, filled with zeros. Requires {@link DeviceInfo#hasImages}.
   */
  public <A> DeviceImage<A> image(ImageFormat<A> format, int width, int height, int depth) {
    return image(format, List.of((long) width, (long) height, (long) depth));
  }

  private <A> DeviceImage<A> image(ImageFormat<A> format, List<Long> sizes) {
    return scopes.adopt(buffers.image(format, sizes), DeviceImage::close);
  }

  /**
   * Uploads a picture as an image of {@link ImageFormat#RGBA8}. A greyscale picture keeps its
   * stored grey levels, although {@code getRGB} returns brighter values for it.
   */
  public DeviceImage<byte[]> image(BufferedImage picture) {
    return image(ImageFormat.RGBA8, picture.getWidth(), picture.getHeight())
        .write(BufferedImages.rgba(picture));
  }

  /** Allocates a buffer with a copy of an array. */
  public <A> DeviceBuffer<A> upload(ElementType<A> type, A values) {
    return holding(type, HostData.of(type, values));
  }

  /**
   * Allocates a buffer with a copy of a 2-D array, one row after another. All rows must have the
   * same length.
   */
  public <A> DeviceBuffer<A> uploadRows(ElementType<A> type, A[] rows) {
    return holding(type, new RowData(type, rows));
  }

  private <A> DeviceBuffer<A> holding(ElementType<A> type, HostData data) {
    DeviceBuffer<A> buffer =
        scopes.adopt(buffers.blank(type, data.bytes() / type.bytes()), DeviceBuffer::close);
    try {
      return buffer.write(buffer.region(), data);
    } catch (RuntimeException e) {
      buffer.close();
      throw e;
    }
  }

  /** Allocates a buffer of {@code char} with a copy of an array. */
  public DeviceBuffer<byte[]> upload(byte[] values) {
    return upload(ElementType.CHAR, values);
  }

  /** Allocates a buffer of {@code short} with a copy of an array. */
  public DeviceBuffer<short[]> upload(short[] values) {
    return upload(ElementType.SHORT, values);
  }

  /** Allocates a buffer of {@code int} with a copy of an array. */
  public DeviceBuffer<int[]> upload(int[] values) {
    return upload(ElementType.INT, values);
  }

  /** Allocates a buffer of {@code long} with a copy of an array. */
  public DeviceBuffer<long[]> upload(long[] values) {
    return upload(ElementType.LONG, values);
  }

  /** Allocates a buffer of {@code float} with a copy of an array. */
  public DeviceBuffer<float[]> upload(float[] values) {
    return upload(ElementType.FLOAT, values);
  }

  /** Allocates a buffer of {@code double} with a copy of an array. */
  public DeviceBuffer<double[]> upload(double[] values) {
    return upload(ElementType.DOUBLE, values);
  }

  /**
   * Allocates a buffer of structs with a copy of an array of records; see {@link ElementType#of}.
   */
  @SuppressWarnings("unchecked") // An array's class names its own elements.
  public <R extends Record> DeviceBuffer<R[]> upload(R[] values) {
    return upload(ElementType.of((Class<R>) values.getClass().getComponentType()), values);
  }
}
