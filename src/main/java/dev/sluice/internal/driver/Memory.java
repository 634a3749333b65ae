package dev.sluice.internal.driver;

import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_buffer_region;
import org.jocl.cl_mem;

/** A buffer or pipe of the driver. */
public final class Memory extends Context.Handle implements KernelValue {
  final cl_mem id;
  final Pointer pointer;
  private final long bytes;

  Memory(Context context, cl_mem id, long bytes) {
    super(context);
    this.id = id;
    this.bytes = bytes;
    pointer = Pointer.to(id);
  }

  public long bytes() {
    return bytes;
  }

  public Memory part(long offset, long length) {
    return new Memory(
        context,
        context.create(
            "clCreateSubBuffer",
            code ->
                CL.clCreateSubBuffer(
                    id,
                    0,
                    CL.CL_BUFFER_CREATE_TYPE_REGION,
                    new cl_buffer_region(offset, length),
                    code)),
        length);
  }

  @Override
  int release() {
    return CL.clReleaseMemObject(id);
  }
}
