package dev.sluice.internal.compiler.transform.fusion;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Substitution;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Makes one computation of a choice among several that differ only in their indexes, as the lanes
 * of an unrolled loop do. Used for one choice.
 *
 * <pre>
 * %lane == 0 ? f(load @x[%i]) : f(load @x[%i + 4])   =>   f(load @x[%i + %lane * 4])
 * </pre>
 */
final class Rerolling {
  private final Definitions definitions;
  private final IndexValues indexes;

  /** The first that holds chooses. The last is not looked at. */
  private final List<Index> conditions;

  private final Map<List<Value>, Optional<Value>> merged = new HashMap<>();

  /** For each run that it is in, the next values of the states that it has merged. */
  private final Map<Definitions.Counter, Deque<List<Value>>> entered = new HashMap<>();

  private final Map<Value, Boolean> indexLike = new HashMap<>();

  /** For each new load, those that it stands for. */
  final Map<Value, List<Value>> loads = new LinkedHashMap<>();

  Rerolling(Definitions definitions, IndexValues indexes, List<Index> conditions) {
    this.definitions = definitions;
    this.indexes = indexes;
    this.conditions = conditions;
  }

  /** Returns the plain choice among some values. */
  Value selected(List<Value> arms) {
    Value result = arms.get(arms.size() - 1);
    for (int i = arms.size() - 2; i >= 0; i--) {
      result = indexes.of(conditions.get(i), BOOL).select(arms.get(i), result);
    }
    return result;
  }

  /** Returns the one computation, if there is one. */
  Optional<Value> of(List<Value> arms) {
    Optional<Value> result = merged.get(arms);
    if (result == null) {
      result =
          arms.stream().allMatch(arms.get(0)::equals) ? Optional.of(arms.get(0)) : different(arms);
      merged.put(arms, result);
    }
    return result;
  }

  private Optional<Value> different(List<Value> arms) {
    Value first = arms.get(0);
    if (!arms.stream().allMatch(arm -> arm.type.equals(first.type))) {
      return Optional.empty();
    }
    if (!arms.stream().allMatch(this::isIndexLike)) {
      return first.isVariable() ? variable(arms) : operation(arms);
    }
    boolean isNumber = first.isInteger() && first.type != BOOL;
    if (isNumber
        && arms.stream()
            .allMatch(
                arm -> arm.base().equals(first.base()) && Math.abs(arm.addend() >> 40) <= 1)) {
      return Optional.of(apart(arms));
    }
    long differing =
        IntStream.range(0, first.operands.size())
            .filter(
                i ->
                    !arms.stream()
                        .allMatch(
                            arm ->
                                i < arm.operands.size() && arm.operand(i).equals(first.operand(i))))
            .count();
    long added = isNumber ? arms.get(arms.size() - 1).addend() : 0;
    // The last one's constant stays outermost, so that neighbours stay neighbours.
    return (differing == 1 ? operation(arms) : Optional.<Value>empty())
        .or(
            () ->
                Optional.of(
                    added == 0
                        ? selected(arms)
                        : selected(arms.stream().map(arm -> arm.plus(-added)).toList())
                            .plus(added)));
  }

  private Optional<Value> operation(List<Value> arms) {
    Value first = arms.get(0);
    // What is left of an operation without its operands tells it from others.
    List<Value> blanks =
        first.operands.stream().map(operand -> Value.variable(operand.type, "")).toList();
    Value operation = Substitution.withOperands(first, blanks);
    if (first.operands.isEmpty()
        || !arms.stream()
            .allMatch(
                arm ->
                    types(arm.operands).equals(types(blanks))
                        && Substitution.withOperands(arm, blanks).equals(operation))) {
      return Optional.empty();
    }
    List<Value> operands = new ArrayList<>();
    for (int i = 0; i < blanks.size(); i++) {
      int place = i;
      Optional<Value> operand = of(arms.stream().map(arm -> arm.operand(place)).toList());
      if (operand.isEmpty()) {
        return operand;
      }
      operands.add(operand.get());
    }
    return Optional.of(Substitution.withOperands(first, operands));
  }

