package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.LONG;

import dev.sluice.DeviceBuffer;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.Sluice;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;

/** A filter of 32 taps and an integer sum, as a channel pipeline, against hand-written kernels. */
public class Fir extends Pair {
  static final int SIZE = 1 << 28;
  private static final int GROUPS = 4096;

  private final int[] x = Checks.integers(SIZE, 1 << 15);
  private final int[] weights = Checks.integers(32, 1 << 8);

  @Override
  Runnable prepareBaseline() {
    Jocl cl = new Jocl(Checks.source("benchmarks/windows.cl"), "");
    cl_mem totals = cl.buffer(new int[2 * GROUPS]);
    cl_mem y = cl.buffer(new int[2]);
    cl_kernel filter = cl.kernel("filter", cl.buffer(x), cl.buffer(weights), totals, SIZE);
    cl_kernel total = cl.kernel("total", totals, y, GROUPS);
    long[] group = {256};
    return checked(
        () -> {
          int[] halves = cl.read(y, new int[2]);
          return (long) halves[1] << 32 | Integer.toUnsignedLong(halves[0]);
        },
        () -> {
          cl.launch(filter, new long[] {GROUPS * group[0]}, group);
          cl.launch(total, group, group);
          cl.finish();
        });
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    Program program = cl.programResource("benchmarks/fir.cl").build();
    DeviceBuffer<long[]> y = cl.buffer(LONG, 1);
    Pipeline stream =
        cl.pipeline(
            program.kernel("load").args(cl.upload(x), SIZE),
            program.kernel("filter").args(cl.upload(weights), SIZE),
            program.kernel("total").args(y, SIZE));
    cl.sequence(stream, cl.fill(y, 0)).launch().await();
    return checked(() -> y.read()[0], () -> stream.launch().await());
  }

  private Runnable checked(LongSupplier result, Runnable run) {
    run.run();
    Checks.equal(
        result.getAsLong(),
        IntStream.range(0, SIZE)
            .parallel()
            .mapToLong(
                i -> {
                  int sum = 0;
                  for (int k = 0; k < Math.min(32, i + 1); k++) {
                    sum += weights[k] * x[i - k];
                  }
                  return Math.abs(sum);
                })
            .sum());
    return run;
  }
}
