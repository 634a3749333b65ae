package dev.sluice.internal.runtime.form;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.chunk.ChunkRun;
import dev.sluice.internal.compiler.chunk.ChunkedLoop;
import dev.sluice.internal.compiler.chunk.Planner;
import dev.sluice.internal.compiler.chunk.StageLayout;
import dev.sluice.internal.compiler.chunk.Stepper;
import dev.sluice.internal.compiler.emit.Headers;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Inputs;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.runtime.ring.Side;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * The generated kernels of a stage that runs in chunks, and what its launches have shown. Making
 * one needs {@link DeepStack}.
 */
public final class StageKernels {
  private static final long UNKNOWN_ROW = 256;

  /** The loops for each kind of device. Their frames and their sites are the same. */
  private final Map<Boolean, List<ChunkedLoop>> loops = new HashMap<>();

  final StageLayout layout;
  final List<Planner> planners = new ArrayList<>();
  final List<Forgetting> forgetting = new ArrayList<>();
  private final Headers headers;

  /** Throws an {@link Obstacle} if no loop of the stage can be cut. */
  public StageKernels(NormalForm form, Headers headers) {
    this.headers = headers;
    List<Obstacle> obstacles = new ArrayList<>();
    synchronized (form.graph()) {
      layout = new StageLayout(form, true);
      loops.put(true, ChunkedLoop.of(layout, obstacles));
      if (loops(true).isEmpty()) {
        throw obstacles.isEmpty()
            ? new Obstacle(form.kernel().at(), "it has no long loop")
            : obstacles.get(0);
      }
      loops.put(false, ChunkedLoop.of(new StageLayout(form, false), obstacles));
      loops(true)
          .forEach(
              loop -> {
                planners.add(Planner.of(loop));
                forgetting.add(new Forgetting(loop));
              });
    }
  }

  List<ChunkedLoop> loops(boolean onCpu) {
    return requireNonNull(loops.get(onCpu));
  }

  /** Returns whether a launch uses some loop, and none whose state must be guessed. */
  public boolean guessesNothing(List<Long> weights) {
    List<Integer> used =
        IntStream.range(0, weights.size()).filter(i -> weights.get(i) > 0).boxed().toList();
    return !used.isEmpty() && used.stream().allMatch(i -> loops(true).get(i).guessed().isEmpty());
  }

  public NormalForm form() {
    return layout.form;
  }

  private CompletableFuture<Optional<DeviceProgram>> built(
      Side side, Object part, List<Effect> effects, Supplier<String> text) {
    return side.builds.of(
        List.of(this, part),
        () -> {
          synchronized (form().graph()) {
            return headers.before(effects) + text.get();
          }
        });
  }

  /** Any thread may call it. */
  public CompletableFuture<Optional<DeviceProgram>> stepper(Side side) {
    List<ChunkedLoop> own = loops(side.isCpu());
    return built(side, Stepper.NAME, form().effects(), () -> Stepper.text(own.get(0).layout, own));
  }

  CompletableFuture<Optional<DeviceProgram>> planner(Side side, int loop) {
    return built(
        side,
        planners.get(loop),
        planners.get(loop).effects(),
        () -> Planner.of(loops(true).get(loop)).text());
  }

  CompletableFuture<Optional<DeviceProgram>> chunks(Side side, int loop) {
    return built(side, loop, form().effects(), () -> ChunkRun.text(loops(side.isCpu()).get(loop)));
  }

  /**
   * Returns for each loop the innermost iterations of one of its ticks, or 0 if it is not to be
   * used in a launch. An outer loop yields to a long inner one with less state. A nest is cut
   * between its rows if it has enough of them, or if its finer ticks would store to one place.
   */
  public List<Long> weights(Inputs inputs, Side side) {
    List<ChunkedLoop> all = loops(true);
    Map<ChunkedLoop, OptionalLong> iterations = new HashMap<>();
    all.forEach(loop -> iterations.put(loop, form().iterations(List.of(loop.source), inputs)));
    Map<ChunkedLoop, Long> weights = new LinkedHashMap<>();
    for (ChunkedLoop loop : all) {
      OptionalLong whole = requireNonNull(iterations.get(loop));
      long each =
          loop.byRows
              ? Math.max(1, form().iterations(loop.source.body(), inputs).orElse(UNKNOWN_ROW))
              : 1;
      boolean few =
          (whole.isPresent() && whole.getAsLong() < Tuning.fewestTicks(side, loop.cost))
              || (loop.byRows
                  && whole.orElse(0) / each < Tuning.fewestRows(side)
                  && !loop.updates());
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
                              >= Tuning.fewestRows(side) + Tuning.fewestTicks(side, inner.cost));
      weights.put(loop, few || covered || yields ? 0 : each);
    }
    return List.copyOf(weights.values());
  }
}
