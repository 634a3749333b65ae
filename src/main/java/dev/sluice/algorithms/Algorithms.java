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
 * Parallel algorithms on the buffers of one {@link Sluice}. Each takes its turn among the other
 * commands, and builds its kernels at its first use with a type or an expression, so keep this
 * object. Those that return an event do not wait for the device. A target may be a source, or
 * overlap it. All but maps, reductions, scans and histograms take fewer than 2^32 elements. Many
 * threads may use one object at once.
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
   * Waits, and returns an array of one element: all combined, or the identity if there are none.
   * They are grouped in a way that depends only on the device and their number, so floating-point
   * sums repeat.
   */
  public <A> A reduce(DeviceBuffer<A> source, Operator operator) {
    return reduce(Expression.of(source), operator, source.type());
  }

  /** Reduces into a buffer of one element, and returns at once. */
  public <A> Event reduce(DeviceBuffer<A> source, Operator operator, DeviceBuffer<A> target) {
    return reduce(Expression.of(source), operator, alike(source, target));
  }

  /**
   * Reduces an expression's values in one pass, computing in a type. It waits, and returns an array
   * of one element.
   */
  public <A> A reduce(Expression values, Operator operator, ElementType<A> type) {
    try (DeviceBuffer<A> result = kernels.cl.blankBuffer(type, 1)) {
      reduce(values, operator, result);
      return result.read();
    }
  }

  /**
   * Reduces an expression's values into a buffer of one element, computing in its type, and returns
   * at once.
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
   * Sets each element of the target to the combination of the source's elements up to that index,
   * and with it.
   */
  public <A> Event inclusiveScan(
      DeviceBuffer<A> source, Operator operator, DeviceBuffer<A> target) {
    Job.requireSize("the target", target, source.size());
    return inclusiveScan(Expression.of(source), operator, alike(source, target));
  }

  /** Scans an expression's values up to each index and with it, computing in the target's type. */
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

  /** Scans an expression's values before each index, computing in the target's type. */
  public Event exclusiveScan(Expression values, Operator operator, DeviceBuffer<?> target) {
    return launch(does -> does.exclusiveScan(values, operator, target));
  }

  /** Compacts by a condition in which {@code x} is the element, such as {@code x > 0}. */
  public <A> DeviceBuffer<A> compact(DeviceBuffer<A> source, String condition) {
    return compact(source, Expression.of(condition).with("x", source));
  }

  /**
   * Returns a new buffer of the elements at whose index a condition holds, in their order. It waits
   * for their number. The caller closes the buffer.
   */
  public <A> DeviceBuffer<A> compact(DeviceBuffer<A> source, Expression condition) {
    return run(job -> Selection.compact(job, source, condition).toBuffer(source.type()));
  }

  /**
   * Compacts an expression's values, such as {@code i}, which it computes only where the condition
   * holds.
   */
  public <A> DeviceBuffer<A> compact(Expression values, Expression condition, ElementType<A> type) {
    return run(job -> Selection.compact(job, values, condition, type).toBuffer(type));
  }

  /**
   * Returns a new buffer with one number of each run of equal ones, so sort first to get each only
   * once. All NaNs are equal, and -0.0 is not 0.0. It waits for their number. The caller closes the
   * buffer.
   */
  public <A> DeviceBuffer<A> unique(DeviceBuffer<A> keys) {
    return run(job -> Selection.unique(job, keys).toBuffer(keys.type()));
  }

  /**
   * Combines the values of each run of keys that {@link #unique} finds. It waits for the number of
   * runs. The caller closes the result.
   */
  public <K, V> Groups<K, V> reduceByKey(
      DeviceBuffer<K> keys, DeviceBuffer<V> values, Operator operator) {
    Job.requireSize("the buffer of values", values, keys.size());
    return reduceByKey(keys, Expression.of(values), operator, values.type());
  }

  /** Combines an expression's values for each run of keys, computing in a type. */
  public <K, V> Groups<K, V> reduceByKey(
      DeviceBuffer<K> keys, Expression values, Operator operator, ElementType<V> type) {
    return run(
        job ->
            Selection.reduceByKey(job, keys, values, operator, type).toGroups(keys.type(), type));
  }

  /**
   * Sets each element of a buffer to the number of indexes at which an expression, rounded down, is
   * that element's position. Other values and NaN are left out.
   */
  public Event histogram(Expression bin, DeviceBuffer<?> counts) {
    return launch(does -> does.histogram(bin, counts));
  }

  /**
   * Makes a histogram in which each index adds its weight. On a GPU, the last bits of
   * floating-point sums differ from run to run.
   */
  public Event histogram(Expression bin, Expression weight, DeviceBuffer<?> sums) {
    return launch(does -> does.histogram(bin, weight, sums));
  }

  /**
   * Waits, and returns the k largest numbers with their indexes, or all if there are fewer. Of
   * equal ones the earlier comes first.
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
   * Fills two buffers of k elements with the first k values of a stable sort, and with their
   * indexes. It computes in the type of the values' buffer, and returns at once.
   */
  public Event topK(
      Expression scores, SortOrder order, DeviceBuffer<?> values, DeviceBuffer<int[]> indexes) {
    return launch(does -> does.topK(scores, order, values, indexes));
  }

  /**
   * Waits, and returns the first index of the smallest number. It passes over NaN, unless all are.
   */
  public long argMin(DeviceBuffer<?> source) {
    return argMin(Expression.of(source), source.type());
  }

  /** Waits, and returns the first index at which an expression, computed in a type, is smallest. */
  public long argMin(Expression scores, ElementType<?> type) {
    return firstIndex(scores, type, SortOrder.ASCENDING);
  }

  /**
   * Waits, and returns the first index of the largest number. It passes over NaN, unless all are.
   */
  public long argMax(DeviceBuffer<?> source) {
    return argMax(Expression.of(source), source.type());
  }

  /** Waits, and returns the first index at which an expression, computed in a type, is largest. */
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
   * Sorts numbers in place, the smallest first, with a spare buffer of their size. Unsigned types
   * sort as unsigned; -0.0 comes before 0.0, and NaN last.
   */
  public Event sort(DeviceBuffer<?> keys) {
    return sort(keys, SortOrder.ASCENDING);
  }

  /** Sorts numbers in place, in either direction. */
  public Event sort(DeviceBuffer<?> keys, SortOrder order) {
    return launch(does -> does.sort(keys, order));
  }

  /**
   * Sorts keys as {@link #sort(DeviceBuffer)} does, and moves a value of any type with each. Equal
   * keys keep their order.
   */
  public Event sortByKey(DeviceBuffer<?> keys, DeviceBuffer<?> values) {
    return sortByKey(keys, values, SortOrder.ASCENDING);
  }

  /** Sorts keys with their values, in either direction. Equal keys keep their order. */
  public Event sortByKey(DeviceBuffer<?> keys, DeviceBuffer<?> values, SortOrder order) {

    return launch(does -> does.sortByKey(keys, values, order));
  }

  /**
   * Returns a new buffer of the indexes that would sort some numbers stably, and leaves those as
   * they are. It does not wait. The caller closes the buffer.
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
   * Frees its programs and its commands' spare buffers once their launches have ended. Closing the
   * {@link Sluice} does so too.
   */
  @Override
  public void close() {
    kernels.close();
    repeats.clear();
  }
}
