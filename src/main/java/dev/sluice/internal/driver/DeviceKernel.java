package dev.sluice.internal.driver;

import dev.sluice.error.DriverException;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.internal.driver.call.JoclInternals;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;
import org.jspecify.annotations.Nullable;

/**
 * A kernel object. It remembers its arguments, since setting one through JOCL costs a good part of
 * a launch. Its monitor guards them.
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

  /** What launches use. It is the first object, which answers queries, until that is replaced. */
  cl_kernel id;

  private final cl_kernel first;
  private final Supplier<cl_kernel> maker;
  private final Parameters parameters;
  private boolean hasSharedList;
  private @Nullable KernelValue[] current = {};
  private Extents extents = new Extents(Range.SINGLE);
  private final ByteBuffer scratch =
      ByteBuffer.allocateDirect(SCRATCH_BYTES).order(ByteOrder.nativeOrder());
  private final Pointer scratchPointer = JoclInternals.FOUND.pointerTo(scratch);

  DeviceKernel(Context context, Supplier<cl_kernel> maker) {
    this(context, maker.get(), maker);
  }

  private DeviceKernel(Context context, cl_kernel id, Supplier<cl_kernel> maker) {
    super(context);
    this.id = id;
    this.maker = maker;
    first = id;
    parameters = new Parameters(id, context.device());
    parameters
        .streams()
        .forEach(
            slot -> Calls.attempt("clSetKernelArg", () -> CL.clSetKernelArg(id, slot, 8, null)));
  }

  @SuppressWarnings("ReferenceEquality") // Comparing the lists would cost as much as copying them.
  Extents extents(Range range) {
    if (extents.range != range) {
      extents = new Extents(range);
    }
    return extents;
  }

  private static boolean shares(KernelValue[] arguments) {
    for (KernelValue value : arguments) {
      if (value instanceof Memory memory && memory.shared != null) {
        return true;
      }
    }
    return false;
  }

  void set(KernelValue[] arguments) {
    // Nothing makes a kernel object forget shared memory, and launches fail once that is freed.
    if (hasSharedList && !shares(arguments)) {
      cl_kernel fresh = maker.get();
      releaseReplacement();
      id = fresh;
      current = new KernelValue[0];
      hasSharedList = false;
    }
    if (current.length < arguments.length) {
      current = Arrays.copyOf(current, arguments.length);
    }
    for (int i = 0; i < arguments.length; i++) {
      KernelValue value = arguments[i];

      if (!Objects.equals(value, current[i])) {
        int index = parameters.slot(i);
        current[i] = null;
        require(i, Calls.attempt("clSetKernelArg", () -> set(index, value)));
        current[i] = value;
      }
    }
  }

  private void require(int index, int code) {
    if (code == 0) {
      return;
    }
    DriverException failure = Calls.failure("clSetKernelArg for argument " + index, code);
    throw context.device().isXrt() && code == CL.CL_MEM_OBJECT_ALLOCATION_FAILURE
        ? new DriverException(
            failure.getMessage()
                + "\n"
                + "note: the argument's bank is full, or the buffer lies in another. A buffer stays"
                + " in the bank of its first kernel argument, so copy it to one for this argument,"
                + " and load the binary again",
            code)
        : failure;
  }

  /** Returns whether the driver takes this memory for a parameter. */
  public boolean accepts(int index, Memory memory) {
    return ask(() ->
            Calls.optional(
                () -> {
                  show(index, memory.id);
                  return true;
                }))
        .isPresent();
  }

  /** Sets a new buffer as an argument, from which a board's runtime learns its bank. */
  synchronized void show(int index, cl_mem buffer) {
    if (index < current.length) {
      current[index] = null;
    }
    require(
        index,
        Calls.attempt(
            "clSetKernelArg", () -> setHandle(parameters.slot(index), buffer.getNativePointer())));
  }

  /**
   * A kernel may follow stored pointers only into the allocations that the driver was told of. It
   * keeps that list, and on AMD's GPUs a launch fails if one of them has been freed. So this renews
   * the list, and returns its memory, of which the caller must let go.
   */
  List<Memory> reach(KernelValue[] arguments) {
    if (!shares(arguments)) {
      return List.of();
    }
    List<Memory> listed = context.memories().holdShared();
    long[] addresses = listed.stream().mapToLong(Memory::sharedAddress).toArray();
    int code =
        Calls.attempt(
            "clSetKernelExecInfo",
            () ->
                CL.clSetKernelExecInfo(
                    id,
                    CL.CL_KERNEL_EXEC_INFO_SVM_PTRS,
                    8L * addresses.length,
                    Pointer.to(addresses)));
    if (code != 0) {
      listed.forEach(Memory::letGo);
    }
    Calls.check("clSetKernelExecInfo", code);
    hasSharedList = true;
    return listed;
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

  private <T> T ask(Supplier<T> question) {
    return unlessReleased("the kernel's program", question);
  }

  private Calls.Query groupQuery(int question) {
    return (size, value, out) ->
        CL.clGetKernelWorkGroupInfo(first, context.device().id, question, size, value, out);
  }

  public long maxGroupSize() {
    long reported =
        ask(
            () ->
                Calls.number("clGetKernelWorkGroupInfo", groupQuery(CL.CL_KERNEL_WORK_GROUP_SIZE)));
    // NVIDIA reports 256 for every kernel, and runs larger groups where the registers suffice.
    // XRT reports 0 for a kernel whose source gives no size.
    return context.device().isNvidia() || reported == 0
        ? context.device().maxGroupSize()
        : reported;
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
    return parameters.count();
  }

  /**
   * Returns whether the last two parameters may have been added for printf, so that a call may
   * leave them out.
   */
  public boolean mayEndInPrintf() {
    return ask(parameters::mayEndInPrintf);
  }

  /** Describes a parameter, unless the program is a binary without that information. */
  public Optional<Described> parameter(int index) {
    return parameters.describe(index);
  }

  /** Returns whether the kernel writes or reads a pipe, where the driver says. */
  public Optional<Boolean> writesPipe(int index) {
    return ask(() -> parameters.writesPipe(index));
  }

  private void releaseReplacement() {
    if (!id.equals(first)) {
      Calls.attempt("clRelease", () -> CL.clReleaseKernel(id));
    }
  }

  @Override
  int release() {
    releaseReplacement();
    return CL.clReleaseKernel(first);
  }
}
