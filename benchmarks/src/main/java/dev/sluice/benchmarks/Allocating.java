package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Sluice;
import java.util.function.Consumer;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_mem;

/**
 * Allocates 64 MiB, fills it and frees it, against JOCL's create, fill and release. Both wait for
 * the fill.
 */
public class Allocating extends Pair {
  private static final int SIZE = 16 << 20;

  @Override
  Runnable prepareBaseline() {
    Jocl cl = new Jocl(Checks.source("benchmarks/plain.cl"), "");
    Pointer pattern = Pointer.to(new float[] {7, 7, 7, 7});
    Consumer<Consumer<cl_mem>> cycle =
        look -> {
          cl_mem memory =
              CL.clCreateBuffer(cl.context, CL.CL_MEM_READ_WRITE, 4L * SIZE, null, null);
          CL.clEnqueueFillBuffer(cl.queue, memory, pattern, 16, 0, 4L * SIZE, 0, null, null);
          cl.finish();
          look.accept(memory);
          CL.clReleaseMemObject(memory);
        };
    cycle.accept(memory -> Checks.close(cl.read(memory, new float[SIZE]), i -> 7, 0));
    return () -> cycle.accept(memory -> {});
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    Consumer<Consumer<DeviceBuffer<float[]>>> cycle =
        look -> {
          try (DeviceBuffer<float[]> buffer = cl.buffer(FLOAT, SIZE)) {
            cl.fill(buffer, 7).launch().await();
            look.accept(buffer);
          }
        };
    cycle.accept(buffer -> Checks.close(buffer.read(), i -> 7, 0));
    return () -> cycle.accept(buffer -> {});
  }
}
