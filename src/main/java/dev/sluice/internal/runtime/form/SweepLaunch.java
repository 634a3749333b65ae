package dev.sluice.internal.runtime.form;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Parameter;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.transform.sweep.Spreading;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.runtime.ring.Processor;
import java.util.ArrayList;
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
  private static final long LIGHT_COST = 128;
  private static final long MOST_PHASES_OF_A_BATCH = 256;

  public final Sweep sweep;

  /** The most steps of one launch, so that a cancellation is seen in time. */
  public final long largestBatch;

  private final BuiltKernels kernels;
  private final DeviceModel device;
  private final long group;

  /**
   * Where a ring lies.
   *
   * @param count its slots, a power of two
   * @param first the number of the stage's first element
   */
  record Slots(KernelValue memory, long base, long count, long first) {}

  public SweepLaunch(Sweep sweep, BuiltKernels kernels, Processor processor) {
    this.sweep = sweep;
    this.kernels = kernels;
    device = processor.tuning.device();
    long fitting =
        Math.min(
            Math.max(
                1,
                sweep.groupItems() > 0 && sweep.partialBytes() > 0
                    ? processor.budget.ringBytes() / 8 / sweep.partialBytes()
                    : 1L << 30),
            Math.max(
                device.runsOnHost() ? 16L * device.units() : 1 << 12,
                (device.runsOnHost() ? 1L << 32 : 1L << 38) / Math.max(16, sweep.cost())));
    largestBatch =
        sweep.phase() < sweep.steps()
            ? Math.min(fitting, MOST_PHASES_OF_A_BATCH * sweep.phase())
            : fitting;
    // Few heavy steps reach all of a GPU only in small groups.
    long wanted =
        !device.runsInLockStep()
                || (sweep.cost() > HEAVY_COST
                    && sweep.phase() < (long) Spreading.GROUP * device.units())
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
                (Math.max(
                            Math.min(steps, Spreading.GROUP * units),
                            steps / (sweep.cost() > LIGHT_COST ? 1 : STEPS_OF_A_GPU_ITEM))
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
   * Returns the launches of the steps from one to before another. On a CPU each stays within one
   * lap of each ring, and so do the delays of its steady steps.
   *
   * @param launches the arguments of each stage, by its number
   */
  List<KernelLaunch> calls(
      Map<Integer, List<KernelValue>> launches,
      KernelValue partials,
      List<Slots> rings,
      long from,
      long to) {
    List<KernelLaunch> calls = new ArrayList<>();
    for (long first = from, end; first < to; first = end) {
      long[] origins = new long[rings.size()];
      long warm = sweep.steady().least();
      end = Math.min(to, sweep.endOfPhase(first));
      for (int i = 0; i < origins.length; i++) {
        Sweep.Ring use = sweep.rings().get(i);
        Slots slots = rings.get(i);
        origins[i] = slots.first - ((slots.first + use.moved(first)) & -slots.count);
        if (use.movesAlong() && !device.runsInLockStep() && sweep.groupItems() == 0) {
          end = use.lastWithin(slots.count - origins[i], first, end);
          warm =
              Math.max(
                  warm,
                  end == first
                      ? first + 1
                      : use.lastWithin(use.history() - origins[i] - 1, first - 1, end) + 1);
        }
      }
      end = Math.max(end, first + 1);
      long last = Math.min(end, sweep.steps());
      Function<Parameter, KernelValue> arguments =
          arguments(launches, partials, rings, origins, new Interval(first, last), warm);
      if (first < last) {
        calls.add(call(Sweep.KERNEL, arguments, Range.linear(groups(last - first) * group, group)));
      }
      if (end > last) {
        long items =
            Math.min(group, Long.highestOneBit(kernels.kernel(Sweep.FINISH).maxGroupSize()));
        calls.add(call(Sweep.FINISH, arguments, Range.linear(items, items)));
      }
    }
    return calls;
  }

  private KernelLaunch call(
      String kernel, Function<Parameter, KernelValue> arguments, Range range) {
    return new KernelLaunch(
        kernels.program(),
        kernels.kernel(kernel),
        kernels.arguments(kernel, arguments).toArray(KernelValue[]::new),
        range);
  }

  private Function<Parameter, KernelValue> arguments(
      Map<Integer, List<KernelValue>> launches,
      KernelValue partials,
      List<Slots> rings,
      long[] origins,
      Interval steps,
      long warm) {
    return parameter -> {
      int number = BuiltKernels.number(parameter);
      if (stageOf(parameter) >= 0) {
        return requireNonNull(launches.get(stageOf(parameter))).get(number);
      }
      return switch ((Sweep.Role) requireNonNull(BuiltKernels.role(parameter))) {
        case FROM -> KernelValue.ofLong(steps.least());
        case TO -> KernelValue.ofLong(steps.most());
        case STEADY_FROM -> KernelValue.ofLong(warm);
        case STEADY_TO -> KernelValue.ofLong(Math.min(steps.most(), sweep.steady().most() + 1));
        case PARTIAL_COUNT -> KernelValue.ofLong(groups(1));
        case PARTIALS -> partials;
        case RING -> rings.get(number).memory;
        case BASE -> KernelValue.ofLong(rings.get(number).base);
        case MASK -> KernelValue.ofLong(rings.get(number).count - 1);
        case ORIGIN -> KernelValue.ofLong(origins[number]);
      };
    };
  }
}
