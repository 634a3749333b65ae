package dev.sluice.internal.runtime.form;

import dev.sluice.internal.runtime.ring.Side;

/** When a parallel form pays. */
public final class Tuning {
  /** A system property that makes stages run in chunks however short they are. Tests use it. */
  public static final String EAGER = "sluice.eagerChunks";

  private static final long LEAST_CPU_WORK = 1 << 19;
  private static final long LEAST_GPU_TICKS = 512;

  private Tuning() {}

  public static boolean eager() {
    return Boolean.getBoolean(EAGER);
  }

  /** Returns the ticks of a cost below which one work-item ends before a batch is set up. */
  public static long fewestTicks(Side side, long cost) {
    return eager()
        ? 4
        : side.device().runsOnHost()
            ? Math.max(64, LEAST_CPU_WORK / Math.max(16, cost))
            : LEAST_GPU_TICKS;
  }

  /** Returns the rows of a nest that keep a device busy enough, one for each work-item. */
  static long fewestRows(Side side) {
    return eager() ? 16 : side.device().computeUnits() * (side.device().runsOnHost() ? 8L : 64L);
  }

  /** Returns the chunks that keep a device busy. */
  static long chunks(Side side) {
    return eager() ? 64 : side.device().computeUnits() * (side.device().runsOnHost() ? 4L : 1024L);
  }

  /** Returns the fewest ticks of a chunk, given the iterations of one. */
  static long shortestChunk(long weight) {
    return eager() || weight > 1 ? 1 : 32;
  }

  /** Returns the most ticks of a batch, so that a cancellation is seen in time. */
  static long mostTicks(Side side, Side planning, long cost) {
    return Math.min(
        planning.device().runsOnHost() ? 1L << 28 : 1L << 23,
        Long.highestOneBit(
            (side.device().runsOnHost() ? 1L << 30 : 1L << 37) / Math.max(16, cost)));
  }

  /**
   * Returns whether chunks beat one work-item, given their number and how often they run each tick.
   */
  static boolean pays(Side side, double chunks, double runs, int rivals, boolean cpuBeside) {
    // A core of a CPU is some thirty times as fast as a work-item of a GPU.
    return eager()
        || (side.device().runsOnHost()
            ? runs < 1.3 || runs * rivals <= Math.min(chunks, side.device().computeUnits())
            : chunks > runs * (cpuBeside ? 30 : 1));
  }
}
