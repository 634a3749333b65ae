package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.InductionVariable;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A stage as code before a nest of counted loops, the nest, and code after it. The nest counts as
 * one flat loop.
 */
public final class LoopNest {
  /** One of the nested loops. An iteration of it is {@code stride} iterations of the flat loop. */
  public record Level(Effect.Loop loop, long trips, long stride) {}

  /**
   * An effect in the body of a level. It happens in the first of the level's flat iterations, or in
   * the last if it follows the inner loop.
   */
  public record Step(Effect effect, long stride, boolean follows) {}

  public final List<Effect> before;
  public final List<Effect> after;
  public final List<Level> levels = new ArrayList<>();

  /** In the order in which one flat iteration has them. */
  public final List<Step> steps = new ArrayList<>();

  public final long total;

  /** An endless loop is taken to have {@code endlessTrips}. */
  LoopNest(List<Effect> effects, Inputs inputs, long endlessTrips, Position at) {
    Effect.Loop outermost = inner(effects).orElseThrow(() -> new Obstacle(at, "it has no loop"));
    before = effects.subList(0, effects.indexOf(outermost));
    after = effects.subList(before.size() + 1, effects.size());
    total = descend(outermost, inputs, endlessTrips);
  }

  private static Optional<Effect.Loop> inner(List<Effect> body) {
    List<Effect.Loop> loops =
        Effects.all(body, Effect.Loop.class).stream()
            .filter(
                loop ->
                    body.contains(loop)
                        && loop.all(Effect.class).stream()
                            .anyMatch(
                                effect ->
                                    effect instanceof Effect.Transfer || effect.changed() != null))
            .toList();
    if (loops.size() > 1) {
      throw new Obstacle(loops.get(1).at(), "it has two loops in a row");
    }
    return loops.stream().findFirst();
  }

  private long descend(Effect.Loop loop, Inputs inputs, long endlessTrips) {
    long trips =
        !loop.guard().is(1)
            ? 0
            : loop.again().is(1) ? endlessTrips : InductionVariable.trips(loop, inputs).orElse(0);
    if (trips <= 0) {
      throw new Obstacle(loop.at(), "the launch does not tell how often this loop runs");
    }
    Effect.Loop inner = inner(loop.body()).orElse(null);
    int split = inner == null ? loop.body().size() : loop.body().indexOf(inner);
    int first = steps.size();
    long stride = inner == null ? 1 : descend(inner, inputs, 0);
    if (stride > (1L << 50) / trips) {
      throw new Obstacle(loop.at(), "this loop runs too often");
    }
    levels.add(0, new Level(loop, trips, stride));
    steps.addAll(
        first,
        loop.body().subList(0, split).stream()
            .map(effect -> new Step(effect, stride, false))
            .toList());
    loop.body().stream()
        .skip(split + 1L)
        .forEach(effect -> steps.add(new Step(effect, stride, true)));
    return trips * stride;
  }
}
