package dev.sluice.internal.compiler.facts;

import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Value;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Finds the checks and accesses of a stage that may fail in a launch, from the bounds of all that
 * its loops carry.
 */
public final class BoundsProof {
  private static final int MOST_WIDENINGS = 12;

  /** After so many passes over loops, it takes what they carry for unknown. */
  private static final int MOST_PASSES = 2_000;

  private final Set<Effect> unproved = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Function<Effect, Value> failure;
  private int passes;

  private BoundsProof(Function<Effect, Value> failure) {
    this.failure = failure;
  }

  /**
   * Returns the effects that it cannot show to be good, by their places among {@link Effects#all}.
   *
   * @param failure gives the condition under which an effect is bad
   */
  public static BitSet unproved(NormalForm form, Inputs inputs, Function<Effect, Value> failure) {
    BoundsProof proof = new BoundsProof(failure);
    proof.follow(
        form.effects(),
        new PathFacts(
            inputs.forMembers(form.shape(), new Interval(0, form.shape().groupItems() - 1))),
        true);
    List<Effect> all = Effects.all(form.effects());
    BitSet places = new BitSet();
    IntStream.range(0, all.size())
        .filter(i -> proof.unproved.contains(all.get(i)))
        .forEach(places::set);
    return places;
  }

  /** Returns the facts after some effects. Only the last pass over a loop judges its checks. */
  private PathFacts follow(List<Effect> effects, PathFacts before, boolean judges) {
    PathFacts facts = before;
    for (Effect effect : effects) {
      if (effect instanceof Effect.Loop loop && (judges || !loop.results().isEmpty())) {
        PathFacts outside = facts;
        facts =
            facts
                .where(loop.guard(), true)
                .map(entered -> outside.with(results(loop, entered, judges)))
                .orElse(facts);
      } else if (judges && mayFail(facts, effect)) {
        unproved.add(effect);
      }
    }
    return facts;
  }

  private boolean mayFail(PathFacts facts, Effect effect) {
    Value fails = failure.apply(effect);
    return !fails.is(0)
        && (fails.operator() == Operator.OR ? fails.operands : List.of(fails))
            .stream().anyMatch(way -> facts.where(effect.guard().and(way), true).isPresent());
  }

  private Map<Value, Interval> results(Effect.Loop loop, PathFacts entered, boolean judges) {
    PathFacts end = follow(loop.body(), entered.with(states(loop, entered)), judges);
    Map<Value, Interval> results = new HashMap<>();
    // A loop that is passed by gives zeros.
    loop.results()
        .forEach(
            result -> results.put(result.variable(), end.of(result.last()).hull(Interval.of(0))));
    return results;
  }

  /**
   * A counter's bounds follow from the trips. Any other state grows from one number that the loop
   * compares with to the next, until it stays.
   */
  private Map<Value, Interval> states(Effect.Loop loop, PathFacts entered) {
    Map<Value, Interval> states = new HashMap<>();
    OptionalLong trips = InductionVariable.trips(loop, entered);
    for (InductionVariable counter :
        trips.isEmpty()
            ? List.<InductionVariable>of()
            : InductionVariable.of(loop, new Ranges(entered))) {
      states.put(counter.variable(), counter.during(new Interval(0, trips.getAsLong() - 1)));
    }
    List<Effect.Carried> open =
        loop.carried().stream()
            .filter(state -> state.variable().isInteger() && !states.containsKey(state.variable()))
            .toList();
    open.forEach(state -> states.put(state.variable(), entered.of(state.first())));
    NavigableSet<Long> marks = open.isEmpty() ? new TreeSet<>() : marks(loop, entered);
    for (int round = 0; !open.isEmpty(); round++) {
      Map<Value, Interval> before = Map.copyOf(states);
      PathFacts next =
          ++passes > MOST_PASSES
              ? entered
              : follow(loop.body(), entered.with(before), false)
                  .where(loop.again(), true)
                  .orElse(null);
      if (next == null) {
        break;
      }
      for (Effect.Carried state : open) {
        Interval all = Interval.of(state.variable().type);
        Interval reached = next.of(state.next());
        NavigableSet<Long> stops = round < MOST_WIDENINGS ? marks : new TreeSet<>();
        states.merge(
            state.variable(),
            reached,
            (old, unused) ->
                new Interval(
                    reached.least() >= old.least()
                        ? old.least()
                        : Math.max(
                            all.least(),
                            Objects.requireNonNullElse(stops.floor(reached.least()), all.least())),
                    reached.most() <= old.most()
                        ? old.most()
                        : Math.min(
                            all.most(),
                            Objects.requireNonNullElse(
                                stops.ceiling(reached.most()), all.most()))));
      }
      if (states.equals(before)) {
        // What holds for all iterations also holds for the first and for all that follow one.
        open.forEach(
            state ->
                states.put(
                    state.variable(), entered.of(state.first()).hull(next.of(state.next()))));
        break;
      }
    }
    return states;
  }

  private static NavigableSet<Long> marks(Effect.Loop loop, PathFacts entered) {
    TreeSet<Long> marks = new TreeSet<>(List.of(0L));
    Value.closure(loop.usesAtEnd()).stream()
        .filter(Value::comparesIntegers)
        .flatMap(test -> test.operands.stream())
        .map(entered::of)
        .forEach(side -> marks.addAll(List.of(side.most() - 1, side.most())));
    return marks;
  }
}
