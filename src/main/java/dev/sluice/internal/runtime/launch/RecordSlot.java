package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;

/** One record of bad accesses, by its memory and its number there. */
record RecordSlot(Memory records, int number) {
  /** Where a launch's stored pointers may lead in global memory. See bounds.cl for the bits. */
  enum Scope {
    ARGUMENTS(0),
    OTHER_MEMORY(1 << 31),
    AROUND_A_SLICE(1 << 31 | 1 << 29);

    private final int bits;

    Scope(int bits) {
      this.bits = bits;
    }
  }

  KernelValue argument(Scope scope) {
    return KernelValue.ofInt(number | scope.bits);
  }
}
