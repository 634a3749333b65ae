package dev.sluice.internal.runtime.form;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.runtime.ring.GeneratedProgram;
import java.lang.ref.Reference;

/** One launch of a generated kernel. It keeps the kernel's program from being released. */
@SuppressWarnings("ArrayRecordComponent") // Nobody compares launches.
record KernelLaunch(
    GeneratedProgram program, DeviceKernel kernel, KernelValue[] arguments, Range range) {
  void launch(CommandQueue queue, Link link) {
    try {
      queue.launch(kernel, arguments, range, link);
    } finally {
      Reference.reachabilityFence(program);
    }
  }
}
