package dev.sluice.algorithms;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CheckReturnValue;
import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import java.util.function.Consumer;

/**
 * The {@link Algorithms} as commands, which do nothing until they are launched, and may stand in
 * sequences and loops. A command keeps its spare buffers until its {@code Algorithms} close, so
 * make it once. Its launches share those buffers, so launch it from one thread at a time.
 * Thread-safe.
 */
@CheckReturnValue
public final class AlgorithmCommands {
  private final Kernels kernels;

  AlgorithmCommands(Kernels kernels) {
    this.kernels = kernels;
  }

  private Command recorded(Consumer<Job> work) {
    try (Job job = new Job(kernels, true)) {
      work.accept(job);
      return job.lasting();
    }
  }

  /** Returns {@link Algorithms#map} as a command. */
  public Command map(Expression expression, DeviceBuffer<?> target) {
    return recorded(job -> Mapping.map(job, expression, target));
  }

  /** Returns {@link Algorithms#reduce(Expression, Operator, DeviceBuffer)} as a command. */
  public Command reduce(Expression values, Operator operator, DeviceBuffer<?> target) {
    return recorded(job -> Scan.reduce(job, values, operator, target));
  }

  /** Returns {@link Algorithms#inclusiveScan(Expression, Operator, DeviceBuffer)} as a command. */
  public Command inclusiveScan(Expression values, Operator operator, DeviceBuffer<?> target) {
    return recorded(job -> Scan.scan(job, values, operator, target, true));
  }

  /** Returns {@link Algorithms#exclusiveScan(Expression, Operator, DeviceBuffer)} as a command. */
  public Command exclusiveScan(Expression values, Operator operator, DeviceBuffer<?> target) {
    return recorded(job -> Scan.scan(job, values, operator, target, false));
  }

  /**
   * Returns {@link Algorithms#topK(Expression, SortOrder, DeviceBuffer, DeviceBuffer)} as a
   * command.
   */
  public Command topK(
      Expression scores, SortOrder order, DeviceBuffer<?> values, DeviceBuffer<int[]> indexes) {
    return recorded(job -> TopK.find(job, scores, order, values, indexes));
  }

  /** Returns {@link Algorithms#histogram(Expression, DeviceBuffer)} as a command. */
  public Command histogram(Expression bin, DeviceBuffer<?> counts) {
    return histogram(bin, Expression.of("1"), counts);
  }

  /** Returns {@link Algorithms#histogram(Expression, Expression, DeviceBuffer)} as a command. */
  public Command histogram(Expression bin, Expression weight, DeviceBuffer<?> sums) {
    return recorded(job -> Histogram.tally(job, bin, weight, sums));
  }

  /** Returns {@link Algorithms#sort(DeviceBuffer, SortOrder)} as a command. */
  public Command sort(DeviceBuffer<?> keys, SortOrder order) {
    return recorded(job -> RadixSort.sort(job, keys, null, order));
  }

  /** Returns {@link Algorithms#sortByKey(DeviceBuffer, DeviceBuffer, SortOrder)} as a command. */
  public Command sortByKey(DeviceBuffer<?> keys, DeviceBuffer<?> values, SortOrder order) {
    requireNonNull(values, "the buffer of values is null");
    return recorded(job -> RadixSort.sort(job, keys, values, order));
  }
}
