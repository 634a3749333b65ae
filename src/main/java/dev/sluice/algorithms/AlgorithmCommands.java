package dev.sluice.algorithms;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CheckReturnValue;
import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The {@link Algorithms} as commands, for use in sequences and loops. A command does nothing until
 * you launch it. Make each command once and reuse it, because it keeps its temporary buffers until
 * you close its {@code Algorithms}. If several threads launch the same command, their launches run
 * one after another. Thread-safe.
 */
@CheckReturnValue
public final class AlgorithmCommands {
  /** Makes a command of the work, and decides how long its spare buffers live. */
  private final Function<Consumer<Job>, Command> recorder;

  private AlgorithmCommands(Function<Consumer<Job>, Command> recorder) {
    this.recorder = recorder;
  }

  /** Returns commands that last as long as the kernels. */
  static AlgorithmCommands lasting(Kernels kernels) {
    return new AlgorithmCommands(
        work -> {
          Job job = new Job(kernels);
          try {
            work.accept(job);
            Command command = job.lasting();
            kernels.keep(job);
            return command;
          } catch (RuntimeException e) {
            job.close();
            throw e;
          }
        });
  }

  /** Returns commands that last as long as the caller's job. */
  static AlgorithmCommands in(Job job, Function<Job, Command> end) {
    return new AlgorithmCommands(
        work -> {
          work.accept(job);
          return end.apply(job);
        });
  }

  private Command recorded(Consumer<Job> work) {
    return recorder.apply(work);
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

  /**
   * Returns a command that fills {@code indexes} with the indexes that would sort {@code keys}
   * stably. The keys are not changed.
   */
  public Command argsort(DeviceBuffer<?> keys, SortOrder order, DeviceBuffer<int[]> indexes) {
    return recorded(job -> RadixSort.argsort(job, keys, order, indexes));
  }

  /**
   * Returns a command that copies the elements for which a condition holds to the start of {@code
   * target}, in order. The rest of the target is not changed.
   *
   * @param count a buffer of one element, which receives the number of matching elements. If the
   *     target cannot hold them all, it receives the first ones
   */
  public <A> Command compact(
      DeviceBuffer<A> source,
      Expression condition,
      DeviceBuffer<A> target,
      DeviceBuffer<int[]> count) {
    return recorded(
        job ->
            Selection.into(
                job, count, List.of(target), () -> Selection.compact(job, source, condition)));
  }

  /**
   * Returns a command like the other {@code compact}, but for the values of an expression. It
   * computes them in the type of the target.
   */
  public Command compact(
      Expression values, Expression condition, DeviceBuffer<?> target, DeviceBuffer<int[]> count) {
    return recorded(
        job ->
            Selection.into(
                job,
                count,
                List.of(target),
                () -> Selection.compact(job, values, condition, target.type())));
  }

  /**
   * Returns {@link Algorithms#unique} as a command. It fills {@code target} and {@code count} as
   * {@code compact} does.
   */
  public <A> Command unique(
      DeviceBuffer<A> keys, DeviceBuffer<A> target, DeviceBuffer<int[]> count) {
    return recorded(
        job -> Selection.into(job, count, List.of(target), () -> Selection.unique(job, keys)));
  }

  /**
   * Returns {@link Algorithms#reduceByKey(DeviceBuffer, Expression, Operator, ElementType)} as a
   * command. The two buffers of {@code target} must have the same size. It fills them and {@code
   * count} as {@code compact} does.
   */
  public <K> Command reduceByKey(
      DeviceBuffer<K> keys,
      Expression values,
      Operator operator,
      Groups<K, ?> target,
      DeviceBuffer<int[]> count) {
    return recorded(
        job ->
            Selection.into(
                job,
                count,
                List.of(target.keys(), target.values()),
                () -> Selection.reduceByKey(job, keys, values, operator, target.values().type())));
  }
}
