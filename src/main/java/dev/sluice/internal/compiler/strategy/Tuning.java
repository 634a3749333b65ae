package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.ir.DeviceModel;

/**
 * When a parallel form pays on a device.
 *
 * @param isEager makes stages run in parallel however short they are, so that short streams cross
 *     seams and batches
 */
public record Tuning(DeviceModel device, boolean isEager) {
  private static final long LEAST_CPU_WORK = 1 << 19;
  private static final long LEAST_GPU_TICKS = 512;

  /** A core of a CPU is some thirty times as fast as a work-item of a GPU. */
  private static final long CORE_TO_ITEM = 30;

  /** Returns the ticks of a cost below which one work-item ends before a batch is set up. */
  public long fewestTicks(long cost) {
    return isEager
        ? 4
        : device.runsOnHost() ? Math.max(64, LEAST_CPU_WORK / Math.max(16, cost)) : LEAST_GPU_TICKS;
  }

  /** Returns the rows of a nest that keep the device busy enough, one for each work-item. */
  long fewestRows() {
    return isEager ? 16 : device.units() * (device.runsOnHost() ? 8L : 64L);
  }

  /** Returns the chunks that keep the device busy. */
  public long chunks() {
    return isEager ? 64 : device.units() * (device.runsOnHost() ? 4L : 1024L);
  }

  /** Returns the fewest ticks of a chunk, given the iterations of one. */
  public long shortestChunk(long weight) {
    return isEager || weight > 1 ? 1 : 32;
  }

  /** Returns the most ticks of a batch, so that a cancellation is seen in time. */
  public long mostTicks(DeviceModel planning, long cost) {
    return Math.min(
        planning.runsOnHost() ? 1L << 28 : 1L << 23,
        Long.highestOneBit((device.runsOnHost() ? 1L << 30 : 1L << 37) / Math.max(16, cost)));
  }

  /**
   * Returns whether chunks beat one work-item, given their number and how often they run each tick.
   */
  public boolean pays(double chunks, double runs, int rivals, boolean cpuBeside) {
    return isEager
        || (device.runsOnHost()
            ? runs < 1.3 || runs * rivals <= Math.min(chunks, device.units())
            : chunks > runs * (double) (cpuBeside ? CORE_TO_ITEM : 1));
  }
}
