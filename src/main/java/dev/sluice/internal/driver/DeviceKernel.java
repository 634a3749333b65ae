package dev.sluice.internal.driver;

import dev.sluice.error.DriverException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_kernel;
import org.jspecify.annotations.Nullable;

/**
 * A kernel object. It remembers its arguments, since setting one through JOCL costs a good part of
 * a launch.
 */
public final class DeviceKernel extends Context.Handle {
  /** A parameter as the driver describes it. The space is a keyword such as "global". */
  public record Described(String name, String typeName, String space, boolean isConst) {}

  /** A range as the driver takes it. */
  static final class Extents {
    final long[] global;
    final long @Nullable [] group;
    final long @Nullable [] offset;
    private final Range range;

    private Extents(Range range) {
      this.range = range;
      global = array(range.global());
      group = range.group().isEmpty() ? null : array(range.group());
      offset = range.offset().isEmpty() ? null : array(range.offset());
    }

    private static long[] array(List<Long> sizes) {
      long[] array = new long[sizes.size()];
      Arrays.setAll(array, sizes::get);
      return array;
    }
  }

  private static final int SCRATCH_BYTES = 128;

  final cl_kernel id;
  private @Nullable KernelValue[] current = {};
  private Extents extents = new Extents(Range.SINGLE);
  private final ByteBuffer scratch =
      ByteBuffer.allocateDirect(SCRATCH_BYTES).order(ByteOrder.nativeOrder());
  private final Pointer scratchPointer = JoclInternals.addressOf(scratch);

  DeviceKernel(Context context, cl_kernel id) {
    super(context);
    this.id = id;
  }

  @SuppressWarnings("ReferenceEquality") // Comparing the lists would cost as much as copying them.
  Extents extents(Range range) {
    if (extents.range != range) {
      extents = new Extents(range);
    }
    return extents;
  }

  void set(KernelValue[] arguments) {
    if (current.length < arguments.length) {
      current = Arrays.copyOf(current, arguments.length);
    }
    for (int i = 0; i < arguments.length; i++) {
      KernelValue value = arguments[i];
      if (value instanceof Memory memory && memory.shared != null) {
        reachAllSharedMemory();
      }
      if (!Objects.equals(value, current[i])) {
        int index = i;
        current[i] = null;
        Calls.run("clSetKernelArg", () -> set(index, value));
        current[i] = value;
      }
    }
  }

  /** A kernel may follow stored pointers only into the allocations that the driver was told of. */
  private void reachAllSharedMemory() {
    long[] addresses =
        context.memories().sharedAddresses.stream().mapToLong(Long::longValue).toArray();
    Calls.run(
        "clSetKernelExecInfo",
        () ->
            CL.clSetKernelExecInfo(
                id, CL.CL_KERNEL_EXEC_INFO_SVM_PTRS, 8L * addresses.length, Pointer.to(addresses)));
  }

  private int set(int index, KernelValue value) {
    if (value instanceof Memory memory) {
      return memory.shared != null
          ? CL.clSetKernelArgSVMPointer(id, index, memory.shared)
          : setHandle(index, memory.id.getNativePointer());
    }
    if (value instanceof DeviceSampler sampler) {
      return setHandle(index, sampler.id.getNativePointer());
    }
    if (value instanceof KernelValue.Bytes copy) {
      byte[] bytes = copy.array();
      if (bytes.length > SCRATCH_BYTES) {
        return CL.clSetKernelArg(id, index, bytes.length, Pointer.to(bytes));
      }
      scratch.put(0, bytes);
      return CL.clSetKernelArg(id, index, bytes.length, scratchPointer);
    }
    return CL.clSetKernelArg(
        id, index, value instanceof KernelValue.Local local ? local.bytes() : 8, null);
  }

  private int setHandle(int index, long handle) {
    scratch.putLong(0, handle);
    return CL.clSetKernelArg(id, index, 8, scratchPointer);
  }

  private Calls.Query groupQuery(int question) {
    return (size, value, out) ->
        CL.clGetKernelWorkGroupInfo(id, context.device().id, question, size, value, out);
  }

  public long maxGroupSize() {
    long reported =
        Calls.number("clGetKernelWorkGroupInfo", groupQuery(CL.CL_KERNEL_WORK_GROUP_SIZE));
    // NVIDIA reports 256 for every kernel, and runs larger groups where the registers suffice.
    return context.device().isNvidia() ? context.device().maxGroupSize() : reported;
  }

  /**
   * Returns the local memory that the kernel declares. Ask before the first launch, which adds that
   * of the arguments.
   */
  public long localBytes() {
    return Calls.number("clGetKernelWorkGroupInfo", groupQuery(CL.CL_KERNEL_LOCAL_MEM_SIZE));
  }

  /** Returns the three sizes of {@code reqd_work_group_size}, or none. */
  public List<Long> requiredGroup() {
    long[] sizes = new long[3];
    Calls.run(
        "clGetKernelWorkGroupInfo",
        () -> groupQuery(CL.CL_KERNEL_COMPILE_WORK_GROUP_SIZE).ask(24, Pointer.to(sizes), null));
    return sizes[0] == 0 ? List.of() : LongStream.of(sizes).boxed().toList();
  }

  public int parameterCount() {
    return (int)
        Calls.number(
            "clGetKernelInfo",
            (size, value, out) -> CL.clGetKernelInfo(id, CL.CL_KERNEL_NUM_ARGS, size, value, out));
  }

  /** Describes a parameter, unless the program is a binary without that information. */
  public Optional<Described> parameter(int index) {
    IntFunction<Calls.Query> query =
        question ->
            (size, value, out) -> CL.clGetKernelArgInfo(id, index, question, size, value, out);
    try {
      String space =
          switch ((int)
              Calls.number("clGetKernelArgInfo", query.apply(CL.CL_KERNEL_ARG_ADDRESS_QUALIFIER))) {
            case CL.CL_KERNEL_ARG_ADDRESS_GLOBAL -> "global";
            case CL.CL_KERNEL_ARG_ADDRESS_LOCAL -> "local";
            case CL.CL_KERNEL_ARG_ADDRESS_CONSTANT -> "constant";
            default -> "none";
          };
      long qualifiers =
          Calls.number("clGetKernelArgInfo", query.apply(CL.CL_KERNEL_ARG_TYPE_QUALIFIER));
      return Optional.of(
          new Described(
              Calls.text("clGetKernelArgInfo", query.apply(CL.CL_KERNEL_ARG_NAME)),
              Calls.text("clGetKernelArgInfo", query.apply(CL.CL_KERNEL_ARG_TYPE_NAME)),
              space,
              (qualifiers & CL.CL_KERNEL_ARG_TYPE_CONST) != 0));
    } catch (DriverException e) {
      return Optional.empty();
    }
  }

  @Override
  int release() {
    return CL.clReleaseKernel(id);
  }
}
