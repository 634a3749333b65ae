package dev.sluice.internal.compiler.facts.nest;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.facts.InductionVariable;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Value;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Tells for the variables that the loops of a nest define where they get their values. */
public final class CarriedStates {
  /** What such a variable is. */
  public sealed interface Origin {}

  /**
   * It has what {@code next} was in the instance before, and {@code first} in the first of those
   * that one instance of the outer scope has.
   *
   * @param step by which it grows, if that is known and always the same
   */
  public record State(
      Value variable, Scope scope, Scope outer, Value first, Value next, OptionalLong step)
      implements Origin {
    public long span() {
      return scope.per(outer);
    }
  }

  /**
   * It has what a value has in a scope within its own: in the first instance there, or in the last.
   * That is so for a state that an inner loop takes over and hands back, and for a loop's result.
   */
  public record Copy(Value value, Scope scope, boolean isLast) implements Origin {
    /** Returns that instance, given one of the variable's scope. */
    public Index instance(Scope own, Index instance) {
      return instance.times(scope.per(own)).plus(isLast ? scope.per(own) - 1 : 0);
    }
  }

  private final Map<Value, Origin> origins = new LinkedHashMap<>();

  CarriedStates(LoopNest nest, Function<Value, @Nullable Interval> known) {
    Map<List<Value>, Effect.Carried> heirs = new HashMap<>();
    for (Scope scope : nest.loops) {
      Map<Value, Value> results = new HashMap<>();
      for (Effect.Result result : scope.loop().results()) {
        origins.put(result.variable(), new Copy(result.last(), scope, true));
        results.put(result.last(), result.variable());
      }
      for (Effect.Carried state : scope.loop().carried()) {
        if (results.containsKey(state.next()) && scope.loop().guard().is(1)) {
          heirs.put(List.of(state.first(), results.get(state.next())), state);
        }
      }
    }
    Ranges ranges = new Ranges(known);
    for (Scope scope : nest.loops) {
      for (Effect.Carried outermost : scope.loop().carried()) {
        if (!origins.containsKey(outermost.variable())) {
          Effect.Carried state = outermost;
          for (Effect.Carried heir;
              (heir = heirs.get(List.of(state.variable(), state.next()))) != null;
              state = heir) {
            origins.put(
                state.variable(), new Copy(heir.variable(), nest.home(heir.variable()), false));
          }
          origins.put(
              state.variable(),
              new State(
                  state.variable(),
                  nest.home(state.variable()),
                  requireNonNull(scope.parent()),
                  outermost.first(),
                  state.next(),
                  InductionVariable.step(state.variable(), state.next(), ranges)));
        }
      }
    }
  }

  public @Nullable Origin of(Value variable) {
    return origins.get(variable);
  }

  public List<State> all() {
    return origins.values().stream()
        .filter(State.class::isInstance)
        .map(State.class::cast)
        .toList();
  }

  /** Returns what a value is computed from, in its own instance or in others. */
  public List<Value> inputs(Value value) {
    Origin origin = origins.get(value);
    return origin instanceof State state
        ? List.of(state.first, state.next)
        : origin instanceof Copy copy ? List.of(copy.value) : value.operands;
  }
}
