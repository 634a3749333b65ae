package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import java.util.function.Consumer;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_mem;
import org.openjdk.jmh.annotations.Param;

/**
 * An upload of a 1 GiB {@code float[]}, or a download into one, against JOCL's blocking call on the
 * array.
 */
public class Transfer extends Pair {
  static final int SIZE = 1 << 28;

  @Param("upload")
  public String variant = "";

  @Override
  Runnable prepareBaseline() {
    Jocl cl = new Jocl(Checks.source("benchmarks/plain.cl"), "");
    cl_mem memory = cl.buffer(new float[SIZE]);
    return checked(
        values ->
            CL.clEnqueueWriteBuffer(
                cl.queue, memory, true, 0, 4L * SIZE, Pointer.to(values), 0, null, null),
        target -> cl.read(memory, target));
  }

  @Override
  Runnable prepareSluice() {
    DeviceBuffer<float[]> buffer = Checks.open().buffer(FLOAT, SIZE);
    buffer.read(0, 1);
    return checked(buffer::write, buffer::read);
  }

  private Runnable checked(Consumer<float[]> upload, Consumer<float[]> download) {
    float[] values = Checks.random(SIZE);
    float[] back = new float[SIZE];
    upload.accept(values);
    download.accept(back);
    Checks.close(back, i -> values[i], 0);
    return variant.equals("upload") ? () -> upload.accept(values) : () -> download.accept(back);
  }
}
