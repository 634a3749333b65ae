package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.index.Axis;
import dev.sluice.internal.compiler.facts.step.Steps;
import dev.sluice.internal.compiler.facts.step.Unrollings;
import dev.sluice.internal.compiler.transform.fusion.Distribution;
import dev.sluice.internal.compiler.transform.fusion.Fusion;
import dev.sluice.internal.compiler.transform.fusion.Layer;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Chooses the kernels of some stages that are fused: their layers, and how far to unroll each. */
final class KernelChoice {
  private static final int DELAYS_OF_A_LAYER = 2;

  /** A GPU's work-item should store this much at once. */
  private static final long WIDEST_STORE = 16;

  private static final long MOST_NEIGHBOURS = 8;

  private final StagePasses passes;
  private final Tuning tuning;
  private final boolean isChained;
  private final boolean mayUnroll;
  private final boolean isPrimer;

  /**
   * Takes what the stages' surroundings allow.
   *
   * @param isChained whether a {@link Chain} will run them
   * @param mayUnroll whether nobody can wait for a part of a step
   * @param isPrimer whether it spares a later pipeline the scheduler, for which one brief step pays
   */
  KernelChoice(
      StagePasses passes, Tuning tuning, boolean isChained, boolean mayUnroll, boolean isPrimer) {
    this.isPrimer = isPrimer;
    this.passes = passes;
    this.tuning = tuning;
    this.isChained = isChained;
    this.mayUnroll = mayUnroll;
  }

  /** Returns the loops in the order in which they run. Throws an {@link Obstacle} if none pay. */
  List<Fusion> of(Fusion.Plan plan) {
    List<Layer> layers =
        isChained
            ? Distribution.byDelays(plan.driver(), plan.steps(), DELAYS_OF_A_LAYER)
            : List.of();
    // So many levels are hardly worth the time that it takes to try them in one kernel.
    if (layers.size() > 2) {
      return split(plan, layers).orElseGet(() -> whole(plan));
    }
    Optional<List<Fusion>> tapped =
        split(
            plan,
            isChained
                ? Distribution.beforeTaps(plan.driver(), plan.steps()).stream().toList()
                : List.of());
    try {
      return tapped.orElseGet(() -> whole(plan));
    } catch (Obstacle e) {
      return split(plan, layers).orElseThrow(() -> e);
    }
  }

  private Optional<List<Fusion>> split(Fusion.Plan plan, List<Layer> layers) {
    return layers.isEmpty()
        ? Optional.empty()
        : attempt(() -> paying(plan.after(layers).stream().map(passes::fused).toList()));
  }

  private List<Fusion> whole(Fusion.Plan plan) {
    Fusion loop;
    try {
      loop = passes.fused(plan);
    } catch (Obstacle e) {
      return betweenStages(plan).orElseThrow(() -> e);
    }
    Optional<List<Fusion>> apart =
        tuning.repeatsMuch(loop)
            ? betweenStages(plan).filter(loops -> tuning.prefers(loops, loop))
            : Optional.empty();
    return apart.isPresent()
        ? apart.get()
        : split(
                plan,
                isChained && (!tuning.keepsBusy(loop) || tuning.isLarge(loop))
                    ? loop.layersBeforeRuns()
                    : List.of())
            .orElseGet(() -> paying(List.of(loop)));
  }

  private Optional<List<Fusion>> betweenStages(Fusion.Plan plan) {
    return split(plan, isChained ? Distribution.betweenStages(plan.driver()) : List.of());
  }

  private List<Fusion> paying(List<Fusion> plain) {
    List<Fusion> loops = plain.stream().map(this::unrolled).toList();
    if (!(isPrimer && tuning.isBrief(loops))) {
      tuning.checkPays(loops);
    }
    return loops;
  }

  private Fusion unrolled(Fusion loop) {
    Steps steps = loop.plan.steps();
    Fusion best = loop;
    for (List<Axis> axes :
        mayUnroll && (tuning.isWorthTuning(loop) || loop.choiceOfRuns.isPresent())
            ? candidates(loop)
            : List.<List<Axis>>of()) {
      Fusion other =
          steps
              .unrolled(axes)
              .filter(own -> !own.isStrided() || isChained || !loop.movesAlongRings())
              .flatMap(own -> attempt(() -> passes.fused(loop.plan.with(own))))
              .orElse(best);
      best = tuning.prefers(other, best) ? other : best;
    }
    return best;
  }

  private List<List<Axis>> candidates(Fusion loop) {
    if (loop.hasLoops()) {
      return loop.choiceOfRuns
          .flatMap(condition -> Unrollings.deciding(condition, loop.stepCount()))
          .map(List::of)
          .orElseGet(() -> Unrollings.ofStores(loop.plan.driver().loop(), loop.plan.steps()));
    }
    // A thread's driver makes vectors of neighbours by itself.
    long neighbours =
        passes.device.runsInLockStep()
            ? Math.min(MOST_NEIGHBOURS, WIDEST_STORE / Math.max(1, loop.storedBytes()))
            : 1;
    return Unrollings.bitsOf(loop.conditions(), loop.stepCount())
        .or(
            () ->
                Optional.of(List.of(new Axis(1, Long.highestOneBit(neighbours), 0)))
                    .filter(any -> neighbours > 1))
        .stream()
        .toList();
  }

  private static <T> Optional<T> attempt(Supplier<T> work) {
    try {
      return Optional.of(work.get());
    } catch (Obstacle e) {
      return Optional.empty();
    }
  }
}
