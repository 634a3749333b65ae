package dev.sluice.algorithms;

import dev.sluice.KernelCall;
import dev.sluice.Program;
import dev.sluice.type.DeviceInfo;
import java.util.function.Function;

/**
 * How kernels cut a buffer: groups of {@code side * side} work-items, each with so many elements.
 */
record Tiling(int side, int items) {
  private static final int SERIAL_ITEMS = 16_384;

  /** These make whole waves on a GPU whose units hold 2, 3, 4 or 6 groups at a time. */
  private static final long GROUPS_PER_UNIT = 12;

  /** A tiling, and the program that was built for it. */
  record Built(Tiling tiling, Program program) {}

  /**
   * Builds the widest tiling that each kernel's own limit allows, and whose local memory fits,
   * given what each work-item needs of it.
   */
  static Built widest(Job job, Code code, int items, long itemBytes, String... files) {
    Kernels kernels = job.kernels;
    Function<Tiling, Program> build = tiling -> job.program(code, tiling.defines(), files);
    long most =
        kernels.wide
            ? Math.min(
                kernels.cl.device().maxGroupSize(),
                kernels.cl.device().localMemoryBytes() / itemBytes)
            : 1;
    for (int side = 16; side >= 4; side /= 2) {
      if ((long) side * side <= most) {
        Tiling tiling = new Tiling(side, items);
        Program program = build.apply(tiling);
        most =
            program.kernelNames().stream()
                .mapToLong(name -> program.kernel(name).maxGroupSize())
                .reduce(most, Math::min);
        if ((long) side * side <= most) {
          return new Built(tiling, program);
        }
      }
    }
    return serial(job, code, files);
  }

  /** Builds for groups of one work-item. */
  static Built serial(Job job, Code code, String... files) {
    Tiling serial = new Tiling(1, SERIAL_ITEMS);
    return new Built(serial, job.program(code, serial.defines(), files));
  }

  int group() {
    return side * side;
  }

  /** Returns the groups of a kernel in which each takes tile after tile. */
  long striding(long count, DeviceInfo device) {
    return side == 1
        ? tiles(count)
        : Math.min(tiles(count), GROUPS_PER_UNIT * device.computeUnits());
  }

  /** Returns a call with at least so many work-items. */
  KernelCall overItems(KernelCall call, long count) {
    return call.over((count + group() - 1) / group() * group());
  }

  long tiles(long count) {
    long tile = (long) side * side * items;
    return Math.max(1, (count + tile - 1) / tile);
  }

  KernelCall over(KernelCall call, long count) {
    return call.over(tiles(count) * side * side);
  }

  private String defines() {
    return "#define SIDE " + side + "\n#define ITEMS " + items + "\n";
  }
}
