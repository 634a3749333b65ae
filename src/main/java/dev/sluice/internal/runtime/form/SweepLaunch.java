package dev.sluice.internal.runtime.form;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Parameter;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.transform.sweep.Spreading;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.runtime.ring.Side;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Launches ranges of a {@link Sweep}'s steps on a device. Immutable. */
public final class SweepLaunch {
  private static final long STEPS_OF_A_GPU_ITEM = 8;
  private static final long MOST_GPU_PARTIALS = 1 << 13;
  private static final long LEAST_COST_OF_A_CPU_ITEM = 1 << 16;
  private static final long HEAVY_COST = 1 << 10;

  public final Sweep sweep;

  /** The most steps of one launch, so that a cancellation is seen in time. */
  public final long largestBatch;

  private final BuiltKernels kernels;
  private final DeviceModel device;
  private final long group;

  /** Gives the partial results, or a fact about one of the rings. */
  public interface Supplies {
    KernelValue of(Sweep.Role role, int ring);
  }

  public SweepLaunch(Sweep sweep, BuiltKernels kernels, Side side) {
    this.sweep = sweep;
    this.kernels = kernels;
    device = side.tuning.device();
    largestBatch =
        Math.min(
            Math.max(
                1,
                sweep.groupItems() > 0 && sweep.partialBytes() > 0
                    ? side.budget.ringBytes() / 8 / sweep.partialBytes()
                    : 1L << 30),
            Math.max(
                device.runsOnHost() ? 16L * device.units() : 1 << 12,
                (device.runsOnHost() ? 1L << 32 : 1L << 38) / Math.max(16, sweep.cost())));
    // Few heavy steps reach all of a GPU only in small groups.
    long wanted =
        !device.runsInLockStep()
                || (sweep.cost() > HEAVY_COST
                    && sweep.steps() < (long) Spreading.GROUP * device.units())
            ? device.lanes()
            : Spreading.GROUP;
    group =
        sweep.groupItems() > 0
            ? sweep.groupItems()
            : Long.highestOneBit(Math.min(wanted, kernels.kernel(Sweep.KERNEL).maxGroupSize()));
  }

  /**
   * With reductions, every batch has the same groups, as each has its place among the partial
   * results.
   */
  private long groups(long batch) {
    long steps = sweep.partialBytes() > 0 ? Math.min(sweep.steps(), largestBatch) : batch;
    long units = device.units();
    return sweep.groupItems() > 0
        ? batch
        : !device.runsInLockStep()
            ? Math.min(
                16 * units, steps / (LEAST_COST_OF_A_CPU_ITEM / Math.max(16, sweep.cost()) + 1) + 2)
            : Math.min(
                sweep.partialBytes() > 0 ? MOST_GPU_PARTIALS : 1L << 20,
                (Math.max(Math.min(steps, Spreading.GROUP * units), steps / STEPS_OF_A_GPU_ITEM)
                        + group
                        - 1)
                    / group);
  }

  public long partialBytes() {
    return sweep.partialBytes() * groups(Math.min(sweep.steps(), largestBatch));
  }

  /** Returns the number of the stage whose argument a parameter is, or -1. */
  private int stageOf(Parameter parameter) {
    return parameter instanceof Input.Argument own
        ? sweep.stages().get(own.stage())
        : parameter instanceof Storage.Argument own ? sweep.stages().get(own.stage()) : -1;
  }

  public boolean takesOnlyArgumentsOf(Set<Integer> stages) {
    return kernels.source().parameters().values().stream()
        .flatMap(List::stream)
        .map(this::stageOf)
        .allMatch(stage -> stage < 0 || stages.contains(stage));
  }

  /**
   * Launches the steps from one to before another, as one command for a link.
   *
   * @param launches the arguments of each stage, by its number
   */
  public void launch(
      CommandQueue queue,
      Map<Integer, List<KernelValue>> launches,
      Supplies supplies,
      long from,
      long to,
      Interval steady,
      CommandQueue.Link link) {
    long last = Math.min(to, sweep.steps());
    Function<Parameter, KernelValue> arguments =
        parameter -> {
          if (stageOf(parameter) >= 0) {
            return requireNonNull(launches.get(stageOf(parameter)))
                .get(BuiltKernels.number(parameter));
          }
          Sweep.Role role = (Sweep.Role) requireNonNull(BuiltKernels.role(parameter));
          return switch (role) {
            case FROM -> KernelValue.ofLong(from);
            case TO -> KernelValue.ofLong(last);
            case STEADY_FROM -> KernelValue.ofLong(steady.least());
            case STEADY_TO -> KernelValue.ofLong(Math.min(last, steady.most() + 1));
            case PARTIAL_COUNT -> KernelValue.ofLong(groups(1));
            case PARTIALS, RING, BASE, MASK, ORIGIN ->
                supplies.of(role, BuiltKernels.number(parameter));
          };
        };
    if (from < last) {
      kernels.launch(
          queue,
          Sweep.KERNEL,
          arguments,
          Range.linear(groups(last - from) * group, group),
          link.part(true, to == last));
    }
    if (to > last) {
      long items = Math.min(group, Long.highestOneBit(kernels.kernel(Sweep.FINISH).maxGroupSize()));
      kernels.launch(
          queue,
          Sweep.FINISH,
          arguments,
          Range.linear(items, items),
          link.part(from >= last, true));
    }
  }
}