  private static List<Type> types(List<Value> values) {
    return values.stream().map(value -> value.type).toList();
  }

  private boolean isIndexLike(Value value) {
    Boolean known = indexLike.get(value);
    if (known == null) {
      Definitions.Definition definition = definitions.of(value);
      known =
          (definition == null || definition instanceof Definitions.Counter)
              && value.operands.stream().allMatch(this::isIndexLike);
      indexLike.put(value, known);
    }
    return known;
  }

  /** Merges integers that differ by constants. */
  private Value apart(List<Value> arms) {
    Value last = arms.get(arms.size() - 1);
    Index distance = Index.ZERO;
    for (int i = arms.size() - 2; i >= 0; i--) {
      distance = conditions.get(i).select(Index.of(arms.get(i).addend() - last.addend()), distance);
    }
    return last.plus(indexes.of(indexes.simplest(distance), last.type));
  }

  private <T> List<T> defined(List<Value> arms, Class<T> kind) {
    List<T> all =
        arms.stream().map(definitions::of).filter(kind::isInstance).map(kind::cast).toList();
    return all.size() == arms.size() ? all : List.of();
  }

  /** The choice may stand in another run with that counter, and then means that run's steps. */
  private boolean changesWith(Definitions.Counter counter) {
    return conditions.stream()
        .flatMap(condition -> condition.roots().stream())
        .anyMatch(root -> definitions.dependsOn(indexes.valueOf(root), counter));
  }

  private Optional<Value> variable(List<Value> arms) {
    List<Definitions.Last> runs = defined(arms, Definitions.Last.class);
    if (runs.stream().map(Definitions.Last::counter).distinct().count() == 1) {
      Definitions.Counter counter = runs.get(0).counter();
      Deque<List<Value>> states = new ArrayDeque<>();
      if (changesWith(counter) || entered.putIfAbsent(counter, states) != null) {
        return Optional.empty();
      }
      Optional<Value> last = of(runs.stream().map(Definitions.Last::value).toList());
      while (last.isPresent() && !states.isEmpty()) {
        last = of(states.remove()).isPresent() ? last : Optional.empty();
      }
      entered.remove(counter);
      return last.map(value -> definitions.last(counter, value));
    }
    List<Definitions.Previous> states = defined(arms, Definitions.Previous.class);
    if (states.stream().map(Definitions.Previous::counter).distinct().count() == 1) {
      // A choice that is made in each step of a run cannot hold for its states.
      Definitions.Counter counter = states.get(0).counter();
      if (!entered.containsKey(counter)) {
        return Optional.empty();
      }
      List<Value> nexts = states.stream().map(state -> state.value().get()).toList();
      entered.get(counter).add(nexts);
      return Optional.of(
          definitions.previous(counter, arms.get(0).type, () -> of(nexts).orElseThrow()));
    }
    List<MemoryAccess.Load> all =
        defined(arms, Definitions.Given.class).stream()
            .map(Definitions.Given::effect)
            .filter(MemoryAccess.Load.class::isInstance)
            .map(MemoryAccess.Load.class::cast)
            .toList();
    if (all.size() < arms.size()
        || all.stream().map(MemoryAccess.Load::storage).distinct().count() > 1) {
      return Optional.empty();
    }
    int alignment =
        all.stream().mapToInt(load -> load.place().knownAlignment()).min().orElseThrow();
    Optional<Value> loaded =
        of(all.stream().map(MemoryAccess.Load::guard).toList())
            .flatMap(
                guard ->
                    of(all.stream().map(MemoryAccess.Load::offset).toList())
                        .map(
                            offset ->
                                definitions.load(
                                    guard,
                                    new MemoryAccess.Place(all.get(0).storage(), offset, alignment),
                                    arms.get(0),
                                    all.get(0).at())));
    loaded.ifPresent(value -> loads.put(value, arms));
    return loaded;
  }
}
