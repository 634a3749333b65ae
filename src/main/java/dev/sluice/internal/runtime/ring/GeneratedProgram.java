package dev.sluice.internal.runtime.ring;

import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.Memory;

/**
 * A program that Sluice has generated. The driver's program is released when nothing refers to this
 * object any more, so whoever uses one of its kernels must hold it. Immutable.
 */
public final class GeneratedProgram {
  public final DeviceProgram device;

  GeneratedProgram(DeviceProgram device) {
    this.device = device;
    Memory.CLEANER.register(this, device::close);
  }
}
