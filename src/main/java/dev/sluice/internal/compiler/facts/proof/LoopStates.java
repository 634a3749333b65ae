package dev.sluice.internal.compiler.facts.proof;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.ReductionOperator;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Finds bounds that some of a loop's states keep in all its iterations. Each rule starts from
 * bounds that hold, and narrows them. For {@code for (i = 0, at = 8; i < n; i++, at += 2)}:
 *
 * <pre>
 * i is 0, or a next value that passes the test          i  from INT_MIN to n - 1
 * if i lies from 0 to n - 1, so does the next           i  from 0 to n - 1
 * i grows, so at most n - 1 steps are taken             at from 8 to 8 + 2 * (n - 1)
 * </pre>
 */
final class LoopStates {
  /** A state is tried against so many of the values that the loop tests it for. */
  private static final int MOST_MARKS = 2;

  private final Effect.Loop loop;
  private final List<Effect.Carried> states;
  private final PathFacts entered;
  private final Bounds bounds;
  private final Map<Value, Bound> known = new HashMap<>();

  private LoopStates(Effect.Loop loop, List<Effect.Carried> states, PathFacts entered) {
    this.loop = loop;
    this.states = states;
    this.entered = entered;
    bounds = entered.bounds;
  }

  /** Takes the facts at the end of the body, with any values for the states. */
  static Map<Value, Bound> of(Effect.Loop loop, List<Effect.Carried> states, PathFacts entered) {
    LoopStates all = new LoopStates(loop, states, entered);
    all.narrowByNextValues();
    states.forEach(all::narrowByGuesses);
    if (states.size() > 1) {
      all.narrowByNextValues();
    }
    all.narrowByTrips();
    return all.known;
  }

  private Bound of(Effect.Carried state) {
    return known.getOrDefault(state.variable(), bounds.fixed(Interval.of(state.variable().type)));
  }

  private void narrow(Effect.Carried state, Bound limit) {
    known.put(state.variable(), bounds.common(of(state), limit));
  }

  private void narrowByNextValues() {
    PathFacts again = entered.with(known).where(loop.again(), true);
    for (Effect.Carried state : states) {
      narrow(state, bounds.hull(entered.of(state.first()), again.reached(state.next())));
    }
  }

  /** A guess holds if it has the first value, and the next of each of its own. */
  private void narrowByGuesses(Effect.Carried state) {
    Bound first = entered.of(state.first());
    List<Bound> guesses =
        new ArrayList<>(
            List.of(
                bounds.of(
                    "rising", (a, b, c) -> new Interval(a.least(), b.most()), first, of(state)),
                bounds.of(
                    "falling", (a, b, c) -> new Interval(b.least(), a.most()), first, of(state))));
    for (Value mark : marks(state)) {
      for (int gap : List.of(0, 1)) {
        guesses.add(
            bounds.of(
                List.of("towards", gap),
                (a, b, c) ->
                    new Interval(
                        Math.min(a.least(), b.least() + gap), Math.max(a.most(), b.most() - gap)),
                first,
                entered.of(mark)));
      }
    }
    PathFacts others = entered.with(known);
    for (Bound guess : guesses) {
      Bound next =
          others
              .with(Map.of(state.variable(), guess))
              .where(loop.again(), true)
              .reached(state.next());
      narrow(state, bounds.ifHolding(guess, next));
    }
  }

  /** Returns the values that the loop tests a state for with {@code ==} or {@code !=}. */
  private List<Value> marks(Effect.Carried state) {
    return Value.closure(List.of(loop.again(), state.next())).stream()
        .filter(Value::comparesIntegers)
        .filter(test -> test.operator() == Operator.EQUAL || test.operator() == Operator.NOT_EQUAL)
        .flatMap(
            test ->
                Stream.of(0, 1)
                    .filter(side -> core(test.operand(side)).equals(state.variable()))
                    .map(side -> test.operand(1 - side)))
        .limit(MOST_MARKS)
        .toList();
  }

  private static Value core(Value value) {
    return value.op instanceof Op.Convert || value.isWithConstant(Operator.ADD)
        ? core(value.operand(0))
        : value;
  }

  /** A state that only ever moves one way tells how many steps the others can take. */
  private void narrowByTrips() {
    PathFacts during = entered.with(known);
    Map<Effect.Carried, Bound> steps = new LinkedHashMap<>();
    Bound trips = bounds.fixed(new Interval(0, Long.MAX_VALUE));
    for (Effect.Carried state : states) {
      Value added = ReductionOperator.ADD.gathered(state.variable(), state.next()).orElse(null);
      Type type = state.variable().type;
      if (added == null || type == Type.Scalar.BOOL) {
        continue;
      }
      Type signed = Type.Scalar.integer(type.scalar().bytes(), false);
      Bound step =
          bounds.of(List.of("step", signed), (a, b, c) -> a.wrapped(signed), during.of(added));
      steps.put(state, step);
      Bound first = entered.of(state.first());
      known.put(
          state.variable(),
          bounds.inSteps(of(state), Math.min(state.first().trailingZeros, added.trailingZeros)));
      trips =
          bounds.common(
              trips,
              bounds.of(
                  List.of("trips", type),
                  (a, b, c) -> stepsWithin(a, b, c, type),
                  of(state),
                  first,
                  step));
    }
    for (Map.Entry<Effect.Carried, Bound> counter : steps.entrySet()) {
      Type type = counter.getKey().variable().type;
      narrow(
          counter.getKey(),
          bounds.of(
              List.of("grown", type),
              (first, step, taken) -> {
                Interval all = first.plus(step.times(taken));
                return all.fits(type) ? all : Interval.ANY;
              },
              entered.of(counter.getKey().first()),
              counter.getValue(),
              trips));
    }
  }

  /** Returns how many steps a counter can take within its bounds. */
  private static Interval stepsWithin(Interval all, Interval first, Interval step, Type type) {
    Interval way = all.minus(first);
    boolean rises = step.least() > 0;
    return (rises || step.most() < 0) && all.plus(step).fits(type) && way.least() > Long.MIN_VALUE
        ? new Interval(0, rises ? way.most() / step.least() : way.least() / step.most())
        : new Interval(0, Long.MAX_VALUE);
  }
}
