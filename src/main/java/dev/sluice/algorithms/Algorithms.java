package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.UINT;

import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.Sluice;
import dev.sluice.error.UsageException;
import dev.sluice.type.DeviceInfo;
import dev.sluice.type.ElementType;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Parallel algorithms on the buffers of one {@link Sluice}. Keep this object, because it builds a
 * kernel the first time that you use a type or an expression. Thread-safe.
 *
 * <p>Each algorithm is ordered with other commands as usual. A method that returns an event does
 * not wait for the device. The output buffer may be the input buffer, or overlap it. Maps,
 * reductions, scans and histograms take inputs of any size, and the others take fewer than 2^32
 * elements.
 */
public final class Algorithms implements AutoCloseable {
  private final Kernels kernels;
  private final Repeats repeats;

  Algorithms(Sluice cl, boolean wide) {
    kernels = new Kernels(cl, wide);
    repeats = new Repeats(kernels);
  }

  /** Returns the algorithms for a device. */
  public static Algorithms on(Sluice cl) {
    return new Algorithms(cl, cl.device().kind() == DeviceInfo.Kind.GPU);
  }

  /** Returns these algorithms as commands, for sequences and loops. */
  public AlgorithmCommands commands() {
    return AlgorithmCommands.lasting(kernels);
  }

  private <R> R run(Function<Job, R> work) {
    try (Job job = new Job(kernels)) {
      return work.apply(job);
    }
  }

  /** Launches a command once, and frees its spare buffers when that has ended. */
  private Event launch(Function<AlgorithmCommands, Command> make) {
    return run(job -> make.apply(AlgorithmCommands.in(job, Job::once)).launch());
  }

  private Event launchOften(List<Object> call, Function<AlgorithmCommands, Command> make) {
    return repeats.launch(call, make).orElseGet(() -> launch(make));
  }

  /** Sets each element of the target to an expression's value at its index. */
  public Event map(Expression expression, DeviceBuffer<?> target) {
    return launch(does -> does.map(expression, target));
  }

  /**
   * Combines all elements, waits, and returns the result in an array of one element. An empty
   * buffer gives the operator's identity. The order of operations depends only on the device and
   * the number of elements, so a floating-point sum is the same in every run.
   */
  public <A> A reduce(DeviceBuffer<A> source, Operator operator) {
    return reduce(Expression.of(source), operator, source.type());
  }

  /** Combines all elements into a buffer of one element, without waiting. */
  public <A> Event reduce(DeviceBuffer<A> source, Operator operator, DeviceBuffer<A> target) {
    return reduce(Expression.of(source), operator, alike(source, target));
  }

  /**
   * Combines the values of an expression in one pass, computing in the given type. It waits, and
   * returns the result in an array of one element.
   */
  public <A> A reduce(Expression values, Operator operator, ElementType<A> type) {
    try (DeviceBuffer<A> result = kernels.cl.blankBuffer(type, 1)) {
      reduce(values, operator, result);
      return result.read();
    }
  }

  /**
   * Combines the values of an expression into a buffer of one element, without waiting. It computes
   * in the type of that buffer.
   */
  public Event reduce(Expression values, Operator operator, DeviceBuffer<?> target) {
    return launchOften(
        List.of(values, operator, target), does -> does.reduce(values, operator, target));
  }

  /** Between signed and unsigned twins, the source's type counts. */
  private static <A> DeviceBuffer<A> alike(DeviceBuffer<A> source, DeviceBuffer<A> target) {
    if (source.type().bytes() != target.type().bytes()
        || source.type().width() != target.type().width()) {
      throw new UsageException(
          "the source is "
              + source
              + ", but the target is "
              + target
              + "; to convert, give Expression.of(source)");
    }
    return target.as(source.type());
  }

  /**
   * Sets each element of the target to the combination of the source's elements up to and including
   * that index.
   */
  public <A> Event inclusiveScan(
      DeviceBuffer<A> source, Operator operator, DeviceBuffer<A> target) {
    Job.requireSize("the target", target, source.size());
    return inclusiveScan(Expression.of(source), operator, alike(source, target));
  }

