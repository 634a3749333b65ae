package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.facts.InductionVariable;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Linear;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.ReductionOperator;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Substitution;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sorts what the loops of a nest carry: counters, whose values follow from the iteration's number,
 * reductions, and delays.
 */
public final class CarriedStates {
  private static final int LONGEST_ORBIT = 1 << 16;

  /**
   * A variable that has what {@code next} was in the flat iteration before, and {@code first} at
   * the start of each span. It may stand for variables of outer loops that only hand it on.
   */
  public record State(Value variable, Value first, Value next, long span) {}

  /** A state that gathers a value in each iteration, and that only the code after the loop uses. */
  public record Reduction(State state, ReductionOperator operator, Value gathered) {}

  public final Map<Value, Linear<LoopIndex>> counters = new HashMap<>();
  public final Map<Value, State> delays = new HashMap<>();
  public final List<Reduction> reductions = new ArrayList<>();

  /**
   * The variables that are only other names: the results of the nest's loops, and states that never
   * change.
   */
  public final Map<Value, Value> aliases = new HashMap<>();

  private final LoopNest nest;
  private final Inputs inputs;

  CarriedStates(LoopNest nest, Inputs inputs, boolean reorders) {
    this.nest = nest;
    this.inputs = inputs;
    nest.levels.forEach(
        level ->
            level
                .loop()
                .results()
                .forEach(result -> aliases.put(result.variable(), result.last())));
    Set<Value> seen = new HashSet<>();
    List<State> open = new ArrayList<>();
    for (int level = 0; level < nest.levels.size(); level++) {
      for (Effect.Carried outermost : nest.levels.get(level).loop().carried()) {
        if (!seen.contains(outermost.variable())) {
          classify(outermost, level, seen).ifPresent(open::add);
        }
      }
    }
    for (int before = -1; before < counters.size(); ) {
      before = counters.size();
      open.removeIf(state -> wraps(state) && counters.containsKey(state.variable));
    }
    for (State state : open) {
      boolean regroups =
          !counters.containsKey(state.next)
              && state.span == nest.total
              && (reorders || state.variable.type.isIntegral());
      Stream.of(ReductionOperator.values())
          .filter(fold -> regroups)
          .flatMap(
              fold ->
                  fold
                      .gathered(state.variable, state.next)
                      .map(value -> new Reduction(state, fold, value))
                      .stream())
          .findFirst()
          .ifPresentOrElse(reductions::add, () -> delays.put(state.variable, state));
    }
  }

  Evolution evolution() {
    return evolution(Map.of());
  }

  /** Returns the evolution of values in the iterations in which some indexes are limited. */
  Evolution evolution(Map<LoopIndex, Interval> limits) {
    Evolution[] self = new Evolution[1];
    self[0] =
        new Evolution(
            nest.total,
            limits,
            new Ranges(inputs),
            variable ->
                aliases.containsKey(variable)
                    ? self[0].of(aliases.get(variable))
                    : Optional.ofNullable(counters.get(variable)));
    return self[0];
  }

  /**
   * Follows a variable into the inner loops that take it over and hand it back. Returns the
   * innermost state if it is no plain counter.
   */
  private Optional<State> classify(Effect.Carried outermost, int level, Set<Value> seen) {
    List<Effect.Carried> chain = new ArrayList<>(List.of(outermost));
    for (LoopNest.Level inner : nest.levels.subList(level + 1, nest.levels.size())) {
      Effect.Carried outer = chain.get(chain.size() - 1);
      Optional<Effect.Carried> heir =
          inner.loop().carried().stream()
              .filter(
                  state ->
                      state.first().equals(outer.variable())
                          && state.next().equals(aliases.get(outer.next())))
              .findFirst();
      if (heir.isEmpty()) {
        break;
      }
      chain.add(heir.get());
    }
    chain.forEach(state -> seen.add(state.variable()));
    Effect.Carried innermost = chain.get(chain.size() - 1);
    long span = nest.levels.get(level).stride() * nest.levels.get(level).trips();
    long stride = nest.levels.get(level + chain.size() - 1).stride();
    if (innermost.next().equals(innermost.variable())) {
      chain.forEach(state -> aliases.put(state.variable(), outermost.first()));
      return Optional.empty();
    }
    OptionalLong step =
        InductionVariable.step(innermost.variable(), innermost.next(), new Ranges(inputs));
    Evolution evolution = evolution();
    Optional<Linear<LoopIndex>> first = evolution.of(outermost.first());
    if (step.isEmpty() || first.isEmpty() || Math.abs(step.getAsLong()) > (1L << 62) / span) {
      return Optional.of(new State(innermost.variable(), outermost.first(), innermost.next(), span))
          .filter(state -> stride == 1);
    }
    for (int i = 0; i < chain.size(); i++) {
      long own = nest.levels.get(level + i).stride();
      counters.put(
          chain.get(i).variable(),
          first
              .get()
              .plus(evolution.index(own, span / own).times(step.getAsLong() * (own / stride))));
    }
    return Optional.empty();
  }

