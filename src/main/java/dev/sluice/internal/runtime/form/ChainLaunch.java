package dev.sluice.internal.runtime.form;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.strategy.Chain;
import dev.sluice.internal.compiler.strategy.Placement;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.order.Work;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Launches the batches of a {@link Chain}. Immutable. */
public final class ChainLaunch {
  private final Chain chain;
  private final List<SweepLaunch> launches;
  private final long partialBytes;

  /** The batches in portions that are short enough for a cancellation to wait for. */
  private final List<List<Chain.Batch>> portions = new ArrayList<>();

  public ChainLaunch(Chain chain, Function<Placement.Part, SweepLaunch> built) {
    this.chain = chain;
    launches = chain.links().stream().map(link -> built.apply(link.part())).toList();
    partialBytes =
        Layout.roundUp(
            launches.stream().mapToLong(SweepLaunch::partialBytes).sum(), Layout.LARGEST_ALIGNMENT);
    double room = 0;
    for (Chain.Batch batch : chain.batches()) {
      SweepLaunch launch = launches.get(batch.link());
      for (long from = batch.from(), to; from < batch.to(); from = to) {
        to =
            from + launch.largestBatch < Math.min(batch.to(), launch.sweep.steps())
                ? from + launch.largestBatch
                : batch.to();
        double share = (double) (to - from) / (double) launch.largestBatch;
        if (share > room) {
          portions.add(new ArrayList<>());
          room = 1;
        }
        room -= share;
        portions.get(portions.size() - 1).add(new Chain.Batch(batch.link(), from, to));
      }
    }
  }

  public int portions() {
    return portions.size();
  }

  /** Returns the memory that all portions of one launch share. */
  public long scratchBytes() {
    return partialBytes + chain.bytes();
  }

  /** Returns whether it needs nothing but some stages' arguments, and reports no bad access. */
  public boolean isPlainFor(Set<Integer> stages) {
    return launches.stream()
        .allMatch(
            launch ->
                launch.takesOnlyArgumentsOf(stages)
                    && launch.sweep.kernels().stream()
                        .allMatch(
                            kernel -> Effects.all(kernel.body(), Effect.Report.class).isEmpty()));
  }

  /**
   * Returns what launches a portion, as one command.
   *
   * @param arguments those of each stage, by its number
   */
  public Work.OnDevice portion(
      int portion, Map<Integer, List<KernelValue>> arguments, KernelValue scratch) {
    List<KernelLaunch> calls = new ArrayList<>();
    for (Chain.Batch batch : portions.get(portion)) {
      List<SweepLaunch.Slots> rings =
          chain.links().get(batch.link()).rings().stream()
              .map(
                  slots ->
                      new SweepLaunch.Slots(scratch, partialBytes + slots.base(), slots.count(), 0))
              .toList();
      calls.addAll(
          launches.get(batch.link()).calls(arguments, scratch, rings, batch.from(), batch.to()));
    }
    return (queue, link) -> {
      for (int i = 0; i < calls.size(); i++) {
        calls.get(i).launch(queue, link.part(i == 0, i == calls.size() - 1));
      }
    };
  }
}
