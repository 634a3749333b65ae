package dev.sluice.internal.compiler.transform.sweep;

import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;

import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.ReductionOperator;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A loop whose steps can run in any order, within each phase.
 *
 * @param stages the stages whose arguments it takes, as {@link Sweep#stages} has them
 * @param inputs what is known of each of them
 * @param before what a work-item does once, before its steps
 * @param number that of a step, which the body uses
 * @param phase the steps from one multiple of this to the next must end before later ones start
 * @param finish what follows the steps. Even if it is empty, it may take the last elements of rings
 * @param cost the values that a step computes, roughly
 */
public record StepLoop(
    List<Integer> stages,
    List<Inputs> inputs,
    List<Effect> before,
    Value number,
    long steps,
    long phase,
    List<Effect> body,
    List<Sum> sums,
    List<Effect> finish,
    List<Sweep.Ring> rings,
    long cost,
    Optional<FlatLoop.Sent> verbatim) {
  private static final long MOST_NARROW = 1 << 30;

  /** A reduction: what a step adds, and the variable that has the total after the loop. */
  public record Sum(ReductionOperator operator, Value gathered, Value total) {}

  public static Value numberOf(long steps) {
    return Value.variable(steps <= MOST_NARROW ? INT : LONG, "step");
  }

  public boolean hasFinish() {
    return !finish.isEmpty()
        || rings.stream().anyMatch(ring -> ring.moved(steps + 1) > ring.moved(steps));
  }

  List<Value> gathered() {
    return sums.stream().map(Sum::gathered).toList();
  }

  /** Returns it as one work-item would run it. */
  public List<Effect> effects() {
    List<Effect.Carried> states =
        new ArrayList<>(
            List.of(new Effect.Carried(number, Value.of(number.type, 0), number.plus(1))));
    List<Effect.Result> results = new ArrayList<>();
    for (Sum sum : sums) {
      Value state = sum.total.twin();
      Value next = sum.operator.apply(state, sum.gathered);
      states.add(new Effect.Carried(state, sum.operator.neutral(state.type), next));
      results.add(new Effect.Result(sum.total, next));
    }
    Value again = number.plus(1).lessThan(Sweep.known(number.type, steps));
    return Stream.of(
            before,
            List.of(new Effect.Loop(Value.TRUE, states, body, again, results, Position.GENERATED)),
            finish)
        .<Effect>flatMap(List::stream)
        .toList();
  }

  /** Returns what is known of values in some steps. */
  Ranges during(Interval numbers) {
    return new Ranges(
        value ->
            value.equals(number)
                ? numbers
                : value.input() instanceof Input.Known known
                    ? Interval.of(known.number())
                    : value.input() instanceof Input.Argument argument
                        ? inputs.get(argument.stage()).apply(value)
                        : null);
  }
}
