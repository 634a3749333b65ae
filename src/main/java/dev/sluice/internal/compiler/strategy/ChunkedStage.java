package dev.sluice.internal.compiler.strategy;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Work;
import dev.sluice.internal.compiler.facts.chunk.ChunkedLoop;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.transform.chunk.ChunkLayout;
import dev.sluice.internal.compiler.transform.chunk.Planner;
import dev.sluice.internal.compiler.transform.chunk.StageLayout;
import dev.sluice.internal.compiler.transform.chunk.Stepper;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * A stage that runs in chunks. Its layouts are the same on all devices, so it can move between
 * them. Each program is made when it is first needed. Needs {@link DeepStack}. Thread-safe.
 */
public final class ChunkedStage {
  private static final long UNKNOWN_ROW = 256;

  public final StageLayout layout;
  public final List<ChunkLayout> loops;
  public final List<Planner.Result> planners;
  final boolean hasTests;

  private final Map<List<Object>, StagePasses.Program> programs = new ConcurrentHashMap<>();

  /** Throws an {@link Obstacle} if no loop of the stage can be cut. */
  public ChunkedStage(NormalForm form, StagePasses passes) {
    requireProgress(form);
    List<Obstacle> obstacles = new ArrayList<>();
    layout = passes.layout(form);
    loops = ChunkLayout.allOf(layout, obstacles);
    if (loops.isEmpty()) {
      throw obstacles.isEmpty()
          ? new Obstacle(form.kernel().at(), "it has no long loop")
          : obstacles.get(0);
    }
    planners = loops.stream().map(Planner::of).toList();
    hasTests = !form.all(Effect.Report.class).isEmpty();
  }

  /** Only the serial form notices a stage that does nothing but poll. */
  private static void requireProgress(NormalForm form) {
    for (Effect.Transfer poll : form.all(Effect.Transfer.class)) {
      if (poll.polls()
          && (poll.port().writes()
              || !form.all(Effect.Loop.class).stream()
                  .filter(loop -> loop.all(Effect.Transfer.class).contains(poll))
                  .allMatch(loop -> loop.body().stream().anyMatch(ChunkedStage::alwaysBlocks)))) {
        throw new Obstacle(poll.at(), "it has a channel call that does not block");
      }
    }
  }

  private static boolean alwaysBlocks(Effect effect) {
    return effect.guard().is(1)
        && (effect instanceof Effect.Transfer call
            ? !call.polls()
            : effect instanceof Effect.Loop loop
                && loop.body().stream().anyMatch(ChunkedStage::alwaysBlocks));
  }

  public StagePasses.Program stepper(StagePasses passes) {
    return programs.computeIfAbsent(
        List.of(passes.device, Stepper.NAME), key -> passes.stepper(layout, loops));
  }

  public StagePasses.Program planner(StagePasses passes, int loop) {
    return programs.computeIfAbsent(
        List.of(passes.device, Planner.NAME, loop),
        key -> passes.planner(planners.get(loop), layout));
  }

  public StagePasses.Program chunks(StagePasses passes, int loop) {
    return programs.computeIfAbsent(
        List.of(passes.device, loop), key -> passes.chunks(loops.get(loop)));
  }

  /** Returns whether a launch uses some loop, and none whose state must be guessed. */
  boolean guessesNothing(List<Long> weights) {
    List<Integer> used =
        IntStream.range(0, weights.size()).filter(i -> weights.get(i) > 0).boxed().toList();
    return !used.isEmpty() && used.stream().allMatch(i -> loops.get(i).facts.guessed().isEmpty());
  }

  /**
   * Returns for each loop the innermost iterations of one of its ticks, or 0 if it is not to be
   * used in a launch. An outer loop yields to a long inner one with less state. A nest is cut
   * between its rows if it has enough of them, or if its finer ticks would store to one place.
   */
  List<Long> weights(Inputs inputs, Tuning tuning) {
    List<ChunkedLoop> all = loops.stream().map(loop -> loop.facts).toList();
    Map<ChunkedLoop, OptionalLong> iterations = new HashMap<>();
    all.forEach(loop -> iterations.put(loop, Work.iterations(List.of(loop.source), inputs)));
    Map<ChunkedLoop, Long> weights = new LinkedHashMap<>();
    for (ChunkedLoop loop : all) {
      OptionalLong whole = requireNonNull(iterations.get(loop));
      long each =
          loop.byRows
              ? Math.max(1, Work.iterations(loop.source.body(), inputs).orElse(UNKNOWN_ROW))
              : 1;
      boolean few =
          (whole.isPresent() && whole.getAsLong() < tuning.fewestTicks(loop.cost))
              || (loop.byRows
                  && whole.orElse(0) / each < tuning.fewestRows()
                  && !loop.stores.repeatInRows());
      boolean covered =
          weights.entrySet().stream()
              .anyMatch(
                  earlier ->
                      earlier.getValue() > 0
                          && (earlier.getKey().source.equals(loop.source)
                              || earlier.getKey().holds(loop)));
      boolean yields =
          all.stream()
              .anyMatch(
                  inner ->
                      loop.holds(inner)
                          && requireNonNull(iterations.get(inner)).orElse(0)
                              >= tuning.fewestRows() + tuning.fewestTicks(inner.cost));
      weights.put(loop, few || covered || yields ? 0 : each);
    }
    return List.copyOf(weights.values());
  }
}
