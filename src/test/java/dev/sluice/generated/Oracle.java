package dev.sluice.generated;

import dev.sluice.generated.design.Buffer;
import dev.sluice.generated.design.Design;
import dev.sluice.generated.design.Job;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.Sizeof;
import org.jocl.cl_command_queue;
import org.jocl.cl_context;
import org.jocl.cl_device_id;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;
import org.jocl.cl_platform_id;
import org.jocl.cl_program;

/** Runs the {@link OracleSource} of a design through plain JOCL, on the first CPU device. */
final class Oracle {
  /** The driver refuses the design, or one of its kernels would wait for ever. */
  static final class InvalidProgram extends RuntimeException {
    InvalidProgram(String message) {
      super(message);
    }
  }

  private static final String FLOAT_CONSTANTS = "-cl-single-precision-constant";

  private final cl_device_id device = firstCpu();
  private final cl_context context =
      CL.clCreateContext(null, 1, new cl_device_id[] {device}, null, null, null);

  @SuppressWarnings("deprecation") // Its successor needs OpenCL 2.0.
  private final cl_command_queue queue = CL.clCreateCommandQueue(context, device, 0, null);

  private static cl_device_id firstCpu() {
    int[] count = new int[1];
    cl_platform_id[] platforms = new cl_platform_id[16];
    check(CL.clGetPlatformIDs(platforms.length, platforms, count));
    cl_device_id[] found = new cl_device_id[1];
    for (int i = 0; i < count[0]; i++) {
      if (CL.clGetDeviceIDs(platforms[i], CL.CL_DEVICE_TYPE_CPU, 1, found, null) == CL.CL_SUCCESS) {
        return found[0];
      }
    }
    throw new IllegalStateException("the oracle needs a CPU device");
  }

  private static void check(int status) {
    if (status != CL.CL_SUCCESS) {
      throw new IllegalStateException(CL.stringFor_errorCode(status));
    }
  }

  /**
   * Returns the content of each buffer after all jobs.
   *
   * @param optimised false gives the faster build, with less of the driver's compiler to trust
   */
  Map<String, byte[]> results(Design design, boolean optimised) {
    OracleSource source = new OracleSource(design);
    ByteBuffer memory = ByteBuffer.allocateDirect(source.memoryBytes());
    for (Job job : design.jobs()) {
      job.buffers().forEach(buffer -> memory.put(source.offset(buffer), buffer.bytes()));
    }
    // Of a design's options, only this one changes what its source means.
    String meaning = design.settings().options().contains(FLOAT_CONSTANTS) ? FLOAT_CONSTANTS : "";
    run(source.text(), meaning + (optimised ? " -w" : " -w -cl-opt-disable"), memory);
    Map<String, byte[]> results = new HashMap<>();
    for (Job job : design.jobs()) {
      for (Buffer buffer : job.buffers()) {
        results.put(buffer.name(), new byte[buffer.bytes().length]);
        memory.get(source.offset(buffer), results.get(buffer.name()));
      }
    }
    return results;
  }

  private void run(String text, String options, ByteBuffer memory) {
    cl_program program = CL.clCreateProgramWithSource(context, 1, new String[] {text}, null, null);
    cl_mem machine = CL.clCreateBuffer(context, 0, OracleSource.MACHINE_BYTES, null, null);
    cl_mem buffers =
        CL.clCreateBuffer(
            context, CL.CL_MEM_COPY_HOST_PTR, memory.capacity(), Pointer.to(memory), null);
    try {
      if (CL.clBuildProgram(program, 0, null, options, null, null) != CL.CL_SUCCESS) {
        throw new InvalidProgram("the driver refuses it: " + log(program));
      }
      cl_kernel kernel = CL.clCreateKernel(program, "run", null);
      check(CL.clSetKernelArg(kernel, 0, Sizeof.cl_mem, Pointer.to(machine)));
      check(CL.clSetKernelArg(kernel, 1, Sizeof.cl_mem, Pointer.to(buffers)));
      long[] one = {1};
      check(CL.clEnqueueNDRangeKernel(queue, kernel, 1, null, one, one, 0, null, null));
      check(
          CL.clEnqueueReadBuffer(
              queue, buffers, true, 0, memory.capacity(), Pointer.to(memory), 0, null, null));
      CL.clReleaseKernel(kernel);
      int[] faults = new int[1];
      check(
          CL.clEnqueueReadBuffer(
              queue, machine, true, 0, Sizeof.cl_int, Pointer.to(faults), 0, null, null));
      if (faults[0] != 0) {
        throw new InvalidProgram("its channels have the faults " + faults[0] + " of oracle.cl");
      }
    } finally {
      CL.clReleaseMemObject(buffers);
      CL.clReleaseMemObject(machine);
      CL.clReleaseProgram(program);
    }
  }

  private String log(cl_program program) {
    long[] size = new long[1];
    CL.clGetProgramBuildInfo(program, device, CL.CL_PROGRAM_BUILD_LOG, 0, null, size);
    byte[] log = new byte[(int) size[0]];
    CL.clGetProgramBuildInfo(
        program, device, CL.CL_PROGRAM_BUILD_LOG, log.length, Pointer.to(log), null);
    return new String(log, StandardCharsets.UTF_8).trim();
  }
}
