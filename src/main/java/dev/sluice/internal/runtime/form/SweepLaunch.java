package dev.sluice.internal.runtime.form;

import dev.sluice.internal.compiler.emit.Sweep;
import dev.sluice.internal.compiler.fuse.FusedLoop;
import dev.sluice.internal.compiler.ir.Interval;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.runtime.ring.Side;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** Launches ranges of a {@link Sweep}'s steps on a device. Immutable. */
public final class SweepLaunch {
  private static final long STEPS_OF_A_GPU_ITEM = 8;
  private static final long MOST_GPU_PARTIALS = 1 << 13;
  private static final long LEAST_COST_OF_A_CPU_ITEM = 1 << 16;
  private static final long HEAVY_COST = 1 << 10;
  private static final long HEAVY_GROUP = 32;

  public final Sweep sweep;

  /** The most steps of one launch, so that a cancellation is seen in time. */
  public final long largestBatch;

  private final DeviceProgram program;
  private final Side side;
  private final long cost;
  private final long group;

  public SweepLaunch(Sweep sweep, DeviceProgram program, Side side) {
    this.sweep = sweep;
    this.program = program;
    this.side = side;
    cost = sweep.cost();
    int units = side.device().computeUnits();
    boolean onHost = side.device().runsOnHost();
    largestBatch =
        Math.min(
            Math.max(
                1,
                sweep.groupItems() > 0 && sweep.partialBytes() > 0
                    ? side.budget.ringBytes() / 8 / sweep.partialBytes()
                    : 1L << 30),
            Math.max(
                onHost ? 16L * units : 1 << 12,
                (onHost ? 1L << 32 : 1L << 38) / Math.max(16, cost)));
    // Few heavy steps reach all of a GPU only in small groups.
    long wanted =
        side.isCpu()
            ? 1
            : cost > HEAVY_COST && sweep.steps() < (long) FusedLoop.GROUP * units
                ? HEAVY_GROUP
                : FusedLoop.GROUP;
    group =
        sweep.groupItems() > 0
            ? sweep.groupItems()
            : Long.highestOneBit(Math.min(wanted, program.kernel(Sweep.KERNEL).maxGroupSize()));
  }

  /** Returns the steps, with what follows the loop as one more. */
  public long end() {
    return sweep.steps() + (sweep.finishes() ? 1 : 0);
  }

  /**
   * With reductions, every batch has the same groups, as each has its place among the partial
   * results.
   */
  private long groups(long batch) {
    long steps = sweep.partialBytes() > 0 ? Math.min(sweep.steps(), largestBatch) : batch;
    long units = side.device().computeUnits();
    return sweep.groupItems() > 0
        ? batch
        : side.isCpu()
            ? Math.min(16 * units, steps / (LEAST_COST_OF_A_CPU_ITEM / Math.max(16, cost) + 1) + 2)
            : Math.min(
                sweep.partialBytes() > 0 ? MOST_GPU_PARTIALS : 1L << 20,
                (Math.max(Math.min(steps, FusedLoop.GROUP * units), steps / STEPS_OF_A_GPU_ITEM)
                        + group
                        - 1)
                    / group);
  }

  public long partialBytes() {
    return sweep.partialBytes() * groups(Math.min(sweep.steps(), largestBatch));
  }

  /**
   * Launches the steps from one to before another, as one command for a link.
   *
   * @param values gives what the stages' launches and rings decide, and the partial results
   */
  public void launch(
      CommandQueue queue,
      Function<Sweep.Argument, KernelValue> values,
      long from,
      long to,
      Interval steady,
      CommandQueue.Link link) {
    long last = Math.min(to, sweep.steps());
    List<KernelValue> all = new ArrayList<>(sweep.arguments().size());
    for (Sweep.Argument argument : sweep.arguments()) {
      all.add(
          argument instanceof Sweep.Known known
              ? new KernelValue.Bytes(
                  Arrays.copyOf(
                      ((KernelValue.Bytes) KernelValue.ofLong(known.value())).array(),
                      Storage.bytes(known.type())))
              : !(argument instanceof Sweep.OfLaunch own)
                  ? values.apply(argument)
                  : switch (own) {
                    case FROM -> KernelValue.ofLong(from);
                    case TO -> KernelValue.ofLong(last);
                    case STEADY_FROM -> KernelValue.ofLong(steady.least());
                    case STEADY_TO -> KernelValue.ofLong(Math.min(last, steady.most() + 1));
                    case PARTIAL_COUNT -> KernelValue.ofLong(groups(1));
                    case PARTIALS -> values.apply(argument);
                  });
    }
    if (from < last) {
      queue.launch(
          program.kernel(Sweep.KERNEL),
          all,
          Range.linear(groups(last - from) * group, group),
          link.part(true, to == last));
    }
    if (to > last) {
      DeviceKernel finish = program.kernel(Sweep.FINISH);
      long items = Math.min(group, Long.highestOneBit(finish.maxGroupSize()));
      queue.launch(finish, all, Range.linear(items, items), link.part(from >= last, true));
    }
  }
}
