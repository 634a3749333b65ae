package dev.sluice.testbed;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_buffer_region;
import org.jocl.cl_command_queue;
import org.jocl.cl_context;
import org.jocl.cl_device_id;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;

/**
 * Intel's runtime for boards. The places are under src/ of intel/fpga-runtime-for-opencl at
 * 32a36fe. The machine has two boards, and another process holds the first. A kernel whose name
 * starts with {@code print} counts as calling printf.
 */
final class IntelBoard extends Board {
  private static final int HOST_CHANNEL_DEPTH = 1024;

  private final cl_device_id held = new cl_device_id();
  private final Map<cl_mem, cl_context> contexts = new HashMap<>();

  /** The sub-buffers whose blocks are newer than their parents. */
  private final Set<cl_mem> live = new HashSet<>();

  private final Map<Long, Integer> pipeDepths = new HashMap<>();

  @Override
  String platform() {
    return "Intel(R) FPGA SDK for OpenCL(TM)";
  }

  @Override
  String compiled(String source) {
    return "#undef INTELFPGA_CL\n#define INTELFPGA_CL 191\n"
        + source.replaceAll("#include .ihc_apint.h.", "typedef ushort uint12_t;");
  }

  /** acl_mem.cpp:862. */
  @Override
  int bankAskedFor(Call create) {
    return (int) (create.number(1) >> 16 & 7) - 1;
  }

  /** Only a call of the runtime starts a command: acl_context.cpp:1220. */
  @Override
  boolean hasThread() {
    return false;
  }

  @Override
  Object serve(Call call) {
    return switch (call.name()) {
      case "clGetDeviceIDs" -> listBoards(call);
      // Asking for the name opens the board: acl_device.cpp:150.
      case "clGetDeviceInfo" ->
          call.get(0) == held ? call.refuse(CL.CL_DEVICE_NOT_AVAILABLE) : super.serve(call);
      // It waits until the last command has been submitted: acl_command_queue.cpp:411.
      case "clFlush" ->
          await(
              () ->
                  pending.stream()
                      .noneMatch(
                          command ->
                              command.queue().equals(call.get(0))
                                  && command.status == CL.CL_QUEUED));
      case "clCreateBuffer", "clCreateSubBuffer", "clCreatePipe", "clReleaseMemObject" ->
          onMemory(call);
      case "clSetKernelArg" -> set(call);
      // The two arguments of printf are counted, and not described: acl_kernel.cpp:1308, 1213.
      case "clGetKernelInfo" ->
          call.question() == CL.CL_KERNEL_NUM_ARGS && nameOf(call.get(0)).startsWith("print")
              ? call.answer(parameters(call.get(0)) + 2)
              : call.proceed();
      case "clGetKernelArgInfo" ->
          call.number(1) < parameters(call.get(0)) ? call.proceed() : CL.CL_INVALID_ARG_INDEX;
      default -> super.serve(call);
    };
  }

  private Object listBoards(Call call) {
    if (call.get(3) == null) {
      call.<int[]>get(4)[0] = 2;
      return CL.CL_SUCCESS;
    }
    cl_device_id[] boards = call.get(3);
    Object code = call.with(2, 1).proceed();
    boards[1] = boards[0];
    boards[0] = held;
    return code;
  }

  private static int parameters(cl_kernel kernel) {
    int[] count = {0};
    CL.clGetKernelInfo(kernel, CL.CL_KERNEL_NUM_ARGS, 4, Pointer.to(count), null);
    return count[0];
  }

  private synchronized Object set(Call call) {
    cl_mem buffer = bufferOf(call);
    if (buffer != null) {
      // A buffer that has no memory yet takes that of the argument: acl_kernel.cpp:604.
      settle(buffer, bankOfParameter(call));
    } else if (call.number(2) == 8
        && call.memory(3) instanceof ByteBuffer value
        && pipeDepths.getOrDefault(value.order(ByteOrder.nativeOrder()).getLong(0), 0)
            > HOST_CHANNEL_DEPTH) {
      // acl_kernel.cpp:521. Only the callback says why: ../include/acl_util.h:137.
      explain("the pipe is deeper than the host channel");
      return CL.CL_INVALID_ARG_VALUE;
    }
    return super.serve(call);
  }

  /** A sub-buffer has a block of its own, which its release drops: acl_mem.cpp:1274, 182. */
  private synchronized Object onMemory(Call call) {
    if (call.name().equals("clCreateSubBuffer")) {
      cl_buffer_region region = call.get(3);
      cl_mem block =
          CL.clCreateBuffer(
              contexts.get(call.<cl_mem>get(0)),
              CL.CL_MEM_READ_WRITE,
              region.size,
              null,
              call.get(4));
      know(block);
      parts.put(block, new Part(call.get(0), region.origin, region.size));
      return block;
    }
    live.remove(call.get(0));
    Object result = super.serve(call);
    if (result instanceof cl_mem made) {
      contexts.put(made, call.get(0));
      pipeDepths.put(
          made.getNativePointer(), call.name().equals("clCreatePipe") ? call.<Integer>get(3) : 0);
    }
    return result;
  }

  /**
   * A use pulls back the blocks that overlap it, even that of a running kernel: acl_mem.cpp:6021.
   */
  @Override
  String start(Queued command) {
    for (cl_mem used : command.memory) {
      Part own = parts.getOrDefault(used, new Part(used, 0, Long.MAX_VALUE));
      for (cl_mem block : List.copyOf(live)) {
        Part other = parts.get(block);
        if (!block.equals(used)
            && other.parent().equals(own.parent())
            && other.offset() < own.offset() + own.bytes()
            && own.offset() < other.offset() + other.bytes()) {
          copy(command.queue(), block, 0, other.parent(), other.offset(), other.bytes());
          live.remove(block);
        }
      }
      if (parts.containsKey(used) && live.add(used)) {
        copy(command.queue(), own.parent(), own.offset(), used, 0, own.bytes());
      }
    }
    return super.start(command);
  }

  private static void copy(
      cl_command_queue queue, cl_mem from, long fromOffset, cl_mem to, long toOffset, long bytes) {
    CL.clEnqueueCopyBuffer(queue, from, to, fromOffset, toOffset, bytes, 0, null, null);
    CL.clFinish(queue);
  }
}
