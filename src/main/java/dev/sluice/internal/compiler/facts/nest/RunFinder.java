package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Occurrences;
import dev.sluice.internal.compiler.facts.index.Replacement;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Value;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Finds the distance of a {@link Recurrence}, and where its runs start. Used once. */
final class RunFinder {
  private static final int MOST_DISTANCES = 16;

  private final FlatLoop stage;
  private final Scope scope;
  private final Set<Value> cycle;
  private final List<Value> carried;
  private final Function<Value, List<Value>> inputs;

  /** For a value, the earlier instances whose carried values it needs, each with when it does. */
  private final Map<List<Object>, Map<Index, Index>> needs = new HashMap<>();

  /** What the loads on the cycle need. They happen even where their values are not chosen. */
  private final Map<Index, Index> addresses = new LinkedHashMap<>();

  RunFinder(
      FlatLoop stage,
      Scope scope,
      Set<Value> cycle,
      List<Value> carried,
      Function<Value, List<Value>> inputs) {
    this.stage = stage;
    this.scope = scope;
    this.cycle = cycle;
    this.carried = carried;
    this.inputs = inputs;
  }

  Optional<Recurrence> find() {
    try {
      Map<Index, Index> all = new LinkedHashMap<>();
      carried.forEach(value -> add(all, needs(value, false), Index.ONE));
      add(all, addresses, Index.ONE);
      return runs(all);
    } catch (ArithmeticException e) {
      return Optional.empty();
    }
  }

  private Optional<Recurrence> runs(Map<Index, Index> earlier) {
    Index now = scope.instance;
    long distance =
        earlier.entrySet().stream()
            .flatMapToLong(
                need ->
                    Search.least(now, need.getValue()).stream()
                        .map(first -> first - need.getKey().at(first)))
            .findFirst()
            .orElse(1);
    if (distance <= 0
        || !earlier.entrySet().stream()
            .allMatch(
                need ->
                    Search.isNever(
                        need.getValue().and(need.getKey().equalTo(now.plus(-distance)).not())))) {
      return Optional.empty();
    }
    Series starts = scope.series(earlier.values().stream().reduce(Index.ZERO, Index::or).not());
    boolean onlyKeeps =
        carried.size() == 1
            && cycle.stream()
                .allMatch(
                    value ->
                        stage.nest.home(value).equals(scope)
                            && (value.op instanceof Op.Select select
                                ? stage.isControl(select.condition())
                                : stage.dataflow.of(value).isPresent()));
    return Stream.<Supplier<Index>>of(
            () -> sinceStart(starts, distance), () -> sinceStartOfLane(starts, distance))
        .map(steps -> scope.series(steps.get()).simplified())
        .filter(
            steps -> {
              Index start = now.minus(steps.value().times(distance));
              return Search.isAlways(start.atLeast(0).and(starts.at(start)));
            })
        .findFirst()
        .map(
            steps ->
                new Recurrence(
                    scope,
                    cycle,
                    carried,
                    distance,
                    steps,
                    onlyKeeps && passesNoStart(steps, starts, distance),
                    !addresses.isEmpty()));
  }

  /** A lane that starts anew more often than the first has starts within its guessed runs. */
  private boolean passesNoStart(Series steps, Series starts, long distance) {
    Index before = steps.at(scope.instance.plus(-distance));
    return distance == 1
        || Search.isAlways(starts.value().or(steps.value().equalTo(before.plus(1))));
  }

  /** Guesses the steps of a run, if all instances between two of them are steps of other runs. */
  private Index sinceStart(Series starts, long distance) {
    Index now = scope.instance;
    return now.minus(stage.evolution.where(starts.value(), scope).lastBefore(now.plus(1)))
        .plus(distance - 1)
        .quotient(distance);
  }

  /** Guesses them if only some of those are, and all runs start in step with the first. */
  private Index sinceStartOfLane(Series starts, long distance) {
    Index now = scope.instance;
    long lane = Search.least(now, starts.value().not()).orElse(0) % distance;
    Occurrences ofLane =
        new Occurrences(
            Series.of(
                (scope.total - lane - 1) / distance + 1,
                lap -> starts.at(lap.times(distance).plus(lane))));
    Index lap = now.quotient(distance);
    return starts
        .value()
        .select(Index.ZERO, lap.minus(ofLane.lastBefore(lap.plus(1))).max(Index.ZERO));
  }

  private static void add(Map<Index, Index> sum, Map<Index, Index> more, Index when) {
    more.forEach((instance, own) -> sum.merge(instance, when.and(own), Index::or));
    if (sum.size() > MOST_DISTANCES) {
      throw new ArithmeticException("too many distances");
    }
  }

  /** In an earlier instance the carried values are given, and in the present one they are not. */
  private Map<Index, Index> needs(Value value, boolean isEarlier) {
    if (!cycle.contains(value)) {
      return Map.of();
    }
    if (isEarlier && carried.contains(value)) {
      return Map.of(scope.instance, Index.ONE);
    }
    List<Object> key = List.of(value, isEarlier);
    Map<Index, Index> result = needs.get(key);
    if (result == null) {
      result = computed(value, isEarlier);
      needs.put(key, result);
    }
    return result;
  }

  private Map<Index, Index> computed(Value value, boolean isEarlier) {
    Map<Index, Index> sum = new LinkedHashMap<>();
    Dataflow.Flow flow = stage.dataflow.of(value).orElse(null);
    if (flow != null && flow.cell().isEmpty()) {
      followSources(value, flow, isEarlier, sum);
    } else if (flow != null) {
      throw new ArithmeticException("a cell that depends on data");
    } else if (value.op instanceof Op.Select select && stage.isControl(select.condition())) {
      Index holds = stage.evolution.of(select.condition(), scope).orElseThrow();
      add(sum, needs(select.then(), isEarlier), holds);
      add(sum, needs(select.otherwise(), isEarlier), holds.not());
    } else {
      Graphs.<Value>reachable(
              inputs.apply(value), own -> isInner(own) ? inputs.apply(own) : List.of())
          .stream()
          .filter(own -> !isInner(own))
          .forEach(own -> add(sum, needs(own, isEarlier), Index.ONE));
      if (value.isVariable() && isEarlier) {
        throw new ArithmeticException("a load or a loop in an earlier instance");
      }
      add(addresses, value.isVariable() ? sum : Map.of(), Index.ONE);
    }
    return sum;
  }

  private boolean isInner(Value value) {
    return cycle.contains(value) && !stage.nest.home(value).equals(scope);
  }

  private void followSources(
      Value variable, Dataflow.Flow flow, boolean isEarlier, Map<Index, Index> sum) {
    Site site = stage.nest.definition(variable);
    Index open = site == null ? Index.ONE : stage.evolution.mayHold(site.guard(), scope);
    for (Source source : flow.sources()) {
      if (source.scope().equals(scope)) {
        Replacement there = new Replacement(Series.position(scope.total), source.instance());
        Map<Index, Index> moved = new LinkedHashMap<>();
        needs(source.value(), isEarlier || !source.instance().equals(scope.instance))
            .forEach(
                (instance, when) ->
                    moved.merge(there.apply(instance), there.apply(when), Index::or));
        add(sum, moved, open.and(source.when()));
      }
      open = open.and(source.when().not());
    }
  }
}
