package dev.sluice.internal.compiler.facts.chunk;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.ReductionOperator;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * An integer that a loop keeps for good, but that only gathers: a count, a sum, a maximum. Chunks
 * gather their own parts, and a scan adds them up.
 *
 * @param variables the loop's state, and those of inner loops that stand for it
 * @param gathered what one iteration of the outer loop adds
 */
public record Accumulator(ReductionOperator operator, Set<Value> variables, Value gathered) {
  public Value first() {
    return variables.iterator().next();
  }

  /**
   * Returns a loop's state as an accumulator, if nothing but its own next value and what the stage
   * stores or sends depends on it.
   */
  static Optional<Accumulator> of(Effect.Loop root, Effect.Carried state) {
    return !state.variable().type.isIntegral()
        ? Optional.empty()
        : Stream.of(ReductionOperator.values())
            .flatMap(operator -> of(root, state, operator).stream())
            .findFirst();
  }

  private static Optional<Accumulator> of(
      Effect.Loop root, Effect.Carried state, ReductionOperator operator) {
    Type type = state.variable().type;
    Set<Value> family = new LinkedHashSet<>(List.of(state.variable()));
    Function<Value, Optional<Value>> gathered =
        later ->
            !later.type.equals(type)
                ? Optional.empty()
                : operator.gathered(
                    later,
                    type,
                    family.stream()
                        .collect(
                            Collectors.toMap(
                                member -> member,
                                member -> Optional.of(operator.neutral(type)),
                                (a, b) -> a,
                                HashMap::new)));
    List<Value> others = new ArrayList<>(List.of(root.again()));
    if (!follow(root.body(), family, gathered, others)) {
      return Optional.empty();
    }
    root.carried().stream()
        .filter(other -> !other.equals(state))
        .forEach(other -> others.add(other.next()));
    return gathered
        .apply(state.next())
        .filter(
            added ->
                Collections.disjoint(
                    family, Value.leaves(Generated.concat(others, List.of(added)))))
        .map(added -> new Accumulator(operator, family, added));
  }

  /**
   * Adds to the family the states and results of inner loops that go on gathering, and to {@code
   * others} what must not depend on it.
   */
  private static boolean follow(
      List<Effect> body,
      Set<Value> family,
      Function<Value, Optional<Value>> gathered,
      List<Value> others) {
    for (Effect effect : body) {
      if (effect.isVisibleStore() && !(effect instanceof Effect.Atomic)) {
        // Stores and reports of bad accesses happen only in the run that has the true value.
        continue;
      }
      others.add(effect.guard());
      if (effect instanceof Effect.Loop loop) {
        others.add(loop.again());
        loop.carried()
            .forEach(
                state -> others.add(joining(state.variable(), state.first(), family, gathered)));
        if (!follow(loop.body(), family, gathered, others)) {
          return false;
        }
        for (Effect.Carried state : loop.carried()) {
          Optional<Value> next =
              family.contains(state.variable())
                  ? gathered.apply(state.next())
                  : Optional.of(state.next());
          if (next.isEmpty()) {
            return false;
          }
          others.add(next.get());
        }
        loop.results()
            .forEach(
                result -> others.add(joining(result.variable(), result.last(), family, gathered)));
      } else if (!(effect instanceof Effect.Transfer) && !effect.isVisibleStore()) {
        others.addAll(effect.uses());
      }
    }
    return true;
  }

  private static Value joining(
      Value variable, Value from, Set<Value> family, Function<Value, Optional<Value>> gathered) {
    Optional<Value> added = gathered.apply(from);
    added.ifPresent(any -> family.add(variable));
    return added.orElse(from);
  }
}
