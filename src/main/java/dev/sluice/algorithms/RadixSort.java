package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.UCHAR;
import static dev.sluice.type.ElementType.UINT;

import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A stable sort that takes the keys' digits from the lowest to the highest. */
final class RadixSort {
  private static final int ITEMS = 15;

  /** The local memory of a work-item in sort.cl, beside its keys. */
  private static final int TABLE_BYTES = 80;

  private RadixSort() {}

  static void argsort(Job job, DeviceBuffer<?> keys, SortOrder order, DeviceBuffer<int[]> indexes) {
    Job.requireCountable(keys.size());
    Job.requireSize("the buffer of indexes", indexes, keys.size());
    if (indexes.type().width() != 1) {
      throw new UsageException("the indexes are int or uint, and not " + indexes.type());
    }
    DeviceBuffer<?> copy = job.copyOf(keys);
    Mapping.map(job, Expression.of("i"), indexes.as(UINT));
    job.endStep();
    sort(job, copy, indexes, order);
  }

  /** The number of passes is even, so the last one writes the given buffers. */
  static void sort(
      Job job, DeviceBuffer<?> keys, @Nullable DeviceBuffer<?> values, SortOrder order) {
    long count = keys.size();
    Job.requireCountable(count);
    Code code = new Code();
    ElementType<?> word = Keys.define(code, keys.type(), order);
    Combination.of(UINT, Operator.SUM).addTo(code);
    if (values != null) {
      Job.requireSize("the buffer of values", values, count);
      code.add(Kernels.opaque(values.type())).define("VALUES", 1);
    }
    Tiling.Built built =
        Tiling.widest(
            job,
            code,
            ITEMS,
            ITEMS * word.bytes() + TABLE_BYTES,
            "tiles.cl",
            "prefix.cl",
            "keys.cl",
            "sort.cl");
    Tiling tiling = built.tiling();
    int bits = tiling.side() == 1 && word.bytes() > 1 ? 8 : 4; // BITS in sort.cl

    List<DeviceBuffer<?>> words = List.of(job.target(keys, false).as(word), job.spare(word, count));
    List<DeviceBuffer<?>> bytes =
        values == null
            ? List.of()
            : List.of(
                job.target(values, false).as(UCHAR),
                job.spare(UCHAR, count * values.type().bytes()));
    DeviceBuffer<int[]> counts = job.spare(UINT, tiling.tiles(count) << bits);
    List<Command> sums =
        job.apart(
            () -> Scan.of(job, Combination.of(UINT, Operator.SUM), counts).into(counts, false));
    for (int shift = 0, from = 0; shift < 8 * word.bytes(); shift += bits, from = 1 - from) {
      List<Object> arguments =
          new ArrayList<>(List.of(words.get(from), count, shift, counts, words.get(1 - from)));
      arguments.addAll(bytes.isEmpty() ? List.of() : List.of(bytes.get(from), bytes.get(1 - from)));
      job.add(
          tiling.over(
              built.program().kernel("count_digits").args(words.get(from), count, shift, counts),
              count));
      sums.forEach(job::add);
      job.add(tiling.over(built.program().kernel("scatter").args(arguments.toArray()), count));
    }
  }
}
