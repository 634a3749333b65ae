package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Sluice;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;
import org.openjdk.jmh.annotations.Param;

/**
 * 10,000 small dependent launches with one argument changing, against JOCL setting all arguments or
 * only that one. The baseline names its group size, which NVIDIA launches faster.
 */
public class Launches extends Pair {
  static final int COUNT = 10_000;
  private static final int SIZE = 64;

  @Param("one")
  public String variant = "";

  @Override
  Runnable prepareBaseline() {
    Jocl cl = new Jocl(Checks.source("benchmarks/plain.cl"), "");
    cl_mem y = cl.buffer(new float[SIZE]);
    cl_mem x = cl.buffer(Checks.random(SIZE));
    cl_kernel kernel = cl.kernel("step_towards", y, x);
    Pointer[] buffers = {Pointer.to(y), Pointer.to(x)};
    ByteBuffer step = ByteBuffer.allocateDirect(4).order(ByteOrder.nativeOrder());
    Pointer pointer = Pointer.to(step);
    long[] range = {SIZE};
    boolean all = variant.equals("all");
    return checked(
        () -> cl.read(y, new float[SIZE]),
        () -> {
          for (int i = 0; i < COUNT; i++) {
            for (int index = 0; all && index < 2; index++) {
              CL.clSetKernelArg(kernel, index, 8, buffers[index]);
            }
            step.putInt(0, i);
            CL.clSetKernelArg(kernel, 2, 4, pointer);
            cl.launch(kernel, range, range);
          }
          cl.finish();
        });
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, SIZE);
    KernelCall call =
        cl.programResource("benchmarks/plain.cl")
            .build()
            .kernel("step_towards")
            .args(y, cl.upload(Checks.random(SIZE)), 0)
            .over(SIZE)
            .groupSize(SIZE);
    return checked(
        y::read,
        () -> {
          for (int i = 0; i < COUNT - 1; i++) {
            call.arg(2, i).launch();
          }
          call.arg(2, COUNT - 1).launch().await();
        });
  }

  private static Runnable checked(Supplier<float[]> result, Runnable run) {
    run.run();
    float[] x = Checks.random(SIZE);
    Checks.close(
        result.get(),
        item ->
            IntStream.range(0, COUNT).asDoubleStream().reduce(0, (y, i) -> 0.5 * y + x[item] * i),
        1e-2);
    return run;
  }
}
