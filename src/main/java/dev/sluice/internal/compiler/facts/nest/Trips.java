package dev.sluice.internal.compiler.facts.nest;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.InductionVariable;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Value;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Finds how often loops run. Where that may differ from one entry to the next, it takes the first
 * for all, and {@link #verify} checks that.
 */
final class Trips implements ToLongFunction<Site> {
  private static final long HORIZON = 1L << 36;

  private final Inputs inputs;
  private final Streams streams;
  private final Function<Effect.Loop, OptionalLong> endless;
  private final Map<Value, Supplier<@Nullable Interval>> firsts = new HashMap<>();
  private final Set<Site> guessed = new HashSet<>();

  /** Takes how often an endless loop runs before it waits for good. */
  Trips(
      List<Effect> effects,
      Inputs inputs,
      Streams streams,
      Function<Effect.Loop, OptionalLong> endless) {
    this.inputs = inputs;
    this.streams = streams;
    this.endless = endless;
    for (Effect effect : Effects.all(effects)) {
      if (effect instanceof Effect.Transfer read && !read.port().writes()) {
        read.pieces().forEach(piece -> firsts.put(piece.value(), () -> first(read.port(), piece)));
      }
    }
  }

  private @Nullable Interval first(Port port, Effect.Piece piece) {
    return streams
        .control(port, piece.offset())
        .map(series -> Interval.of(series.at(0)))
        .orElse(null);
  }

  private @Nullable Interval atFirst(Value value) {
    return firsts.getOrDefault(value, () -> inputs.apply(value)).get();
  }

  @Override
  public long applyAsLong(Site site) {
    Effect.Loop loop = (Effect.Loop) site.effect();
    OptionalLong trips =
        loop.again().is(1) ? endless.apply(loop) : InductionVariable.trips(loop, inputs);
    if (trips.isEmpty() && !loop.again().is(1)) {
      guessed.add(site);
      trips = InductionVariable.trips(loop, this::atFirst);
      trips = trips.isPresent() ? trips : byCounters(loop);
    }
    loop.carried()
        .forEach(
            state ->
                firsts.put(state.variable(), () -> new Ranges(this::atFirst).of(state.first())));
    if (trips.orElse(0) <= 0) {
      throw unknown(loop);
    }
    return trips.getAsLong();
  }

  private static Obstacle unknown(Effect.Loop loop) {
    return new Obstacle(loop.at(), "the launch does not tell how often this loop runs");
  }

  /** Follows counters that are kept by hand, as if the loop did not end. */
  private OptionalLong byCounters(Effect.Loop loop) {
    LoopNest alone =
        new LoopNest(
            List.of(loop),
            site ->
                site.scope().entry == null
                    ? HORIZON
                    : InductionVariable.trips((Effect.Loop) site.effect(), this::atFirst)
                        .orElseThrow(() -> unknown(loop)));
    Scope scope = alone.loops.get(0);
    Set<Value> own = Effects.defined(List.of(loop));
    Function<Value, @Nullable Interval> known =
        value -> own.contains(value) ? null : atFirst(value);
    OptionalLong last =
        new Evolution(alone, new CarriedStates(alone, known), known, Streams.UNKNOWN)
            .of(loop.again(), scope)
            .map(again -> Search.least(scope.instance, again.not()))
            .orElse(OptionalLong.empty());
    return last.isEmpty() ? last : OptionalLong.of(last.getAsLong() + 1);
  }

  void verify(LoopNest nest, Evolution evolution) {
    for (Scope scope : nest.loops) {
      if (guessed.contains(scope.entry)) {
        Index again =
            evolution.of(scope.loop().again(), scope).orElseThrow(() -> unknown(scope.loop()));
        Index differs =
            again.equalTo(scope.instance.remainder(scope.trips).lessThan(scope.trips - 1)).not();
        if (!Search.isNever(
            evolution.mayHold(requireNonNull(scope.entry).guard(), scope).and(differs))) {
          throw unknown(scope.loop());
        }
      }
    }
  }
}
