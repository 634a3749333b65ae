package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.transform.fusion.Fusion;
import dev.sluice.internal.compiler.transform.sweep.StepLoop;
import java.util.List;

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

  /**
   * How much more stages may compute without their state than with it. A CPU makes up for some of
   * that with vectors.
   */
  private static final long MOST_CPU_FACTOR = 6;

  private static final long MOST_GPU_FACTOR = 16;
  private static final long LIGHT_STAGE = 32;
  private static final long LEAST_COST = 128;
  private static final long LARGE_KERNEL = 10_000;
  private static final long WORTH_TUNING = 1 << 26;

  /** Steps that cost more must be enough to keep the device busy. */
  private static final long LONG_STEP = 1 << 16;

  /** A cancellation must not wait for more. */
  private static final long LONGEST_STEP = 1 << 26;

  /** Returns the ticks of a cost below which one work-item ends before a batch is set up. */
  public long fewestTicks(long cost) {
    return isEager
        ? 4
        : device.runsOnHost() ? Math.max(64, LEAST_CPU_WORK / Math.max(16, cost)) : LEAST_GPU_TICKS;
  }

  /** Returns the iterations for which the fused loop of an endless stage is made. */
  long endlessSteps() {
    return isEager ? 1 << 10 : 1 << 28;
  }

  /** Returns whether stages between the host's ends should take turns in one work-item. */
  boolean prefersOneCommand(Request request) {
    return request.ends() == Request.HostEnds.SMALL && !isEager;
  }

  /** On a CPU, the serial form of such a stage moves elements about as fast as memory does. */
  boolean isLightPoller(NormalForm form) {
    return !isEager
        && device.runsOnHost()
        && form.all(Effect.Transfer.class).stream().anyMatch(Effect.Transfer::polls)
        && form.all(Effect.Loop.class).size() == 1
        && Effects.size(form.effects()) < LIGHT_STAGE;
  }

  /** Returns the rows of a nest that keep the device busy enough, one for each work-item. */
  long fewestRows() {
    return isEager ? 16 : device.units() * (device.runsOnHost() ? 8L : 64L);
  }

  /** Returns whether fewer and longer steps save enough, and still keep the device busy. */
  boolean prefers(Fusion unrolled, Fusion other) {
    return isEager || unrolled.totalCost() < (keepsBusy(unrolled) ? 0.8 : 0.4) * other.totalCost();
  }

  /**
   * Returns whether a loop computes its stages' values so often that it may do better to keep them.
   */
  boolean repeatsMuch(Fusion loop) {
    return isEager || (isWorthTuning(loop) && !loop.hasLoops() && loop.totalCost() > loop.work());
  }

  /** Returns whether several kernels save more than the memory between them costs. */
  boolean prefers(List<Fusion> layers, Fusion whole) {
    return isEager
        || layers.stream()
                .mapToDouble(
                    loop ->
                        loop.totalCost() + (double) loop.stepCount() * (double) loop.storedBytes())
                .sum()
            < 0.7 * whole.totalCost();
  }

  /** Returns whether a loop runs long enough to try several kernels for it. */
  boolean isWorthTuning(Fusion loop) {
    return isEager || loop.totalCost() >= WORTH_TUNING;
  }

  /** Returns whether a driver would take long to compile a loop. */
  boolean isLarge(Fusion loop) {
    return Effects.size(loop.loop.body()) > LARGE_KERNEL;
  }

  /** Returns whether one work-item would compute some loops in about the time of a launch. */
  boolean isBrief(List<Fusion> loops) {
    return loops.stream().mapToDouble(loop -> loop.totalCost() + (double) loop.finishCost()).sum()
        < LONG_STEP;
  }

  /** Returns whether some steps are so few for their work that no loop need be made to see it. */
  boolean areTooFew(long steps, double work) {
    return !isEager && steps < 4L * device.units() && work > 16.0 * LONG_STEP * (double) steps;
  }

  boolean hasEnoughRows(StepLoop loop) {
    return loop.steps() >= (isEager ? 2 : 4L * device.units()) && loop.cost() <= LONGEST_STEP;
  }

  boolean keepsBusy(Fusion loop) {
    return loop.phase() >= (isEager ? 64 : (long) device.units() * device.lanes() * 16);
  }

  /** Returns the bytes that each ring of a chain should have, so that they stay in the caches. */
  long chainRingBytes() {
    return isEager ? 256 : device.runsOnHost() ? (1L << 20) * device.units() : 1L << 28;
  }

  /**
   * Throws an {@link Obstacle} unless a fused loop is likely to beat the stages as they are
   * written.
   */
  public void checkPays(List<Fusion> loops) {
    Fusion last = loops.get(loops.size() - 1);
    long factor = device.runsInLockStep() ? MOST_GPU_FACTOR : MOST_CPU_FACTOR;
    if (loops.stream()
            .mapToDouble(loop -> (double) loop.stepCount() * (double) (loop.cost() - LEAST_COST))
            .sum()
        > (double) factor * last.work()) {
      throw last.obstacle("it takes too much to compute its state again");
    }
    for (Fusion loop : loops) {
      if (loop.finishCost() > LONG_STEP
          || (loop.stepCount() < 2 && loop.hasLoops())
          || loop.cost() > LONGEST_STEP
          || (loop.cost() > LONG_STEP && loop.phase() < 4L * device.units())
          || (loop.phase() < loop.stepCount()
              && loop.phase() * loop.cost() < leastWorkOfALaunch())) {
        throw loop.obstacle("too few of its iterations are independent");
      }
    }
  }

  /** Returns the values that one work-item computes in the time that a launch takes. */
  private long leastWorkOfALaunch() {
    return isEager ? 0 : device.runsOnHost() ? 1 << 17 : 1 << 15;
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
            ? runs < 1.3 || runs * rivals < Math.min(chunks, device.units())
            : chunks > runs * (double) slowness(cpuBeside));
  }

  /** Returns how much slower a work-item is than the fastest place for serial code. */
  public long slowness(boolean cpuBeside) {
    return cpuBeside && !device.runsOnHost() ? CORE_TO_ITEM : 1;
  }
}
