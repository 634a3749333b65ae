package dev.sluice.internal.compiler.transform.fusion;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The variables of a fused step, each with what it stands for and in no order. {@link Schedule}
 * makes effects of those that are needed. Not thread-safe.
 */
final class Definitions {
  /** What a variable stands for. */
  sealed interface Definition {
    /** Returns what must be known before it. */
    List<Value> uses();
  }

  /** A load, or a loop that only loads and computes. */
  record Given(Effect effect, List<Value> uses) implements Definition {}

  /** The number of a step of a run. Runs of one length share it, and so can share a loop. */
  record Counter(Value variable, Value length, long most) implements Definition {
    @Override
    public List<Value> uses() {
      return List.of();
    }
  }

  /** What a value was in the step before of a run. In the first step it is zero. */
  record Previous(Counter counter, Supplier<Value> value) implements Definition {
    @Override
    public List<Value> uses() {
      return List.of(counter.variable);
    }
  }

  /** What a value is in the last step of a run. */
  record Last(Counter counter, Value value, List<Value> uses) implements Definition {}

  private final Map<Value, Definition> all = new HashMap<>();
  private final Map<List<Object>, Value> shared = new HashMap<>();
  private final Map<List<Value>, Boolean> dependences = new HashMap<>();

  @Nullable Definition of(Value variable) {
    return all.get(variable);
  }

  /** Equal loads are one, as nothing is stored before all are done. */
  Value load(Value guard, MemoryAccess.Place place, Value like, Position at) {
    return guard.is(0)
        ? Value.of(like.type, 0)
        : shared.computeIfAbsent(
            List.of(guard, place, like.type),
            key -> {
              MemoryAccess.Load load = new MemoryAccess.Load(guard, place, like.twin(), at);
              all.put(load.value(), new Given(load, load.uses()));
              return load.value();
            });
  }

  void loop(Effect loop) {
    Given given = new Given(loop, Effects.usesFromOutside(loop));
    loop.gives().forEach(variable -> all.put(variable, given));
  }

  Counter counter(Value length, long most) {
    Counter counter = new Counter(Value.variable(length.type, "step"), length, most);
    all.put(counter.variable, counter);
    return counter;
  }

  Value previous(Counter counter, Type type, Supplier<Value> value) {
    Value variable = Value.variable(type, "before");
    all.put(variable, new Previous(counter, value));
    return variable;
  }

  Value last(Counter counter, Value value) {
    return shared.computeIfAbsent(
        List.of(counter, value),
        key -> {
          Value variable = Value.variable(value.type, "run");
          List<Value> outside =
              inLoop(counter, List.of(value)).stream()
                  .filter(own -> !dependsOn(own, counter))
                  .toList();
          all.put(
              variable,
              new Last(counter, value, Generated.concat(List.of(counter.length), outside)));
          return variable;
        });
  }

  /** Returns what a run computes for some values, and what that takes from outside. */
  Set<Value> inLoop(Counter counter, List<Value> values) {
    return Graphs.reachable(
        values,
        value ->
            !dependsOn(value, counter)
                ? List.of()
                : all.get(value) instanceof Previous previous
                    ? List.of(previous.value.get())
                    : uses(value));
  }

  /** Returns all that some values are computed from, within runs too. */
  Set<Value> closure(List<Value> values) {
    return Graphs.reachable(
        values,
        value ->
            all.get(value) instanceof Previous previous
                ? List.of(previous.value.get())
                : all.get(value) instanceof Last last
                    ? List.of(last.value, last.counter.length)
                    : uses(value));
  }

  List<Value> uses(Value value) {
    Definition definition = all.get(value);
    return definition == null ? value.operands : definition.uses();
  }

  boolean dependsOn(Value value, Counter counter) {
    List<Value> key = List.of(value, counter.variable);
    Boolean known = dependences.get(key);
    if (known == null) {
      known =
          value.equals(counter.variable)
              || uses(value).stream().anyMatch(own -> dependsOn(own, counter));
      dependences.put(key, known);
    }
    return known;
  }
}
