package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.type.DeviceInfo;
import java.util.function.Supplier;
import org.jocl.CL;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;

/** A 3x3 edge filter with a line buffer, as a channel pipeline, against a hand-written stencil. */
public class EdgeFilter extends Pair {
  static final int SIDE = 8192;
  static final int SIZE = SIDE * SIDE;
  private static final int FIRST = 2 * SIDE + 2;

  @Override
  Runnable prepareBaseline() {
    Jocl cl = new Jocl(Checks.source("benchmarks/windows.cl"), "");
    float[] x = Checks.random(SIZE);
    cl_mem y = cl.buffer(new float[SIZE]);
    cl_kernel kernel = cl.kernel("sobel", cl.buffer(x), y);
    // The rest of the first row goes apart, so that the bulk has whole, aligned groups and no test.
    long[][] offsets = {{FIRST}, {3 * SIDE}};
    long[][] ranges = {{3 * SIDE - FIRST}, {SIZE - 3 * SIDE}};
    long[] group = {Checks.device().kind() == DeviceInfo.Kind.GPU ? 256 : 4096};
    return checked(
        x,
        () -> cl.read(y, new float[SIZE]),
        () -> {
          CL.clEnqueueNDRangeKernel(
              cl.queue, kernel, 1, offsets[1], ranges[1], group, 0, null, null);
          CL.clEnqueueNDRangeKernel(
              cl.queue, kernel, 1, offsets[0], ranges[0], null, 0, null, null);
          cl.finish();
        });
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    Program program = cl.programResource("benchmarks/edges.cl").build();
    float[] x = Checks.random(SIZE);
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, SIZE);
    Pipeline stream =
        cl.pipeline(
            program.kernel("load").args(cl.upload(x), SIZE),
            program.kernel("sobel").args(SIZE),
            program.kernel("store").args(y, SIZE));
    // The second launch takes another way than the first, and is the one that is timed.
    cl.sequence(stream, cl.fill(y, 0)).launch().await();
    return checked(x, y::read, () -> stream.launch().await());
  }

  private static Runnable checked(float[] x, Supplier<float[]> result, Runnable run) {
    run.run();
    Checks.close(
        result.get(),
        i ->
            i < FIRST
                ? 0
                : Math.abs(
                        x[i]
                            + 2.0 * x[i - SIDE]
                            + x[i - 2 * SIDE]
                            - x[i - 2]
                            - 2.0 * x[i - SIDE - 2]
                            - x[i - FIRST])
                    + Math.abs(
                        x[i]
                            + 2.0 * x[i - 1]
                            + x[i - 2]
                            - x[i - 2 * SIDE]
                            - 2.0 * x[i - 2 * SIDE - 1]
                            - x[i - FIRST]),
        1e-5);
    return run;
  }
}
