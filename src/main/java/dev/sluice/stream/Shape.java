package dev.sluice.stream;

import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.util.function.IntUnaryOperator;

/**
 * The sizes of a stream's chunks.
 *
 * @param size the own elements of a chunk, or 0 to follow from the budget
 * @param budget the bytes on each device, or 0 for the default
 */
record Shape<A, B>(
    ElementType<A> in,
    ElementType<B> out,
    int size,
    int before,
    int after,
    IntUnaryOperator outputs,
    long budget) {
  /** One chunk each is uploaded, computed and downloaded, and one takes up the slack. */
  private static final int SLOTS = 4;

  private static final long USUAL_BUDGET = 512L << 20;

  /** Returns this shape with a size and a budget, of which at least one chunk fits. */
  Shape<A, B> settled(long deviceMemory) {
    long room =
        budget > 0
            ? budget
            : size > 0 ? deviceMemory / 2 : Math.min(USUAL_BUDGET, deviceMemory / 4);
    int count = size > 0 ? size : 1 << 26;
    while (size == 0 && count > 1 && (SLOTS * bytes(count) > room || !fitsNio(count))) {
      count /= 2;
    }
    if (bytes(count) > room || !fitsNio(count)) {
      throw new UsageException(
          "a chunk of "
              + count
              + " elements needs "
              + bytes(count)
              + " bytes with its overlap and its output, but "
              + (fitsNio(count)
                  ? "the budget is " + room
                  : "each of the two must have less than 2 GiB"));
    }
    return new Shape<>(in, out, count, before, after, outputs, room);
  }

  long inputs(int count) {
    return (long) before + count + after;
  }

  int outputs(int count) {
    int elements = outputs.applyAsInt(count);
    if (elements < 0) {
      throw new UsageException(
          "the output of a chunk of " + count + " elements cannot have " + elements);
    }
    return elements;
  }

  /** A size that is only tried may overflow the user's arithmetic. */
  long bytes(int count) {
    return inputs(count) * in.bytes()
        + Integer.toUnsignedLong(outputs.applyAsInt(count)) * out.bytes();
  }

  private boolean fitsNio(int count) {
    return Math.max(inputs(count) * in.bytes(), bytes(count) - inputs(count) * in.bytes())
        <= Integer.MAX_VALUE - 8;
  }

  int slots() {
    return (int) Math.min(SLOTS, budget / bytes(size));
  }
}