  /**
   * Takes a state for a counter if it goes round by a constant step: in each iteration, or whenever
   * the indexes that it tests all end, as in {@code if (++column == WIDTH) row++}. If it steps when
   * they all start, its next value is the counter.
   */
  private boolean wraps(State state) {
    OptionalLong first = new Ranges(inputs).exactly(state.first);
    Evolution evolution = evolution();
    if (first.isEmpty() || !state.variable.isInteger() || counters.containsKey(state.next)) {
      return false;
    }
    List<LoopIndex> tested =
        Value.closure(List.of(state.next)).stream()
            .filter(test -> test.comparesIntegers())
            .flatMap(test -> test.operands.stream())
            .flatMap(side -> evolution.of(side).stream())
            .flatMap(sum -> sum.factors().keySet().stream())
            .distinct()
            .sorted(Comparator.comparingLong(LoopIndex::stride))
            .toList();
    long stride = 1;
    for (LoopIndex index : tested) {
      stride = index.stride() == stride ? index.period() : 0;
    }
    for (boolean atEnd : stride == 0 ? List.<Boolean>of() : List.of(true, false)) {
      boolean rests =
          tested.stream()
              .allMatch(
                  index ->
                      step(
                              state,
                              Map.of(
                                  index,
                                  atEnd
                                      ? new Interval(0, index.count() - 2)
                                      : new Interval(1, index.count() - 1)))
                          .equals(OptionalLong.of(0)));
      Map<LoopIndex, Interval> edge =
          tested.stream()
              .collect(
                  Collectors.toMap(
                      index -> index, index -> Interval.of(atEnd ? index.count() - 1 : 0)));
      Interval start =
          atEnd
              ? Interval.of(first.getAsLong())
              : given(edge, state, Interval.of(first.getAsLong())).of(state.next);
      Optional<Linear<LoopIndex>> orbit =
          rests && start.isPoint() ? orbit(state, edge, start.least(), stride) : Optional.empty();
      if (orbit.isPresent()) {
        counters.put(atEnd ? state.variable : state.next, orbit.get());
        return true;
      }
    }
    return false;
  }

  private OptionalLong step(State state, Map<LoopIndex, Interval> indexes) {
    Ranges bounds = given(indexes, state, null);
    return InductionVariable.step(
        state.variable, new Substitution(bounds::decided).apply(state.next), bounds);
  }

  private Optional<Linear<LoopIndex>> orbit(
      State state, Map<LoopIndex, Interval> edge, long start, long stride) {
    OptionalLong steady = step(state, edge);
    long count = (state.span - 1) / stride + 1;
    long step = steady.orElse(0);
    long value = start;
    for (long i = 1; steady.isEmpty() && i < count; i++) {
      Interval next = given(edge, state, Interval.of(value)).of(state.next);
      step = i == 1 ? next.least() - value : step;
      if (next.is(start)) {
        count = i;
      } else if (!next.is(value + step) || i > LONGEST_ORBIT) {
        return Optional.empty();
      }
      value = next.least();
    }
    return state.span < nest.total && state.span % (stride * count) != 0
        ? Optional.empty()
        : Optional.of(evolution().index(stride, count).times(step).plus(Linear.of(start)));
  }

  /** Returns the bounds of values where some indexes and a state are limited. */
  private Ranges given(Map<LoopIndex, Interval> indexes, State state, @Nullable Interval own) {
    Evolution sums = evolution();
    Evolution limited = evolution(indexes);
    return new Ranges(
        value ->
            value.equals(state.variable)
                ? own
                : sums.of(value).map(limited::range).orElse(inputs.apply(value)));
  }
}
