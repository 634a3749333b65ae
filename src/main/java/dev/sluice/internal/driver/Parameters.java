package dev.sluice.internal.driver;

import dev.sluice.error.DriverException;
import dev.sluice.internal.driver.call.Calls;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jocl.CL;
import org.jocl.cl_kernel;

/**
 * The parameters of a kernel as its driver describes them, without those that a board's compiler
 * has added. Immutable.
 */
final class Parameters {
  /** XRT numbers them in its own way, and its fifth is a stream between kernels. */
  private static final List<String> XRT_SPACES = List.of("none", "global", "constant", "local");

  private static final int XRT_STREAM = 4;

  private final cl_kernel kernel;
  private final Device device;

  /** The driver's index of each. */
  private final int[] slots;

  private final int[] streams;

  Parameters(cl_kernel kernel, Device device) {
    this.kernel = kernel;
    this.device = device;
    int count =
        (int)
            Calls.number(
                "clGetKernelInfo",
                (size, value, out) ->
                    CL.clGetKernelInfo(kernel, CL.CL_KERNEL_NUM_ARGS, size, value, out));
    streams =
        IntStream.range(0, count)
            .filter(
                slot ->
                    device.isXrt()
                        && number(slot, CL.CL_KERNEL_ARG_ADDRESS_QUALIFIER) == XRT_STREAM)
            .toArray();
    slots =
        IntStream.range(0, count)
            .filter(slot -> Arrays.binarySearch(streams, slot) < 0 && !isForPrintf(slot))
            .toArray();
  }

  /** Intel's runtime counts the two parameters of printf, and refuses to describe them. */
  private boolean isForPrintf(int slot) {
    try {
      if (device.isBoard()) {
        Calls.text("clGetKernelArgInfo", query(slot, CL.CL_KERNEL_ARG_NAME));
      }
      return false;
    } catch (DriverException e) {
      return e.code() == CL.CL_INVALID_ARG_INDEX;
    }
  }

  /** Returns whether the last two may be those of printf, which only their names would tell. */
  boolean mayEndInPrintf() {
    return device.isBoard()
        && slots.length >= 2
        && describe(slots.length - 2)
            .filter(buffer -> buffer.name().isEmpty() && buffer.space().equals("global"))
            .isPresent()
        && describe(slots.length - 1).filter(size -> size.space().equals("none")).isPresent();
  }

  int count() {
    return slots.length;
  }

  int slot(int index) {
    return slots[index];
  }

  /** Returns the driver's indexes of the streams, which must be set to null. */
  IntStream streams() {
    return IntStream.of(streams);
  }

  Optional<DeviceKernel.Described> describe(int index) {
    int slot = slots[index];
    int space = (int) number(slot, CL.CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    if (space < 0) {
      return Optional.empty();
    }
    // XRT refuses this question, and prints an error.
    long qualifiers =
        device.isXrt() ? 0 : Math.max(0, number(slot, CL.CL_KERNEL_ARG_TYPE_QUALIFIER));
    return Optional.of(
        new DeviceKernel.Described(
            text(slot, CL.CL_KERNEL_ARG_NAME),
            text(slot, CL.CL_KERNEL_ARG_TYPE_NAME)
                .replaceAll("\\b(__)?(global|constant|local|const|restrict|volatile)\\b", "")
                .strip(),
            device.isXrt() && space < XRT_STREAM
                ? XRT_SPACES.get(space)
                : switch (space) {
                  case CL.CL_KERNEL_ARG_ADDRESS_GLOBAL -> "global";
                  case CL.CL_KERNEL_ARG_ADDRESS_LOCAL -> "local";
                  case CL.CL_KERNEL_ARG_ADDRESS_CONSTANT -> "constant";
                  default -> "none";
                },
            (qualifiers & CL.CL_KERNEL_ARG_TYPE_CONST) != 0));
  }

  /** Returns whether the kernel writes a pipe, where the driver says. */
  Optional<Boolean> writesPipe(int index) {
    long access = number(slots[index], CL.CL_KERNEL_ARG_ACCESS_QUALIFIER);
    return access == CL.CL_KERNEL_ARG_ACCESS_WRITE_ONLY
            || access == CL.CL_KERNEL_ARG_ACCESS_READ_ONLY
        ? Optional.of(access == CL.CL_KERNEL_ARG_ACCESS_WRITE_ONLY)
        : Optional.empty();
  }

  private Calls.Query query(int slot, int question) {
    return (size, value, out) -> CL.clGetKernelArgInfo(kernel, slot, question, size, value, out);
  }

  private long number(int slot, int question) {
    return Calls.optional(() -> Calls.number("clGetKernelArgInfo", query(slot, question)))
        .orElse(-1L);
  }

  private String text(int slot, int question) {
    return Calls.optional(() -> Calls.text("clGetKernelArgInfo", query(slot, question))).orElse("");
  }
}
