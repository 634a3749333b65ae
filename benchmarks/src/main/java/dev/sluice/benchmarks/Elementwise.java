package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.Sluice;
import org.jocl.cl_mem;

/**
 * A 4-stage element-wise channel pipeline, against a copy on the device, which moves as many bytes.
 */
public class Elementwise extends Pair {
  static final int SIZE = 1 << 28;

  @Override
  Runnable prepareBaseline() {
    Jocl cl = new Jocl(Checks.source("benchmarks/plain.cl"), "");
    float[] x = Checks.random(SIZE);
    cl_mem y = cl.buffer(new float[SIZE]);
    cl_mem from = cl.buffer(x);
    Runnable run =
        () -> {
          cl.copy(from, y, SIZE);
          cl.finish();
        };
    run.run();
    Checks.close(cl.read(y, new float[SIZE]), i -> x[i], 0);
    return run;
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
    stream.launch();
    Checks.close(y.read(), i -> (2.5 * x[i] + 1) * (2.5 * x[i] + 1) - 3, 1e-5);
    return () -> stream.launch().await();
  }
}
