package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;

/** One record of bad accesses, by its memory and its number there. */
record RecordSlot(Memory records, int number) {
  /** See bounds.cl. */
  private static final int REACHES_FURTHER = 1 << 31;

  KernelValue argument(boolean reachesFurther) {
    return KernelValue.ofInt(number | (reachesFurther ? REACHES_FURTHER : 0));
  }
}
