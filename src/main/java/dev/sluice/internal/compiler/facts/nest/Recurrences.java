package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.graph.StrongComponents;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the cycles among the values of one scope. It follows them through the scope's inner loops,
 * but not through other scopes. Not thread-safe.
 */
public final class Recurrences {
  private final FlatLoop stage;
  private final Scope scope;
  private final StrongComponents<Value> cycles = new StrongComponents<>(this::inputs);
  private final IdentityHashMap<Set<Value>, Recurrence> found = new IdentityHashMap<>();

  Recurrences(FlatLoop stage, Scope scope) {
    this.stage = stage;
    this.scope = scope;
  }

  /**
   * Returns the one that carries a value of its scope, if any. Throws an {@link Obstacle} if it has
   * no runs.
   */
  public @Nullable Recurrence carrying(Value value) {
    Set<Value> cycle = cycles.cycleOf(value);
    if (cycle.isEmpty() || cycle.stream().noneMatch(this::isOwnState)) {
      return null;
    }
    Recurrence recurrence = found.computeIfAbsent(cycle, this::cut);
    return recurrence.carried().contains(value) ? recurrence : null;
  }

  private boolean isOwnState(Value value) {
    return stage.nest.home(value).equals(scope) && stage.dataflow.of(value).isPresent();
  }

  /** Returns whether its cycles may lead from a variable to one of that variable's sources. */
  public boolean follows(Value variable, Source source) {
    return stage.nest.home(variable).equals(scope)
        ? source.scope().equals(scope)
        : stage.states.of(variable) instanceof CarriedStates.State state
            && state.outer().isWithin(scope);
  }

  /** Returns the values that share a cycle with one. */
  public Set<Value> cycleOf(Value value) {
    return cycles.cycleOf(value);
  }

  /** Returns what a value is computed from, as far as it follows that. */
  public List<Value> inputs(Value value) {
    if (!stage.nest.home(value).isWithin(scope) || stage.isControl(value)) {
      return List.of();
    }
    Dataflow.Flow flow = stage.dataflow.of(value).orElse(null);
    if (flow != null) {
      return Stream.concat(
              flow.sources().stream().filter(source -> follows(value, source)).map(Source::value),
              flow.cell().map(Dataflow.DataCell::value).stream())
          .toList();
    }
    CarriedStates.Origin origin = stage.states.of(value);
    Site site = stage.nest.definition(value);
    return origin instanceof CarriedStates.State counter
        ? List.of(counter.first())
        : origin != null || site == null
            ? stage.states.inputs(value)
            : Generated.concat(List.of(site.guard()), Effects.usesFromOutside(site.effect()));
  }

  /** Tries the values that the cycle stores, and what they are before a reset. */
  private Recurrence cut(Set<Value> cycle) {
    List<Value> stored =
        cycle.stream()
            .filter(this::isOwnState)
            .flatMap(state -> inputs(state).stream())
            .filter(cycle::contains)
            .distinct()
            .sorted(Comparator.comparing(Value::isVariable))
            .toList();
    List<Value> computed =
        stored.stream().map(value -> beforeReset(value, cycle)).distinct().toList();
    for (boolean single : List.of(true, false)) {
      Optional<Recurrence> best =
          Stream.of(stored, computed)
              .distinct()
              .flatMap(
                  all ->
                      (single
                              ? all.stream()
                                  .sorted(Comparator.comparing(Value::isVariable))
                                  .map(List::of)
                              : Stream.of(all))
                          .filter(carried -> breaks(carried, cycle))
                          .limit(1))
              .distinct()
              .flatMap(
                  carried ->
                      new RunFinder(stage, scope, cycle, carried, this::inputs).find().stream())
              .min(Comparator.comparingInt(own -> own.steps().value().allTerms().size()));
      if (best.isPresent()) {
        return best.get();
      }
    }
    throw Recurrence.obstacle(cycle);
  }

  private Value beforeReset(Value value, Set<Value> cycle) {
    return value.op instanceof Op.Select select
            && stage.isControl(select.condition())
            && cycle.contains(select.then()) != cycle.contains(select.otherwise())
        ? beforeReset(cycle.contains(select.then()) ? select.then() : select.otherwise(), cycle)
        : value;
  }

  private boolean breaks(List<Value> carried, Set<Value> cycle) {
    StrongComponents<Value> rest =
        new StrongComponents<>(
            value ->
                carried.contains(value)
                    ? List.of()
                    : inputs(value).stream().filter(cycle::contains).toList());
    return carried.stream().allMatch(value -> stage.nest.home(value).equals(scope))
        && cycle.stream().filter(this::isOwnState).allMatch(state -> rest.cycleOf(state).isEmpty());
  }
}