  /** Makes an inclusive scan of the values of an expression, computing in the target's type. */
  public Event inclusiveScan(Expression values, Operator operator, DeviceBuffer<?> target) {
    return launch(does -> does.inclusiveScan(values, operator, target));
  }

  /**
   * Sets each element of the target to the combination of the source's elements before that index.
   */
  public <A> Event exclusiveScan(
      DeviceBuffer<A> source, Operator operator, DeviceBuffer<A> target) {
    Job.requireSize("the target", target, source.size());
    return exclusiveScan(Expression.of(source), operator, alike(source, target));
  }

  /** Makes an exclusive scan of the values of an expression, computing in the target's type. */
  public Event exclusiveScan(Expression values, Operator operator, DeviceBuffer<?> target) {
    return launch(does -> does.exclusiveScan(values, operator, target));
  }

  /**
   * Returns a new buffer with the elements that meet a condition, such as {@code x > 0}, in which
   * {@code x} is the element.
   */
  public <A> DeviceBuffer<A> compact(DeviceBuffer<A> source, String condition) {
    return compact(source, Expression.of(condition).with("x", source));
  }

  /**
   * Returns a new buffer with the elements at whose index a condition holds, in order. It waits for
   * the device, to learn their number. You must close the buffer.
   */
  public <A> DeviceBuffer<A> compact(DeviceBuffer<A> source, Expression condition) {
    return run(job -> Selection.compact(job, source, condition).toBuffer(source.type()));
  }

  /**
   * Returns a new buffer with the values of an expression, such as {@code i}, at the indexes where
   * a condition holds. The expression is evaluated only at those indexes.
   */
  public <A> DeviceBuffer<A> compact(Expression values, Expression condition, ElementType<A> type) {
    return run(job -> Selection.compact(job, values, condition, type).toBuffer(type));
  }

  /**
   * Returns a new buffer with one number from each run of adjacent equal numbers. Sort first to
   * remove all duplicates. All NaNs count as equal, and -0.0 differs from 0.0. It waits for the
   * device, to learn the size of the result. You must close the buffer.
   */
  public <A> DeviceBuffer<A> unique(DeviceBuffer<A> keys) {
    return run(job -> Selection.unique(job, keys).toBuffer(keys.type()));
  }

  /**
   * Combines the values that belong to each run of adjacent equal keys, as {@link #unique} finds
   * them. It waits for the device, to learn the number of runs. You must close the result.
   */
  public <K, V> Groups<K, V> reduceByKey(
      DeviceBuffer<K> keys, DeviceBuffer<V> values, Operator operator) {
    Job.requireSize("the buffer of values", values, keys.size());
    return reduceByKey(keys, Expression.of(values), operator, values.type());
  }

  /**
   * Combines the values of an expression for each run of adjacent equal keys, computing in the
   * given type.
   */
  public <K, V> Groups<K, V> reduceByKey(
      DeviceBuffer<K> keys, Expression values, Operator operator, ElementType<V> type) {
    return run(
        job ->
            Selection.reduceByKey(job, keys, values, operator, type).toGroups(keys.type(), type));
  }

  /**
   * Counts how often each bin occurs. At each index, the expression {@code bin} is rounded down to
   * give a position in {@code counts}. NaN and positions outside that buffer are ignored. The
   * buffer's old content is overwritten.
   */
  public Event histogram(Expression bin, DeviceBuffer<?> counts) {
    return launch(does -> does.histogram(bin, counts));
  }

  /**
   * Makes a histogram in which each index adds its weight instead of 1. On a GPU, the last bits of
   * floating-point sums vary between runs.
   */
  public Event histogram(Expression bin, Expression weight, DeviceBuffer<?> sums) {
    return launch(does -> does.histogram(bin, weight, sums));
  }

  /**
   * Waits, and returns the {@code k} largest numbers with their indexes, or all numbers if there
   * are fewer. Among equal numbers, the one with the lower index comes first.
   */
  public <A> Ranking<A> topK(DeviceBuffer<A> source, int k) {
    if (k < 0) {
      throw new UsageException("cannot take the top " + k + " of " + source);
    }
    try (DeviceBuffer<A> values =
            kernels.cl.blankBuffer(source.type(), Math.min(k, source.size()));
        DeviceBuffer<int[]> indexes = kernels.cl.blankBuffer(UINT, values.size())) {
      topK(Expression.of(source), SortOrder.DESCENDING, values, indexes);
      return new Ranking<>(values.read(), indexes.read());
    }
  }

