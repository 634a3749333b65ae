package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.Sluice;
import java.util.function.Supplier;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;

/** A 4-stage element-wise channel pipeline, against one hand-written NDRange kernel. */
public class Elementwise extends Pair {
  static final int SIZE = 1 << 28;

  @Override
  Runnable prepareBaseline() {
    Jocl cl = new Jocl(Checks.source("benchmarks/plain.cl"), "");
    float[] x = Checks.random(SIZE);
    cl_mem y = cl.buffer(x);
    cl_kernel kernel = cl.kernel("elementwise", cl.buffer(x), y);
    return checked(
        x,
        () -> cl.read(y, new float[SIZE]),
        () -> {
          cl.launch(kernel, new long[] {SIZE}, new long[] {256});
          cl.finish();
        });
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    Program program = cl.programResource("benchmarks/elementwise.cl").build();
    float[] x = Checks.random(SIZE);
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, SIZE);
    Pipeline stream =
        cl.pipeline(
            program.kernel("load").args(cl.upload(x), SIZE),
            program.kernel("scale").args(SIZE),
            program.kernel("bend").args(SIZE),
            program.kernel("store").args(y, SIZE));
    cl.sequence(stream, cl.fill(y, 0)).launch().await();
    return checked(x, y::read, () -> stream.launch().await());
  }

  private static Runnable checked(float[] x, Supplier<float[]> result, Runnable run) {
    run.run();
    Checks.close(result.get(), i -> (2.5 * x[i] + 1) * (2.5 * x[i] + 1) - 3, 1e-5);
    return run;
  }
}
