package dev.sluice.samples;

import static dev.sluice.type.ElementType.INT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Pipe;
import dev.sluice.Program;
import dev.sluice.Sluice;

/**
 * A quicksort in OpenCL 2.0: blocks come from a pipe, work-group scans partition them, and the
 * recursion runs on the device.
 */
public final class Quicksort {
  private static final int GROUP = 64;

  private Quicksort() {}

  /** Returns the values in ascending order. */
  public static int[] sort(Sluice cl, int[] values) {
    if (values.length == 0) {
      return values;
    }
    try (Program program = cl.programResource("kernels/samples/quicksort.cl").build();
        Pipe<int[]> blocks = cl.pipe(INT, values.length);
        DeviceBuffer<int[]> data = cl.upload(values);
        DeviceBuffer<int[]> spare = cl.buffer(INT, values.length)) {
      program
          .kernel("load")
          .args(data, values.length, blocks)
          .over((values.length + GROUP - 1L) / GROUP * GROUP)
          .groupSize(GROUP)
          .launch();
      program
          .kernel("sort")
          .args(blocks, data, spare, values.length, values[values.length / 2])
          .over(GROUP)
          .groupSize(GROUP)
          .launch();
      return data.read();
    }
  }
}
