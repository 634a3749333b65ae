package dev.sluice.algorithms;

import dev.sluice.KernelCall;
import dev.sluice.type.DeviceInfo;

/**
 * How kernels cut a buffer: groups of {@code side * side} work-items, each with so many elements.
 */
record Tiling(int side, int items) {
  private static final int SERIAL_ITEMS = 16_384;

  /** Returns the widest tiling whose local memory fits, given what each work-item needs of it. */
  static Tiling of(DeviceInfo device, boolean wide, int items, long itemBytes) {
    for (int side = 16; wide && side >= 4; side /= 2) {
      if ((long) side * side <= device.maxGroupSize()
          && itemBytes * side * side <= device.localMemoryBytes()) {
        return new Tiling(side, items);
      }
    }
    return new Tiling(1, SERIAL_ITEMS);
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
