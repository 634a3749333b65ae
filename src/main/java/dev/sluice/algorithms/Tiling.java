package dev.sluice.algorithms;

import dev.sluice.KernelCall;
import dev.sluice.Program;
import java.util.function.Function;

/**
 * How kernels cut a buffer: groups of {@code side * side} work-items, each with so many elements.
 */
record Tiling(int side, int items) {
  private static final int SERIAL_ITEMS = 16_384;

  /** A tiling, and the program that was built for it. */
  record Built(Tiling tiling, Program program) {}

  /**
   * Builds the widest tiling that each kernel's own limit allows, and whose local memory fits,
   * given what each work-item needs of it.
   */
  static Built widest(Kernels kernels, int items, long itemBytes, Function<Tiling, Program> build) {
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
    Tiling serial = new Tiling(1, SERIAL_ITEMS);
    return new Built(serial, build.apply(serial));
  }

  long tiles(long count) {
    long tile = (long) side * side * items;
    return Math.max(1, (count + tile - 1) / tile);
  }

  KernelCall over(KernelCall call, long count) {
    return call.over(tiles(count) * side * side);
  }

  String defines() {
    return "#define SIDE " + side + "\n#define ITEMS " + items + "\n";
  }
}
