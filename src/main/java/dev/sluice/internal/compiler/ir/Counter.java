package dev.sluice.internal.compiler.ir;

import dev.sluice.internal.compiler.ast.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A loop's state that starts at a known integer, and grows by a known step in each iteration. */
public record Counter(Value variable, Interval first, long step) {
  /**
   * Returns the states of a loop that are counters, given what is known of the values around it.
   */
  public static List<Counter> of(Graph graph, Effect.Loop loop, Bounds outside) {
    List<Counter> counters = new ArrayList<>();
    for (Effect.Carried state : loop.carried()) {
      step(graph, state.variable(), state.next(), outside)
          .ifPresent(
              step -> counters.add(new Counter(state.variable(), outside.of(state.first()), step)));
    }
    return counters;
  }

  /** Returns the known amount by which a variable's next value exceeds it. */
  public static OptionalLong step(Graph graph, Value variable, Value next, Bounds outside) {
    OptionalLong added =
        !variable.isInteger()
            ? OptionalLong.empty()
            : Fold.ADD
                .gathered(graph, variable, next)
                .map(outside::exactly)
                .orElse(OptionalLong.empty());
    return added.isEmpty()
        ? added
        : OptionalLong.of(
            Integers.wrap(
                Type.Scalar.integer(variable.type.scalar().bytes(), false), added.getAsLong()));
  }

  /** Returns how often a loop runs once it is entered, if its counters tell. */
  public static OptionalLong trips(
      Graph graph, Effect.Loop loop, Function<Value, @Nullable Interval> known) {
    Map<Value, Counter> counters =
        of(graph, loop, new Bounds(known)).stream()
            .collect(Collectors.toMap(Counter::variable, counter -> counter));
    OptionalLong last =
        Bounds.firstFailure(
            iterations ->
                new Bounds(
                        value -> {
                          Counter counter = counters.get(value);
                          return counter != null ? counter.during(iterations) : known.apply(value);
                        })
                    .of(loop.again()));
    return last.isEmpty() ? last : OptionalLong.of(last.getAsLong() + 1);
  }

  /** Returns its values in some iterations, which count from 0. */
  public Interval during(Interval iterations) {
    Interval grown = iterations.corners(Interval.of(step), Math::multiplyExact);
    return grown.equals(Interval.ANY)
        ? Interval.of(variable.type)
        : first.corners(grown, Math::addExact).wrapped(variable.type);
  }
}
