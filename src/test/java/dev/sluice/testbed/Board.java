package dev.sluice.testbed;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_mem;

/**
 * What the runtimes of both vendors' boards share. Intel's emulator runs the kernels. A binary is a
 * mark and the source, and a parameter whose name ends in {@code _bank2} is wired to bank 2 alone.
 * The others are wired to bank 0.
 */
abstract class Board extends StandIn {
  private static final String MARK = "\0bitstream\0";
  private static final Pattern BANK = Pattern.compile("_bank(\\d)$");

  volatile long largestFill;
  private final Map<cl_mem, Long> sizes = new HashMap<>();
  private final Map<cl_mem, Integer> banks = new HashMap<>();
  private final Map<Long, Integer> bankBySize = new HashMap<>();

  static byte[] binary(String source) {
    return (MARK + source).getBytes(StandardCharsets.UTF_8);
  }

  abstract String platform();

  /** Returns the source as the emulator must see it to do what the vendor's compiler does. */
  abstract String compiled(String source);

  /** Returns the bank that a {@code clCreateBuffer} asks for, or -1. */
  abstract int bankAskedFor(Call create);

  @Override
  Object serve(Call call) {
    return switch (call.name()) {
      case "clGetPlatformInfo" ->
          call.question() == CL.CL_PLATFORM_NAME ? call.answer(platform()) : call.proceed();
      case "clGetDeviceInfo" -> describe(call);
      // Intel: acl_device.cpp:186. XRT: api/clCreateProgramWithSource.cpp:36.
      case "clCreateProgramWithSource" -> call.refuse(CL.CL_INVALID_OPERATION);
      case "clCreateProgramWithBinary" -> {
        String binary = new String(call.<byte[][]>get(4)[0], StandardCharsets.UTF_8);
        yield binary.startsWith(MARK)
            ? CL.clCreateProgramWithSource(
                call.get(0),
                1,
                new String[] {compiled(binary.substring(MARK.length()))},
                null,
                call.get(-1))
            : call.refuse(CL.CL_INVALID_BINARY);
      }
      case "clBuildProgram" -> call.with(3, "-cl-kernel-arg-info -w").proceed();
      case "clCreateBuffer" -> allocate(call);
      case "clEnqueueFillBuffer" -> {
        largestFill = Math.max(largestFill, call.number(5));
        yield super.serve(call.withCopyOf(2));
      }
      // The wait succeeds for a failed event. Intel: acl_command.cpp:189. XRT:
      // api/clWaitForEvents.cpp:44.
      case "clWaitForEvents" -> {
        super.serve(call);
        yield CL.CL_SUCCESS;
      }
      default -> super.serve(call);
    };
  }

  private Object describe(Call call) {
    return switch (call.question()) {
      case CL.CL_DEVICE_NAME -> call.answer("a stand-in");
      case CL.CL_DEVICE_VERSION -> call.answer("OpenCL 1.0");
      // Neither lists channels. Intel: acl_platform.cpp:261. XRT: api/clGetDeviceInfo.cpp:260.
      case CL.CL_DEVICE_EXTENSIONS -> call.answer("cl_khr_fp64");
      // Nothing enforces it. Intel: acl_platform.cpp:703. XRT: api/clGetDeviceInfo.cpp:202.
      case CL.CL_DEVICE_LOCAL_MEM_SIZE -> call.answer(16 << 10);
      // Intel: acl_platform.cpp:435.
      case CL.CL_DEVICE_MEM_BASE_ADDR_ALIGN -> call.answer(8 * 1024);
      default -> call.proceed();
    };
  }

  private synchronized Object allocate(Call call) {
    int bank = bankAskedFor(call);
    long standardFlags = call.number(1) & 0xFFFF;
    cl_mem memory =
        (cl_mem)
            super.serve(
                call.with(1, standardFlags)
                    .with(3, standardFlags == call.number(1) ? call.get(3) : null));
    sizes.put(memory, call.number(2));
    banks.remove(memory);
    if (bank >= 0) {
      settle(memory, bank);
    }
    return memory;
  }

  /** Returns a buffer's bank, which is this one if it had none. */
  final synchronized int settle(cl_mem memory, int bank) {
    cl_mem whole = parts.containsKey(memory) ? parts.get(memory).parent() : memory;
    return banks.computeIfAbsent(
        whole,
        key -> {
          bankBySize.put(sizes.get(whole), bank);
          return bank;
        });
  }

  final synchronized int bankOfBuffer(long bytes) {
    return bankBySize.get(bytes);
  }

  /** Returns the bank that the parameter of a {@code clSetKernelArg} is wired to. */
  static int bankOfParameter(Call set) {
    byte[] name = new byte[256];
    CL.clGetKernelArgInfo(
        set.get(0), set.get(1), CL.CL_KERNEL_ARG_NAME, name.length, Pointer.to(name), null);
    Matcher bank = BANK.matcher(new String(name, StandardCharsets.UTF_8).trim());
    return bank.find() ? Integer.parseInt(bank.group(1)) : 0;
  }

  /**
   * A buffer that is used before it is an argument lands in the default bank. Intel:
   * acl_mem.cpp:371. XRT: core/memory.cpp:279.
   */
  @Override
  String start(Queued command) {
    command.memory.forEach(memory -> settle(memory, 0));
    return super.start(command);
  }
}
