package dev.sluice.benchmarks;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_command_queue;
import org.jocl.cl_context;
import org.jocl.cl_device_id;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;
import org.jocl.cl_platform_id;
import org.jocl.cl_program;
import org.jspecify.annotations.Nullable;

/**
 * Careful plain JOCL on the benchmarks' device: one in-order queue, arguments set once, no events.
 */
final class Jocl {
  final cl_command_queue queue;
  final cl_context context;
  private final cl_device_id[] device = {find(Checks.device().name())};
  private final cl_program program;

  Jocl(String source, String options) {
    context = CL.clCreateContext(null, 1, device, null, null, null);
    queue = newQueue();
    program = CL.clCreateProgramWithSource(context, 1, new String[] {source}, null, null);
    Checks.equal(CL.clBuildProgram(program, 1, device, options, null, null), CL.CL_SUCCESS);
  }

  @SuppressWarnings("deprecation") // The call that every driver has.
  cl_command_queue newQueue() {
    return CL.clCreateCommandQueue(context, device[0], 0, null);
  }

  private static cl_device_id find(String name) {
    cl_platform_id[] platforms = new cl_platform_id[16];
    int[] count = {0};
    CL.clGetPlatformIDs(platforms.length, platforms, count);
    for (cl_platform_id platform : Arrays.copyOf(platforms, count[0])) {
      cl_device_id[] first = new cl_device_id[1];
      byte[] text = new byte[256];
      if (CL.clGetDeviceIDs(platform, 0xFFFFFFFFL, 1, first, null) == 0
          && CL.clGetDeviceInfo(first[0], CL.CL_DEVICE_NAME, text.length, Pointer.to(text), null)
              == 0
          && new String(text, StandardCharsets.UTF_8).contains(name)) {
        return first[0];
      }
    }
    throw new IllegalStateException("JOCL does not find " + name);
  }

  cl_mem buffer(float[] values) {
    return CL.clCreateBuffer(
        context, CL.CL_MEM_COPY_HOST_PTR, 4L * values.length, Pointer.to(values), null);
  }

  cl_mem buffer(int[] values) {
    return CL.clCreateBuffer(
        context, CL.CL_MEM_COPY_HOST_PTR, 4L * values.length, Pointer.to(values), null);
  }

  int[] read(cl_mem memory, int[] target) {
    CL.clEnqueueReadBuffer(
        queue, memory, true, 0, 4L * target.length, Pointer.to(target), 0, null, null);
    return target;
  }

  cl_kernel kernel(String name, Object... arguments) {
    cl_kernel kernel = CL.clCreateKernel(program, name, null);
    for (int i = 0; i < arguments.length; i++) {
      if (arguments[i] instanceof cl_mem memory) {
        CL.clSetKernelArg(kernel, i, 8, Pointer.to(memory));
      } else {
        CL.clSetKernelArg(kernel, i, 4, Pointer.to(new int[] {(Integer) arguments[i]}));
      }
    }
    return kernel;
  }

  void launch(cl_kernel kernel, long[] range, long @Nullable [] group) {
    CL.clEnqueueNDRangeKernel(queue, kernel, range.length, null, range, group, 0, null, null);
  }

  void copy(cl_mem from, cl_mem to, int floats) {
    CL.clEnqueueCopyBuffer(queue, from, to, 0, 0, 4L * floats, 0, null, null);
  }

  void finish() {
    CL.clFinish(queue);
  }

  float[] read(cl_mem memory, float[] target) {
    CL.clEnqueueReadBuffer(
        queue, memory, true, 0, 4L * target.length, Pointer.to(target), 0, null, null);
    return target;
  }
}
