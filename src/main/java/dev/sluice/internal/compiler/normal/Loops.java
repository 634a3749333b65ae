package dev.sluice.internal.compiler.normal;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Makes a loop of the normal form. It runs the body again until it has a carried variable for each
 * cell that the body changes.
 */
final class Loops {
  private final Paths paths;
  private final Variables variables;

  /** What each loop carried when it was last built. */
  private final IdentityHashMap<Object, Set<Paths.Cell>> guesses = new IdentityHashMap<>();

  Loops(Paths paths, Variables variables) {
    this.paths = paths;
    this.variables = variables;
  }

  /**
   * The way that reaches the end of the iteration goes round again. The ways that jump out wait at
   * their targets afterwards.
   */
  void build(Object source, Position at, Runnable iteration) {
    Paths.Way entry = paths.way();
    Map<Object, Paths.Way> waiting = paths.waiting;
    List<Effect> effects = paths.effects;
    Set<Paths.Cell> assigned = variables.assigned;
    Set<Paths.Cell> carried = guesses.computeIfAbsent(source, key -> new HashSet<>());
    Map<Paths.Cell, Operand> head;
    try {
      for (boolean pruned = false; ; ) {
        head = new LinkedHashMap<>(entry.cells());
        head.replaceAll(
            (cell, before) ->
                !carried.contains(cell) || before.equals(Operand.UNSET)
                    ? before
                    : Paths.isLike(before, before)
                        ? Paths.holding(before, variable(cell, Paths.varying(before)))
                        : Operand.UNKNOWN);
        paths.current = new Paths.Way(List.of(), new LinkedHashMap<>(head));
        paths.waiting = new LinkedHashMap<>();
        paths.effects = new ArrayList<>();
        variables.assigned = new HashSet<>();
        iteration.run();
        assigned.addAll(variables.assigned);
        Set<Paths.Cell> changed = changed(head);
        boolean setsPointer = setsPointer(entry, changed);
        if (carried.addAll(changed) || setsPointer) {
          if (!pruned) {
            carried.addAll(variables.assigned);
          }
        } else if (pruned
            || !carried.removeIf(
                cell -> entry.cells().containsKey(cell) && !changed.contains(cell))) {
          break;
        } else {
          pruned = true;
        }
      }
    } finally {
      variables.assigned = assigned;
    }
    if (paths.current == null && paths.waiting.isEmpty() && entry.conditions().isEmpty()) {
      // The body ends in an endless loop, so it runs once.
      effects.addAll(paths.effects);
      paths.effects = effects;
      paths.waiting = waiting;
      return;
    }
    List<Effect.Carried> states = states(entry, head);
    Map<Value, Effect.Result> results = new LinkedHashMap<>();
    Map<Object, Paths.Way> exits = paths.waiting;
    paths.waiting = waiting;
    exits.forEach(
        (target, way) -> paths.send(leaving(entry, way, exits.size() > 1, results), target));
    effects.add(
        new Effect.Loop(
            Value.all(entry.conditions()),
            states,
            paths.effects,
            paths.current == null ? Value.FALSE : paths.guard(),
            List.copyOf(results.values()),
            at));
    paths.effects = effects;
    paths.current = null;
  }

  private Value variable(Paths.Cell cell, Value like) {
    return Value.variable(like.type, cell.variable().name(), cell.variable().at());
  }

  private Set<Paths.Cell> changed(Map<Paths.Cell, Operand> head) {
    return paths.current == null
        ? Set.of()
        : head.keySet().stream()
            .filter(
                cell ->
                    paths.way().cells().containsKey(cell)
                        && !Objects.equals(paths.way().cells().get(cell), head.get(cell)))
            .collect(Collectors.toSet());
  }

  /**
   * Gives a pointer that the loop is the first to set a start in the same region. Returns whether
   * there was one.
   */
  private boolean setsPointer(Paths.Way entry, Set<Paths.Cell> changed) {
    boolean any = false;
    for (Paths.Cell cell : changed) {
      if (Operand.UNSET.equals(entry.cells().get(cell))) {
        entry
            .cells()
            .put(
                cell,
                paths.way().cells().get(cell) instanceof Operand.Address set
                    ? set.at(Value.of(0))
                    : Operand.UNKNOWN);
        any = true;
      }
    }
    return any;
  }

  private List<Effect.Carried> states(Paths.Way entry, Map<Paths.Cell, Operand> head) {
    List<Effect.Carried> states = new ArrayList<>();
    head.forEach(
        (cell, state) -> {
          Operand before = requireNonNull(entry.cells().get(cell));
          Operand next =
              paths.current == null ? state : paths.way().cells().getOrDefault(cell, state);
          if (!state.equals(before) && Paths.isLike(state, state)) {
            if (!Paths.isLike(state, next)) {
              throw new Obstacle(
                  cell.variable().at(),
                  "the pointer '" + cell.variable().name() + "' leads to several objects");
            }
            states.add(
                new Effect.Carried(
                    Paths.varying(state), Paths.varying(before), Paths.varying(next)));
          }
        });
    return states;
  }

  /** Returns a way out of the loop as the code around it sees that. */
  private Paths.Way leaving(
      Paths.Way entry, Paths.Way exit, boolean oneOfSeveral, Map<Value, Effect.Result> results) {
    BiFunction<Value, Supplier<Value>, Value> outside =
        (value, variable) ->
            value.isConstant()
                ? value
                : results
                    .computeIfAbsent(value, key -> new Effect.Result(variable.get(), value))
                    .variable();
    Map<Paths.Cell, Operand> cells = new LinkedHashMap<>(exit.cells());
    cells.replaceAll(
        (cell, last) ->
            last.equals(entry.cells().get(cell))
                ? last
                : Paths.isLike(last, last)
                    ? Paths.holding(
                        last,
                        outside.apply(
                            Paths.varying(last), () -> variable(cell, Paths.varying(last))))
                    : Operand.UNKNOWN);
    return new Paths.Way(
        !oneOfSeveral
            ? entry.conditions()
            : Generated.concat(
                entry.conditions(),
                List.of(
                    outside.apply(
                        Value.all(exit.conditions()), () -> Value.variable(BOOL, "left")))),
        cells);
  }
}
