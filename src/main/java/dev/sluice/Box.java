package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.memory.Rows;
import java.util.Arrays;

/**
 * A rectangular region of a buffer, in two or three dimensions; see {@link DeviceBuffer#box}. A box
 * is a view, so you need not close it. A Java array holds its elements row by row, without gaps.
 * Immutable.
 *
 * @param <A> the Java array type that holds the elements
 */
public final class Box<A> {
  private final DeviceBuffer<A> buffer;
  private final long start;
  private final long[] sizes;

  /** The elements from one to the next in each dimension. */
  private final long[] steps;

  Box(DeviceBuffer<A> buffer, long start, long[] sizes, long[] steps) {
    this.buffer = buffer;
    this.start = start;
    this.sizes = sizes;
    this.steps = steps;
  }

  /** Returns the number of elements in a row. */
  public long width() {
    return sizes[0];
  }

  /** Returns the number of rows in a plane. */
  public long height() {
    return sizes[1];
  }

  /** Returns the number of planes, which is 1 for a rectangle. */
  public long depth() {
    return sizes[2];
  }

  /** Returns the part that starts at {@code (x, y)} and has the given size, in every plane. */
  public Box<A> part(long x, long y, long width, long height) {
    return part(x, y, 0, width, height, sizes[2]);
  }

  /** Returns the part that starts at {@code (x, y, z)} and has the given size. */
  public Box<A> part(long x, long y, long z, long width, long height, long depth) {
    long[] corner = {x, y, z};
    long[] wanted = {width, height, depth};
    long first = start;
    for (int d = 0; d < 3; d++) {
      if (corner[d] < 0 || wanted[d] < 0 || corner[d] > sizes[d] - wanted[d]) {
        throw new UsageException(
            wanted[d]
                + " elements from "
                + "xyz".charAt(d)
                + " = "
                + corner[d]
                + " on lie outside "
                + this);
      }
      first += corner[d] * steps[d];
    }
    return new Box<>(buffer, first, wanted, steps);
  }

  /**
   * Returns the elements in a new array. It first waits for the commands that write anywhere
   * between the box's first and last element.
   */
  public A read() {
    return buffer.gather(rows(), buffer.type());
  }

  /** Overwrites the elements with an array of exactly the same size, and returns this box. */
  public Box<A> write(A values) {
    buffer.scatter(rows(), buffer.type(), values);
    return this;
  }

  DeviceBuffer<A> buffer() {
    return buffer;
  }

  boolean hasShapeOf(Box<?> other) {
    return Arrays.equals(sizes, other.sizes)
        && buffer.type().bytes() == other.buffer.type().bytes();
  }

  Rows rows() {
    long bytes = buffer.type().bytes();
    return Rows.in(
        buffer.region(),
        start * bytes,
        new long[] {sizes[0] * bytes, sizes[1], sizes[2]},
        steps[1] * bytes,
        steps[2] * bytes);
  }

  /** Returns a description such as "a box of 4x3x1 float". */
  @Override
  public String toString() {
    return "a box of " + sizes[0] + "x" + sizes[1] + "x" + sizes[2] + " " + buffer.type();
  }
}
