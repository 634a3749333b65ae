package dev.sluice.internal.compiler.facts;

import dev.sluice.internal.compiler.analysis.Integers;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A loop's state that starts at a known integer, and grows by a known step in each iteration. */
public record InductionVariable(Value variable, Interval first, long step) {
  /**
   * Returns the states of a loop that are counters, given what is known of the values around it.
   */
  public static List<InductionVariable> of(Effect.Loop loop, Ranges outside) {
    List<InductionVariable> counters = new ArrayList<>();
    for (Effect.Carried state : loop.carried()) {
      step(state.variable(), state.next(), outside)
          .ifPresent(
              step ->
                  counters.add(
                      new InductionVariable(state.variable(), outside.of(state.first()), step)));
    }
    return counters;
  }

  /** Returns the known amount by which a variable's next value exceeds it. */
  public static OptionalLong step(Value variable, Value next, Ranges outside) {
    OptionalLong added =
        !variable.isInteger()
            ? OptionalLong.empty()
            : ReductionOperator.ADD
                .gathered(variable, next)
                .map(outside::exactly)
                .orElse(OptionalLong.empty());
    return added.isEmpty()
        ? added
        : OptionalLong.of(
            Integers.wrap(
                Type.Scalar.integer(variable.type.scalar().bytes(), false), added.getAsLong()));
  }

  /** Returns how often a loop runs once it is entered, if its counters tell. */
  public static OptionalLong trips(Effect.Loop loop, Function<Value, @Nullable Interval> known) {
    Map<Value, InductionVariable> counters =
        of(loop, new Ranges(known)).stream()
            .collect(Collectors.toMap(InductionVariable::variable, counter -> counter));
    OptionalLong last =
        Ranges.firstFailure(
            iterations ->
                new Ranges(
                        value -> {
                          InductionVariable counter = counters.get(value);
                          return counter != null ? counter.during(iterations) : known.apply(value);
                        })
                    .of(loop.again()));
    return last.isEmpty() ? last : OptionalLong.of(last.getAsLong() + 1);
  }

  /** Returns whether it wraps round within so many iterations. */
  public boolean wraps(long iterations) {
    Interval grown = new Interval(0, iterations - 1).times(step);
    return grown.equals(Interval.ANY) || !first.plus(grown).fits(variable.type);
  }

  /** Returns its values in some iterations, which count from 0. */
  public Interval during(Interval iterations) {
    Interval grown = iterations.times(step);
    return grown.equals(Interval.ANY)
        ? Interval.of(variable.type)
        : first.plus(grown).wrapped(variable.type);
  }
}
