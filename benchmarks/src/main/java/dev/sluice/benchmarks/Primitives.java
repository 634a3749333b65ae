package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.INT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Sluice;
import dev.sluice.algorithms.Algorithms;
import dev.sluice.algorithms.Operator;
import java.util.Arrays;
import org.jocl.cl_mem;
import org.openjdk.jmh.annotations.Param;

/**
 * Reduce, scan and sort on 2^28 ints, against a copy on the device of as many bytes as they must
 * read and write at least. The sort's time includes a copy that brings back the unsorted keys.
 */
public class Primitives extends Pair {
  static final int SIZE = 1 << 28;

  @Param("reduce")
  public String variant = "";

  private final int[] values = Checks.integers(SIZE, Integer.MAX_VALUE);

  @Override
  Runnable prepareBaseline() {
    return copying(variant.equals("reduce") ? Arrays.copyOf(values, SIZE / 2) : values);
  }

  /** Returns a checked copy of some values on the device. */
  static Runnable copying(int[] values) {
    Jocl cl = new Jocl(Checks.source("benchmarks/plain.cl"), "");
    int count = values.length;
    cl_mem from = cl.buffer(values);
    cl_mem to = cl.buffer(new int[count]);
    Runnable run =
        () -> {
          cl.copy(from, to, count);
          cl.finish();
        };
    run.run();
    Checks.equal(Arrays.mismatch(cl.read(to, new int[count]), 0, count, values, 0, count), -1);
    return run;
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    Algorithms algorithms = Algorithms.on(cl);
    DeviceBuffer<int[]> x = cl.upload(values);
    DeviceBuffer<int[]> y = cl.buffer(INT, variant.equals("reduce") ? 1 : SIZE);
    Runnable run =
        switch (variant) {
          case "reduce" -> () -> algorithms.reduce(x, Operator.SUM, y).await();
          case "scan" -> () -> algorithms.inclusiveScan(x, Operator.SUM, y).await();
          default ->
              () -> {
                cl.copy(x, y).launch();
                algorithms.sort(y).await();
              };
        };
    run.run();
    if (variant.equals("sort")) {
      Arrays.parallelSort(values);
    } else {
      Arrays.parallelPrefix(values, Integer::sum);
    }
    Checks.equal(
        Arrays.mismatch(y.read(), 0, (int) y.size(), values, SIZE - (int) y.size(), SIZE), -1);
    return run;
  }
}
