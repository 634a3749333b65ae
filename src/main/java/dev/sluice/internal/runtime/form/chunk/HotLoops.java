package dev.sluice.internal.runtime.form.chunk;

import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Work;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/** Says in which of a stage's loops chunks are worth a try, for launches with some inputs. */
final class HotLoops {
  private final StageKernels kernels;
  private final List<Long> weights;
  private final Inputs inputs;
  private final List<Double> ticks = new ArrayList<>();

  /**
   * Takes the iterations that a tick of each loop stands for, or 0 for a loop that is too short.
   */
  HotLoops(StageKernels kernels, List<Long> weights, Inputs known) {
    this.kernels = kernels;
    this.weights = weights;
    inputs = known;
    for (int i = 0; i < weights.size(); i++) {
      OptionalLong iterations =
          Work.iterations(List.of(kernels.stage.loops.get(i).facts.source), known);
      ticks.add(
          iterations.isEmpty()
              ? Double.POSITIVE_INFINITY
              : (double) iterations.getAsLong() / (double) Math.max(1, weights.get(i)));
    }
  }

  /** Tells the searches for warm-ups of a launch, and returns the loops of that launch. */
  HotLoops launched(List<Long> newWeights, Inputs known) {
    HotLoops own =
        newWeights.equals(weights) && known.equals(inputs)
            ? this
            : new HotLoops(kernels, newWeights, known);
    for (int i = 0; i < own.ticks.size(); i++) {
      kernels.warmUps.get(i).launched(own.ticks.get(i));
    }
    return own;
  }

  long weight(int loop) {
    return weights.get(loop);
  }

  /** Returns a bit for each loop that is worth a try. */
  long bits() {
    long hot = 0;
    for (int i = 0; i < weights.size(); i++) {
      hot |= weights.get(i) > 0 && kernels.warmUps.get(i).refusal == null ? 1L << i : 0;
    }
    return hot;
  }

  /** Returns the loop that has a tick at a place in the stage's code, or -1. */
  int at(int site) {
    for (long hot = bits(); hot != 0; hot &= hot - 1) {
      if (kernels.stage.loops.get(Long.numberOfTrailingZeros(hot)).ownPoint(site) > 0) {
        return Long.numberOfTrailingZeros(hot);
      }
    }
    return -1;
  }
}
