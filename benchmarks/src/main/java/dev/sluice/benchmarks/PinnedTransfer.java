package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Sluice;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Consumer;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_mem;
import org.openjdk.jmh.annotations.Param;

/** An upload of 1 GiB from pinned memory, or a download into it, against the same with JOCL. */
public class PinnedTransfer extends Pair {
  static final int SIZE = 1 << 28;

  @Param("upload")
  public String variant = "";

  @Override
  Runnable prepareBaseline() {
    Jocl cl = new Jocl(Checks.source("benchmarks/plain.cl"), "");
    cl_mem memory = cl.buffer(new float[SIZE]);
    cl_mem pinned = CL.clCreateBuffer(cl.context, CL.CL_MEM_ALLOC_HOST_PTR, 4L * SIZE, null, null);
    ByteBuffer host =
        CL.clEnqueueMapBuffer(
                cl.queue,
                pinned,
                true,
                CL.CL_MAP_READ | CL.CL_MAP_WRITE,
                0,
                4L * SIZE,
                0,
                null,
                null,
                null)
            .order(ByteOrder.nativeOrder());
    Pointer pointer = Pointer.to(host);
    return checked(
        use -> use.accept(host),
        () -> CL.clEnqueueWriteBuffer(cl.queue, memory, true, 0, 4L * SIZE, pointer, 0, null, null),
        () -> CL.clEnqueueReadBuffer(cl.queue, memory, true, 0, 4L * SIZE, pointer, 0, null, null));
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    DeviceBuffer<float[]> device = cl.buffer(FLOAT, SIZE);
    DeviceBuffer<float[]> host = cl.pinnedBuffer(FLOAT, SIZE);
    return checked(
        host::mapForWriting,
        () -> cl.copy(host, device).launch().await(),
        () -> cl.copy(device, host).launch().await());
  }

  private Runnable checked(
      Consumer<Consumer<ByteBuffer>> host, Runnable upload, Runnable download) {
    float[] values = Checks.random(SIZE);
    float[] back = new float[SIZE];
    host.accept(bytes -> bytes.asFloatBuffer().put(values));
    upload.run();
    host.accept(bytes -> bytes.asFloatBuffer().put(back));
    download.run();
    host.accept(bytes -> bytes.asFloatBuffer().get(back));
    Checks.close(back, i -> values[i], 0);
    return variant.equals("upload") ? upload : download;
  }
}
