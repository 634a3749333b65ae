package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Sluice;
import dev.sluice.type.Fallback;
import java.util.function.Supplier;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;

/** A binary tree of 100,000 one-item child kernels, against as many launches from plain JOCL. */
public class ChildTree extends Pair {
  static final int CHILDREN = 100_000;

  @Override
  Runnable prepareBaseline() {
    Jocl cl = new Jocl(Checks.source("benchmarks/plain.cl"), "");
    cl_mem y = cl.buffer(new float[CHILDREN + 1]);
    cl_kernel kernel = cl.kernel("visit", y);
    int[] node = {0};
    Pointer pointer = Pointer.to(node);
    long[] one = {1};
    return checked(
        () -> cl.read(y, new float[CHILDREN + 1]),
        () -> {
          for (node[0] = 0; node[0] <= CHILDREN; node[0]++) {
            CL.clSetKernelArg(kernel, 1, 4, pointer);
            cl.launch(kernel, one, one);
            // PoCL slows down with the length of its queue.
            if (node[0] % 256 == 0) {
              cl.finish();
            }
          }
          cl.finish();
        });
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, CHILDREN + 1);
    KernelCall root =
        cl.programResource("benchmarks/tree.cl")
            .fallback(Fallback.ALWAYS)
            .build()
            .kernel("visit")
            .args(y, 0, CHILDREN);
    return checked(y::read, () -> root.launch().await());
  }

  private static Runnable checked(Supplier<float[]> result, Runnable run) {
    run.run();
    Checks.close(result.get(), i -> i, 0);
    return run;
  }
}
