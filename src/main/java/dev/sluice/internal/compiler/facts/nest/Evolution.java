package dev.sluice.internal.compiler.facts.nest;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.index.Extrapolation;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Occurrences;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Expresses a stage's control as functions of the instance's number. Control is what follows from
 * the launch's integers, from counters, and from the control of other stages. Not thread-safe.
 */
public final class Evolution {
  private final LoopNest nest;
  private final CarriedStates states;
  private final Ranges known;
  private final Streams streams;

  /** The evolution that assumes less, if this one tries out a guess. */
  private final @Nullable Evolution surer;

  private final Map<Value, Index> assumed = new HashMap<>();
  private final Map<Value, Optional<Index>> found = new HashMap<>();
  private final Map<Value, Set<Value>> ancestors;
  private final Map<Series, Occurrences> occurrences;
  private final Map<Port, Traffic> traffic = new HashMap<>();

  Evolution(
      LoopNest nest,
      CarriedStates states,
      Function<Value, @Nullable Interval> known,
      Streams streams) {
    this.nest = nest;
    this.states = states;
    this.known = new Ranges(known);
    this.streams = streams;
    surer = null;

    ancestors = new HashMap<>();
    occurrences = new HashMap<>();
  }

  private Evolution(Evolution surer, Map<Value, Extrapolation> guesses) {
    this.surer = surer;
    nest = surer.nest;
    states = surer.states;
    known = surer.known;
    streams = surer.streams;
    ancestors = surer.ancestors;
    occurrences = surer.occurrences;
    assumed.putAll(surer.assumed);
    guesses.forEach((state, own) -> assumed.put(state, own.guess().value()));
    assumed.forEach((state, guess) -> found.put(state, Optional.of(guess)));
  }

  /** Returns an integer or a truth value in the instances of a scope, if it is control. */
  public Optional<Index> of(Value value, Scope scope) {
    Scope home = nest.home(value);
    return atHome(value)
        .map(
            index ->
                home.equals(scope)
                    ? index
                    : home.series(index).at(scope.instance.quotient(scope.per(home))));
  }

  /** Returns a condition that holds wherever a guard does: the part of it that is control. */
  public Index mayHold(Value guard, Scope scope) {
    return guard.conjuncts().stream()
        .flatMap(part -> of(part, scope).stream())
        .reduce(Index.ONE, Index::and);
  }

  /** Returns the instances of a scope in which a condition holds. */
  public Occurrences where(Index condition, Scope scope) {
    return occurrences.computeIfAbsent(scope.series(condition), Occurrences::new);
  }

  /** Returns what happens at a port. Throws an {@link Obstacle} if control does not tell. */
  public Traffic traffic(Port port) {
    Traffic own = traffic.get(port);
    if (own == null) {
      own = new Traffic(port, nest, this, streams);
      traffic.put(port, own);
    }
    return own;
  }

  private Optional<Index> atHome(Value value) {
    Optional<Index> result = found.get(value);
    if (result == null) {
      // What is met again on the way is no control.
      found.put(value, Optional.empty());
      try {
        result =
            !value.isInteger()
                ? Optional.empty()
                : known.of(value).isPoint()
                    ? Optional.of(Index.of(known.of(value).least()))
                    : value.isVariable() ? variable(value) : computed(value, nest.home(value));
      } catch (ArithmeticException e) {
        result = Optional.empty();
      }
      found.put(value, result);
    }
    return result;
  }

  private Optional<Index> computed(Value value, Scope scope) {
    Optional<Index> first =
        value.operands.isEmpty() ? Optional.empty() : of(value.operand(0), scope);
    if (first.isEmpty()) {
      return first;
    }
    Index a = first.get();
    if (value.op instanceof Op.Select select) {
      return a.isConstant()
          ? of(a.is(1) ? select.then() : select.otherwise(), scope)
          : of(select.then(), scope)
              .flatMap(
                  then ->
                      of(select.otherwise(), scope)
                          .map(other -> tidy(a.select(then, other), scope)));
    }
    if (value.op instanceof Op.Binary binary) {
      return of(binary.right(), scope)
          .map(b -> Arithmetic.apply(binary.operator(), binary.left().type.scalar(), a, b))
          .map(result -> Arithmetic.wrapped(result, value.type));
    }
    if (value.op instanceof Op.Call call) {
      boolean least = call.function().equals("min");
      return (least || call.function().equals("max"))
              && call.operands().stream().allMatch(operand -> operand.type.equals(value.type))
          ? of(value.operand(1), scope)
              .filter(b -> !value.type.scalar().isUnsigned() || Math.min(a.least(), b.least()) >= 0)
              .map(b -> least ? a.min(b) : a.max(b))
          : Optional.empty();
    }
    return value.op instanceof Op.Convert
        ? Optional.of(Arithmetic.wrapped(a, value.type))
        : Optional.of(a.not())
            .filter(any -> value.type == BOOL && value.operator() == Operator.NOT);
  }

