package dev.sluice.internal.compiler.ir;

/**
 * All that the compiler knows of a device when it makes kernels for it.
 *
 * @param lanes the work-items that run in lock-step, and so should touch neighbouring addresses.
 *     With 1, each is a thread whose loops the driver turns into vectors
 * @param units the compute units
 * @param runsOnHost whether those are the cores of the host
 * @param groupItems the most work-items of a group
 * @param cacheLine the bytes that two threads should not both write
 * @param scratchBytes the global memory that generated kernels may take
 */
public record DeviceModel(
    int lanes,
    int units,
    boolean runsOnHost,
    long groupItems,
    long localBytes,
    long parameterBytes,
    int cacheLine,
    long scratchBytes) {
  private static final int GPU_LANES = 32;
  private static final int CACHE_LINE = 128;
  private static final int GPU_REGISTER_CELLS = 64;
  private static final long SCRATCH_BYTES = 64 << 20;

  /** Returns a device whose work-items are threads. */
  public static DeviceModel ofThreads(
      int units, long groupItems, long localBytes, long parameterBytes) {
    return new DeviceModel(
        1, units, true, groupItems, localBytes, parameterBytes, CACHE_LINE, SCRATCH_BYTES);
  }

  /** Returns a GPU, or a device that gets a GPU's code. */
  public static DeviceModel inLockStep(
      int units, boolean runsOnHost, long groupItems, long localBytes, long parameterBytes) {
    return new DeviceModel(
        GPU_LANES, units, runsOnHost, groupItems, localBytes, parameterBytes, 1, SCRATCH_BYTES);
  }

  public DeviceModel withScratch(long bytes) {
    return new DeviceModel(
        lanes, units, runsOnHost, groupItems, localBytes, parameterBytes, cacheLine, bytes);
  }

  public boolean runsInLockStep() {
    return lanes > 1;
  }

  /**
   * Returns the longest shift register that is faster in registers than as a window that slides
   * over memory.
   */
  public int registerCells() {
    return runsInLockStep() ? GPU_REGISTER_CELLS : 0;
  }
}