  /**
   * Fills {@code values} with the first values of a stable sort, and {@code indexes} with their
   * indexes. The size of these two buffers is k. It computes in the type of {@code values}, and
   * does not wait.
   */
  public Event topK(
      Expression scores, SortOrder order, DeviceBuffer<?> values, DeviceBuffer<int[]> indexes) {
    return launch(does -> does.topK(scores, order, values, indexes));
  }

  /**
   * Waits, and returns the first index of the smallest number. NaN is ignored unless all numbers
   * are NaN.
   */
  public long argMin(DeviceBuffer<?> source) {
    return argMin(Expression.of(source), source.type());
  }

  /**
   * Waits, and returns the first index at which an expression is smallest, computing in the given
   * type.
   */
  public long argMin(Expression scores, ElementType<?> type) {
    return firstIndex(scores, type, SortOrder.ASCENDING);
  }

  /**
   * Waits, and returns the first index of the largest number. NaN is ignored unless all numbers are
   * NaN.
   */
  public long argMax(DeviceBuffer<?> source) {
    return argMax(Expression.of(source), source.type());
  }

  /**
   * Waits, and returns the first index at which an expression is largest, computing in the given
   * type.
   */
  public long argMax(Expression scores, ElementType<?> type) {
    return firstIndex(scores, type, SortOrder.DESCENDING);
  }

  private long firstIndex(Expression scores, ElementType<?> type, SortOrder order) {
    if (Expression.count(scores) == 0) {
      throw new UsageException("there are no elements, so none is the smallest or the largest");
    }
    try (DeviceBuffer<?> value = kernels.cl.blankBuffer(type, 1);
        DeviceBuffer<int[]> index = kernels.cl.blankBuffer(UINT, 1)) {
      topK(scores, order, value, index);
      return Integer.toUnsignedLong(index.read()[0]);
    }
  }

  /**
   * Sorts numbers in place, in ascending order. It needs a temporary buffer of the same size.
   * Unsigned types are compared as unsigned, -0.0 comes before 0.0, and NaN comes last.
   */
  public Event sort(DeviceBuffer<?> keys) {
    return sort(keys, SortOrder.ASCENDING);
  }

  /** Sorts numbers in place, in the given order. */
  public Event sort(DeviceBuffer<?> keys, SortOrder order) {
    return launch(does -> does.sort(keys, order));
  }

  /**
   * Sorts keys like {@link #sort(DeviceBuffer)}, and rearranges the values in the same way. The
   * values may have any type. Equal keys keep their order.
   */
  public Event sortByKey(DeviceBuffer<?> keys, DeviceBuffer<?> values) {
    return sortByKey(keys, values, SortOrder.ASCENDING);
  }

  /** Sorts keys and their values in the given order. Equal keys keep their order. */
  public Event sortByKey(DeviceBuffer<?> keys, DeviceBuffer<?> values, SortOrder order) {

    return launch(does -> does.sortByKey(keys, values, order));
  }

  /**
   * Returns a new buffer with the indexes that would sort the keys stably, without waiting. The
   * keys are not changed. You must close the buffer.
   */
  public DeviceBuffer<int[]> argsort(DeviceBuffer<?> keys, SortOrder order) {
    return filled(keys.size(), indexes -> launch(does -> does.argsort(keys, order, indexes)));
  }

  private DeviceBuffer<int[]> filled(long size, Consumer<DeviceBuffer<int[]>> fill) {
    Job.requireCountable(size);
    return run(
        job -> {
          DeviceBuffer<int[]> indexes = job.spare(UINT, size);
          fill.accept(indexes);
          return job.result(indexes);
        });
  }

  /**
   * Frees the programs and temporary buffers of these algorithms when their launches have ended.
   * Closing the {@link Sluice} does that too.
   */
  @Override
  public void close() {
    kernels.close();
    repeats.clear();
  }
}