  private Index tidy(Index index, Scope scope) {
    return surer == null ? scope.series(index).asDigits().value() : index;
  }

  private Optional<Index> variable(Value variable) {
    if (surer != null && Collections.disjoint(ancestors(variable), assumed.keySet())) {
      return surer.atHome(variable);
    }
    Scope scope = nest.home(variable);
    CarriedStates.Origin origin = states.of(variable);
    if (origin instanceof CarriedStates.Copy copy) {
      return of(copy.value(), copy.scope())
          .map(inner -> copy.scope().series(inner).at(copy.instance(scope, scope.instance)));
    }
    if (origin instanceof CarriedStates.State state) {
      return state.step().isEmpty()
          ? fitted(state)
          : of(state.first(), scope)
              .map(
                  first ->
                      first.plus(
                          scope.instance.remainder(state.span()).times(state.step().getAsLong())))
              .map(sum -> Arithmetic.wrapped(sum, variable.type));
    }
    Site site = nest.definition(variable);
    return site != null && site.effect() instanceof Effect.Transfer read
        ? received(site, read, variable)
        : Optional.empty();
  }

  private Optional<Index> received(Site site, Effect.Transfer read, Value variable) {
    if (read.moved() != null) {
      return variable.equals(read.moved())
          ? Traffic.succeeding(site, this, streams)
          : Optional.empty();
    }
    return streams
        .control(read.port(), read.offsetOf(variable))
        .filter(any -> Traffic.isControlled(read.port(), nest, this))
        .map(series -> series.at(traffic(read.port()).position(site)));
  }

  private boolean isLoaded(Value value) {
    Site site = nest.definition(value);
    return site != null && site.effect() instanceof MemoryAccess.Load;
  }

  private Set<Value> ancestors(Value variable) {
    return ancestors.computeIfAbsent(
        variable, key -> Graphs.reachable(states.inputs(key), states::inputs));
  }

  /**
   * Finds a counter that is kept by hand, together with those that it steers and is steered by. The
   * guesses are right once no instance is left that takes them to other values than they say.
   */
  private Optional<Index> fitted(CarriedStates.State wanted) {
    if ((surer != null && surer.surer != null)
        || ancestors(wanted.variable()).stream().anyMatch(this::isLoaded)) {
      return Optional.empty();
    }
    Scope scope = wanted.scope();
    List<CarriedStates.State> group =
        states.all().stream()
            .filter(
                state ->
                    state.equals(wanted)
                        || (state.scope().equals(scope)
                            && !found.getOrDefault(state.variable(), Optional.empty()).isPresent()
                            && ancestors(wanted.variable()).contains(state.variable())
                            && ancestors(state.variable()).contains(wanted.variable())))
            .toList();
    Map<Value, Extrapolation> guesses = new HashMap<>();
    group.forEach(state -> guesses.put(state.variable(), new Extrapolation(scope.total, 0)));
    Evolution start = new Evolution(this, Map.copyOf(guesses));
    for (CarriedStates.State state : group) {
      Optional<Index> first = start.of(state.first(), scope);
      if (first.isEmpty() || !state.variable().isInteger()) {
        return Optional.empty();
      }
      guesses.put(state.variable(), new Extrapolation(scope.total, first.get().at(0)));
    }
    Index instance = Series.position(scope.total - 1).index();
    for (long wrong = 0; wrong < scope.total - 1; ) {
      Evolution guessed = new Evolution(this, guesses);
      Map<Extrapolation, Index> nexts = new HashMap<>();
      wrong = scope.total - 1;
      for (CarriedStates.State state : group) {
        Index next = guessed.following(state, instance).orElse(null);
        if (next == null) {
          return Optional.empty();
        }
        Extrapolation own = requireNonNull(guesses.get(state.variable()));
        nexts.put(own, next);
        wrong =
            Search.least(
                    instance,
                    instance
                        .lessThan(wrong)
                        .and(own.guess().at(instance.plus(1)).equalTo(next).not()))
                .orElse(wrong);
      }
      for (Map.Entry<Extrapolation, Index> own : nexts.entrySet()) {
        if (wrong < scope.total - 1
            && own.getKey().guess().at(wrong + 1) != own.getValue().at(wrong)) {
          own.getKey().correct(wrong + 1, own.getValue().at(wrong));
        }
      }
    }
    guesses.forEach(
        (state, own) -> found.put(state, Optional.of(tidy(own.result().value(), scope))));
    return requireNonNull(found.get(wanted.variable()));
  }

  /** Returns what a state is in the instance after one. */
  private Optional<Index> following(CarriedStates.State state, Index instance) {
    Scope scope = state.scope();
    Index later = instance.plus(1);
    return of(state.next(), scope)
        .flatMap(
            next ->
                of(state.first(), scope)
                    .map(
                        first ->
                            later
                                .remainder(state.span())
                                .lessThan(1)
                                .select(
                                    scope.series(first).at(later),
                                    scope.series(next).at(instance))));
  }
}
