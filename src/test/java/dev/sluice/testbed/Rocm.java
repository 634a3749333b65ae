package dev.sluice.testbed;

import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.jocl.CL;
import org.jocl.Pointer;

/**
 * AMD's runtime for GPUs. The places are in ROCm/clr at f9f995c. Intel's CPU runtime runs the
 * kernels. It also fails a command that uses a buffer while another uses a sub-buffer of it, which
 * OpenCL leaves undefined.
 */
@SuppressWarnings("deprecation") // Drivers still answer the question about unified memory.
final class Rocm extends StandIn {
  /**
   * The driver below has a queue without a limit, so this counts the children that a program has
   * enqueued.
   */
  private static final String QUEUE_LIMIT =
      """
      #if __OPENCL_C_VERSION__ >= 200
      global int stand_in_children;
      #define enqueue_kernel(...) (atomic_inc(&stand_in_children) < 65536 ? enqueue_kernel(__VA_ARGS__) : CLK_ENQUEUE_FAILURE)
      #endif
      """;

  private final Set<Long> shared = new HashSet<>();

  @Override
  Object serve(Call call) {
    return switch (call.name()) {
      case "clGetPlatformInfo" ->
          call.question() == CL.CL_PLATFORM_NAME
              ? call.answer("AMD Accelerated Parallel Processing")
              : call.proceed();
      case "clGetDeviceInfo" ->
          switch (call.question()) {
            case CL.CL_DEVICE_TYPE -> call.answer(CL.CL_DEVICE_TYPE_GPU);
            case CL.CL_DEVICE_HOST_UNIFIED_MEMORY -> call.answer(0);
            // rocclr/device/rocm/rocdevice.cpp:1751.
            case CL.CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE -> call.answer(8 << 20);
            default -> call.proceed();
          };
      case "clCreateCommandQueueWithProperties" ->
          CL.clCreateCommandQueueWithProperties(
              call.get(0), call.get(1), deviceQueueBelow(), call.get(3));
      // The queue holds 65,536 waiting children, of 128 bytes each:
      // rocclr/device/rocm/rocvirtual.cpp:2992.
      case "clCreateProgramWithSource" ->
          call.with(2, new String[] {QUEUE_LIMIT + call.<String[]>get(2)[0]}).proceed();
      case "clSVMAlloc", "clSVMFree" -> track(call);
      // An empty list cannot take the place of an old one: opencl/amdocl/cl_svm.cpp:1016.
      case "clSetKernelExecInfo" -> call.number(2) == 0 ? CL.CL_INVALID_VALUE : super.serve(call);
      default -> super.serve(call);
    };
  }

  private static org.jocl.cl_queue_properties deviceQueueBelow() {
    org.jocl.cl_queue_properties properties = new org.jocl.cl_queue_properties();
    properties.addProperty(
        CL.CL_QUEUE_PROPERTIES,
        CL.CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
            | CL.CL_QUEUE_ON_DEVICE
            | CL.CL_QUEUE_ON_DEVICE_DEFAULT);
    return properties;
  }

  private synchronized Object track(Call call) {
    if (call.get(1) instanceof Pointer freed) {
      shared.remove(freed.getNativePointer());
    }
    Object made = call.proceed();
    if (made instanceof Pointer start) {
      shared.add(start.getNativePointer());
    }
    return made;
  }

  @Override
  String start(Queued command) {
    // A kernel keeps its last list, and the launch alone fails if one of it has been freed:
    // rocclr/device/rocm/rocvirtual.cpp:656.
    for (Call setting : command.settings) {
      if (setting.name().equals("clSetKernelExecInfo")
          && !Arrays.stream(((LongBuffer) setting.memory(3)).array()).allMatch(shared::contains)) {
        return "a pointer on the kernel's list has been freed";
      }
    }
    boolean undefined =
        pending.stream()
            .anyMatch(
                other ->
                    other != command
                        && other.status == CL.CL_RUNNING
                        && (usesParent(command, other) || usesParent(other, command)));
    return undefined ? "a buffer is used while a sub-buffer of it is" : super.start(command);
  }

  private boolean usesParent(Queued command, Queued other) {
    return other.memory.stream()
        .map(parts::get)
        .anyMatch(part -> part != null && command.memory.contains(part.parent()));
  }
}
