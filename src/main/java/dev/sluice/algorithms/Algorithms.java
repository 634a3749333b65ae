package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.UCHAR;
import static dev.sluice.type.ElementType.UINT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Sluice;
import dev.sluice.error.UsageException;
import dev.sluice.type.DeviceInfo;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Parallel algorithms on the buffers of one {@link Sluice}. Each takes its turn among the other
 * commands, and builds its kernels at its first use with a type, so keep this object. Those that
 * return an event do not wait for the device. A target may be the source, or overlap it. A slice
 * that does not {@linkplain DeviceBuffer#fitsKernels fit kernels} costs a copy. Thread-safe.
 */
public final class Algorithms implements AutoCloseable {
  private static final long MOST_COUNTED = 0xFFFFFFFFL;
  private static final int RANGE_MULTIPLE = 256;

  private final Kernels kernels;

  Algorithms(Sluice cl, boolean wide) {
    kernels = new Kernels(cl, wide);
  }

  /** Returns the algorithms for a device. */
  public static Algorithms on(Sluice cl) {
    return new Algorithms(cl, cl.device().kind() == DeviceInfo.Kind.GPU);
  }

  /** Sets each element of the target to an expression's value at its index. */
  public Event map(Expression expression, DeviceBuffer<?> target) {
    KernelCall map =
        Kernels.naming(
                expression::describe, () -> kernels.program(expression.source(target.type())))
            .kernel("map");
    return launch(
        operands ->
            overAll(
                map.args(expression.arguments(operands.target(target), operands)), target.size()));
  }

  private Event launch(Function<Operands, Event> work) {
    try (Operands operands = new Operands(kernels.cl)) {
      return operands.after(work.apply(operands));
    }
  }

  private <A> Event launch(
      DeviceBuffer<A> source,
      DeviceBuffer<A> target,
      BiFunction<DeviceBuffer<A>, DeviceBuffer<A>, Event> work) {
    return launch(
        operands -> {
          DeviceBuffer<A> out = operands.target(target);
          return work.apply(operands.source(source), out);
        });
  }

  /** A round range lets the driver choose large groups. */
  private static Event overAll(KernelCall call, long count) {
    return call.over((count + RANGE_MULTIPLE - 1) / RANGE_MULTIPLE * RANGE_MULTIPLE).launch();
  }

  /**
   * Waits, and returns an array of one element: all combined, or the identity if there are none.
   * They are grouped in a way that depends only on the device and their number, so floating-point
   * sums repeat.
   */
  public <A> A reduce(DeviceBuffer<A> source, Operator operator) {
    try (DeviceBuffer<A> result = kernels.cl.buffer(source.type(), 1)) {
      reduce(source, operator, result);
      return result.read();
    }
  }

  /** Reduces into a buffer of one element, and returns at once. */
  public <A> Event reduce(DeviceBuffer<A> source, Operator operator, DeviceBuffer<A> target) {
    requireSize("the target", target, 1);
    return launch(source, target, new Scans(kernels, source.type(), operator)::reduce);
  }

  /**
   * Sets each element of the target to the combination of the source's elements up to that index,
   * and with it.
   */
  public <A> Event inclusiveScan(
      DeviceBuffer<A> source, Operator operator, DeviceBuffer<A> target) {
    return scan(source, operator, target, true);
  }

  /**
   * Sets each element of the target to the combination of the source's elements before that index.
   */
  public <A> Event exclusiveScan(
      DeviceBuffer<A> source, Operator operator, DeviceBuffer<A> target) {
    return scan(source, operator, target, false);
  }

  private <A> Event scan(
      DeviceBuffer<A> source, Operator operator, DeviceBuffer<A> target, boolean inclusive) {
    requireSize("the target", target, source.size());
    Scans scans = new Scans(kernels, source.type(), operator);
    return launch(source, target, (in, out) -> scans.scan(in, out, inclusive));
  }

  /** Compacts by a condition in which {@code x} is the element, such as {@code x > 0}. */
  public <A> DeviceBuffer<A> compact(DeviceBuffer<A> source, String condition) {
    return compact(source, Expression.of(condition).with("x", source));
  }

  /**
   * Returns a new buffer of the elements at whose index a condition holds, in their order. It waits
   * for their number. The caller closes the buffer. The source has fewer than 2^32 elements.
   */
  public <A> DeviceBuffer<A> compact(DeviceBuffer<A> source, Expression condition) {
    requireCountable(source);
    try (DeviceBuffer<int[]> ends = kernels.cl.buffer(UINT, source.size())) {
      map(condition.asFlag(), ends);
      inclusiveScan(ends, Operator.SUM, ends);
      KernelCall compact =
          kernels.program(Kernels.opaque(source.type()), "compact.cl").kernel("compact");
      DeviceBuffer<A> kept =
          kernels.cl.buffer(
              source.type(),
              ends.size() == 0 ? 0 : Integer.toUnsignedLong(ends.read(ends.size() - 1, 1)[0]));
      launch(
          source,
          kept,
          (in, out) ->
              overAll(compact.args(in.as(UCHAR), in.size(), ends, out.as(UCHAR)), in.size()));
      return kept;
    }
  }

  /**
   * Sorts fewer than 2^32 numbers in place, the smallest first, with a spare buffer of their size.
   * Unsigned types sort as unsigned; -0.0 comes before 0.0, and NaN last.
   */
  public Event sort(DeviceBuffer<?> keys) {
    requireCountable(keys);
    RadixSort sort = new RadixSort(kernels, keys.type(), null);
    return launch(operands -> sort.sort(operands.target(keys), null));
  }

  /**
   * Sorts keys as {@link #sort} does, and moves a value of any type with each. Equal keys keep
   * their order.
   */
  public Event sortByKey(DeviceBuffer<?> keys, DeviceBuffer<?> values) {
    requireCountable(keys);
    requireSize("the buffer of values", values, keys.size());
    RadixSort sort = new RadixSort(kernels, keys.type(), values.type());
    return launch(operands -> sort.sort(operands.target(keys), operands.target(values)));
  }

  private static void requireSize(String what, DeviceBuffer<?> buffer, long size) {
    if (buffer.size() != size) {
      throw new UsageException(what + " needs " + size + " element(s), but is " + buffer);
    }
  }

  private static void requireCountable(DeviceBuffer<?> buffer) {
    if (buffer.size() > MOST_COUNTED) {
      throw new UsageException(
          "a sort or a compaction takes fewer than 2^32 elements, but this is " + buffer);
    }
  }

  /** Frees its programs once their commands have ended. Closing the {@link Sluice} does so too. */
  @Override
  public void close() {
    kernels.close();
  }
}
