package dev.sluice.benchmarks;

import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Sluice;
import java.util.function.Supplier;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;

/**
 * A 5-point stencil with {@code grid_barrier()} and swapped pointers, against the same kernel split
 * by hand.
 */
public class Stencil extends Pair {
  private static final int SIDE = 2048;
  private static final int STEPS = 100;

  @Override
  Runnable prepareBaseline() {
    Jocl cl = new Jocl(Checks.source("benchmarks/plain.cl"), "");
    float[] start = Checks.random(SIDE * SIDE);
    cl_mem a = cl.buffer(start);
    cl_mem b = cl.buffer(start);
    cl_kernel[] kernels = {cl.kernel("relax", a, b, SIDE), cl.kernel("relax", b, a, SIDE)};
    return checked(
        start,
        () -> cl.read(a, new float[start.length]),
        () -> {
          for (int step = 0; step < STEPS; step++) {
            cl.launch(kernels[step % 2], new long[] {SIDE, SIDE}, new long[] {256, 1});
          }
          cl.finish();
        });
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    float[] start = Checks.random(SIDE * SIDE);
    DeviceBuffer<float[]> a = cl.upload(start);
    KernelCall call =
        cl.programResource("benchmarks/stencil.cl")
            .build()
            .kernel("relax")
            .args(a, cl.upload(start), SIDE, STEPS)
            .over(SIDE, SIDE)
            .groupSize(256, 1);
    return checked(start, a::read, () -> call.launch().await());
  }

  private static Runnable checked(float[] start, Supplier<float[]> result, Runnable run) {
    run.run();
    float[][] grids = {start.clone(), start.clone()};
    for (int step = 0; step < STEPS; step++) {
      float[] now = grids[step % 2];
      for (int y = 1; y < SIDE - 1; y++) {
        for (int i = y * SIDE + 1; i < (y + 1) * SIDE - 1; i++) {
          grids[1 - step % 2][i] =
              0.2f * (now[i] + now[i - 1] + now[i + 1] + now[i - SIDE] + now[i + SIDE]);
        }
      }
    }
    Checks.close(result.get(), i -> grids[0][i], 1e-5);
    return run;
  }
}
