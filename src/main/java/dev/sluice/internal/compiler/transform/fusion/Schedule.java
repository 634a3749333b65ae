package dev.sluice.internal.compiler.transform.fusion;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.Copier;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Substitution;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the effects that some values need. Each stands in the outermost loop that it can, and runs
 * of one length share a loop unless one needs the other. Used once.
 */
final class Schedule {
  private final Definitions definitions;
  private final @Nullable Schedule outer;
  private final Definitions.@Nullable Counter counter;
  private final Set<Value> needed;
  private final Substitution values = new Substitution(this::written);
  private final Map<Value, Value> variables = new HashMap<>();
  private final Map<Value, Integer> ranks = new HashMap<>();

  final List<Effect> effects = new ArrayList<>();

  /** The values that the effects compute, roughly. */
  double cost;

  Schedule(Definitions definitions, List<Value> wanted) {
    this(definitions, null, null, Graphs.reachable(wanted, definitions::uses));
  }

  private Schedule(
      Definitions definitions,
      @Nullable Schedule outer,
      Definitions.@Nullable Counter counter,
      Set<Value> needed) {
    this.definitions = definitions;
    this.outer = outer;
    this.counter = counter;
    this.needed = needed;
  }

  /** Returns a wanted value as it is after the effects. */
  Value of(Value value) {
    return values.apply(value);
  }

  private boolean isOwn(Value value) {
    return counter == null || definitions.dependsOn(value, counter);
  }

  private @Nullable Value written(Value value) {
    if (outer != null && !isOwn(value)) {
      return outer.of(value);
    }
    cost++;
    Definitions.Definition definition = definitions.of(value);
    if (variables.containsKey(value)) {
      return variables.get(value);
    }
    if (definition instanceof Definitions.Given given) {
      given.uses().forEach(this::of);
      Copier copier = new Copier(new Builder(), own -> given.uses().contains(own) ? of(own) : null);
      effects.addAll(copier.copied(List.of(given.effect())));
      given.effect().gives().forEach(variable -> variables.put(variable, copier.value(variable)));
      cost += (double) FlatLoop.cost(given.effect());
    } else if (definition instanceof Definitions.Last last) {
      loop(
          last.counter(),
          needed.stream()
              .filter(
                  own ->
                      definitions.of(own) instanceof Definitions.Last other
                          && other.counter().equals(last.counter()))
              .filter(own -> isOwn(own) && !variables.containsKey(own) && rank(own) == rank(value))
              .toList());
    }
    return variables.get(value);
  }

  /** Returns the most runs that a value needs one after the other. */
  private int rank(Value value) {
    Integer known = ranks.get(value);
    if (known == null) {
      known =
          definitions.uses(value).stream().mapToInt(this::rank).max().orElse(0)
              + (definitions.of(value) instanceof Definitions.Last ? 1 : 0);
      ranks.put(value, known);
    }
    return known;
  }

  private void loop(Definitions.Counter own, List<Value> runs) {
    List<Value> lasts =
        runs.stream()
            .map(run -> ((Definitions.Last) requireNonNull(definitions.of(run))).value())
            .toList();
    Schedule body = new Schedule(definitions, this, own, definitions.inLoop(own, lasts));
    Map<Value, Supplier<Value>> nexts = new LinkedHashMap<>();
    nexts.put(own.variable(), () -> own.variable().plus(1));
    for (Value value : body.needed) {
      if (definitions.of(value) instanceof Definitions.Previous previous
          && previous.counter().equals(own)) {
        nexts.put(value, previous.value());
      }
    }
    nexts.keySet().forEach(state -> body.variables.put(state, state.twin()));
    List<Effect.Carried> states =
        nexts.entrySet().stream()
            .map(
                state ->
                    new Effect.Carried(
                        body.of(state.getKey()),
                        Value.of(state.getKey().type, 0),
                        body.of(state.getValue().get())))
            .toList();
    List<Effect.Result> results =
        IntStream.range(0, runs.size())
            .mapToObj(i -> new Effect.Result(runs.get(i).twin(), body.of(lasts.get(i))))
            .toList();
    IntStream.range(0, runs.size())
        .forEach(i -> variables.put(runs.get(i), results.get(i).variable()));
    Value again = states.get(0).next().lessThan(of(own.length()));
    effects.add(
        new Effect.Loop(Value.TRUE, states, body.effects, again, results, Position.GENERATED));
    cost += body.cost * (double) own.most();
  }
}
