package dev.sluice.testbed;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_mem;

/**
 * AMD's runtime for Xilinx boards. The places are under src/runtime_src/xocl of Xilinx/XRT at
 * 963c58e.
 */
final class Xrt extends Board {
  private static final long EXTENDED_POINTER = 1L << 31;
  private static final byte GARBAGE = (byte) 0xDB;

  @Override
  String platform() {
    return "Xilinx";
  }

  /** The emulator has channels in the place of pipes at program scope. */
  @Override
  String compiled(String source) {
    return """
    #pragma OPENCL EXTENSION cl_intel_channels : enable
    #undef INTELFPGA_CL
    #define __xilinx__ 1
    #define pipe channel
    #define xcl_reqd_pipe_depth depth
    #define read_pipe_block(from, to) (*(to) = read_channel_intel(from))
    #define write_pipe_block(to, from) write_channel_intel(to, *(from))
    """
        + source;
  }

  /**
   * The low bits of {@code cl_mem_ext_ptr_t.flags} are an index, if the highest is set:
   * core/memory.cpp:231.
   */
  @Override
  int bankAskedFor(Call create) {
    int flags =
        (create.number(1) & EXTENDED_POINTER) == 0
            ? 0
            : ((ByteBuffer) create.memory(3)).order(ByteOrder.nativeOrder()).getInt(0);
    return flags < 0 ? flags & 0xFFFF : -1;
  }

  @Override
  Object serve(Call call) {
    return switch (call.name()) {
      // core/command_queue.cpp:171.
      case "clFlush" -> await(() -> isEmpty(call.get(0)));
      case "clSetKernelArg" -> set(call);
      case "clGetKernelArgInfo" -> describeParameter(call);
      // It keeps the pattern's pointer, which for a Java array is valid during the call only:
      // api/enqueue.cpp:267.
      case "clEnqueueFillBuffer" ->
          super.serve(
              call.memory(2).isDirect() ? call : call.with(2, Pointer.to(garbage(call.number(3)))));
      // It copies between the host's shadows, so the device's memory stays as it is:
      // api/clEnqueueCopyBufferRect.cpp:241.
      case "clEnqueueCopyBufferRect" -> super.serve(call.with(5, new long[] {1, 1, 1}));
      default -> super.serve(call);
    };
  }

  private static byte[] garbage(long length) {
    byte[] bytes = new byte[(int) length];
    Arrays.fill(bytes, GARBAGE);
    return bytes;
  }

  /** A buffer that lies in another bank is refused: core/kernel.cpp:397. */
  private Object set(Call call) {
    cl_mem buffer = bufferOf(call);
    return buffer == null || settle(buffer, bankOfParameter(call)) == bankOfParameter(call)
        ? super.serve(call)
        : CL.CL_MEM_OBJECT_ALLOCATION_FAILURE;
  }

  /**
   * It gives no type qualifier, and numbers the address spaces in its own way:
   * api/clGetKernelArgInfo.cpp:73.
   */
  private static Object describeParameter(Call call) {
    if (call.question() != CL.CL_KERNEL_ARG_ADDRESS_QUALIFIER) {
      return call.question() == CL.CL_KERNEL_ARG_TYPE_QUALIFIER
          ? CL.CL_INVALID_VALUE
          : call.proceed();
    }
    int[] space = {0};
    call.with(-3, 4L).with(-2, Pointer.to(space)).proceed();
    return call.answer(
        List.of(
                CL.CL_KERNEL_ARG_ADDRESS_PRIVATE,
                CL.CL_KERNEL_ARG_ADDRESS_GLOBAL,
                CL.CL_KERNEL_ARG_ADDRESS_CONSTANT,
                CL.CL_KERNEL_ARG_ADDRESS_LOCAL)
            .indexOf(space[0]));
  }
}
