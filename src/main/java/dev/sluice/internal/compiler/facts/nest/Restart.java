package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.facts.Slice;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Value;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/**
 * Tells whether an endless stage may start anew after it has worked off a launch's elements, so
 * that its state need not be kept.
 */
public final class Restart {
  private final FlatLoop stage;

  /** What effects use, and what is handed on to them from earlier instances. */
  private final Set<Value> taken = new LinkedHashSet<>();

  private Restart(FlatLoop stage) {
    this.stage = stage;
    for (Site site : stage.nest.sites) {
      taken.addAll(
          stage.nest.scopeAt(site) == null
              ? Effects.usesFromOutside(site.effect())
              : List.of(site.guard()));
    }
    Graphs.reachable(
        List.copyOf(taken),
        value -> {
          List<Value> inputs =
              stage
                  .dataflow
                  .of(value)
                  .map(flow -> flow.sources().stream().map(Source::value).toList())
                  .orElse(stage.states.inputs(value));
          taken.addAll(
              value.isVariable() && !(stage.states.of(value) instanceof CarriedStates.Copy)
                  ? inputs
                  : List.of());
          // This is the state at its loop's start, whichever later instance chooses it.
          if (stage.states.of(value) instanceof CarriedStates.Copy copy && !copy.isLast()) {
            taken.add(value);
          }
          return inputs;
        });
  }

  /**
   * Returns the loop in which a stage spends its life, if it does nothing before that but set
   * arrays.
   */
  public static Optional<Effect.Loop> endlessLoop(NormalForm form) {
    List<Effect> own =
        form.effects().stream().filter(effect -> !(effect instanceof Effect.Fill)).toList();
    return own.size() == 1
            && own.get(0) instanceof Effect.Loop loop
            && loop.again().is(1)
            && loop.guard().is(1)
        ? Optional.of(loop)
        : Optional.empty();
  }

  /**
   * Returns whether its counters end as they began, and none of its other first values is ever
   * used. That holds for the next launch too if the control that it reads {@link #repeats}.
   */
  public static boolean changesNothing(FlatLoop stage) {
    Restart own = new Restart(stage);
    return stage.states.all().stream()
            .filter(state -> state.outer().entry == null)
            .allMatch(own::comesBack)
        && stage.nest.sites.stream()
            .filter(site -> site.effect() instanceof MemoryAccess.Load)
            .allMatch(
                site ->
                    own.isNeverFirst(
                        site.effect().gives().get(0),
                        stage.evolution.mayHold(site.guard(), site.scope())));
  }

  private boolean comesBack(CarriedStates.State state) {
    Scope scope = state.scope();
    if (stage.dataflow.of(state.variable()).isPresent()) {
      return state.next().equals(state.variable()) || isNeverFirst(state.variable(), isUsed(state));
    }
    Optional<Index> next = stage.evolution.of(state.next(), scope);
    Optional<Index> first = stage.evolution.of(state.first(), scope);
    return next.isPresent()
        && first.isPresent()
        && next.get().at(scope.total - 1) == first.get().at(0);
  }

  private boolean isNeverFirst(Value variable, Index isUsed) {
    Index open = isUsed;
    for (Source source :
        stage.dataflow.of(variable).map(Dataflow.Flow::sources).orElse(List.of())) {
      if (source.scope().entry == null && !Search.isNever(open.and(source.when()))) {
        return false;
      }
      open = open.and(source.when().not());
    }
    return true;
  }

  /** Returns the instances in which anything may take a state's value. */
  private Index isUsed(CarriedStates.State state) {
    Map<Value, Index> known = new HashMap<>(Map.of(state.variable(), Index.ONE));
    return taken.stream()
        .map(value -> takes(value, state.scope(), known))
        .reduce(Index.ZERO, Index::or);
  }

  private Index takes(Value value, Scope scope, Map<Value, Index> known) {
    Index result = known.get(value);
    if (result == null) {
      result =
          value.op instanceof Op.Select select
                  && scope.isWithin(stage.nest.home(select.condition()))
                  && stage.isControl(select.condition())
              ? stage
                  .evolution
                  .of(select.condition(), scope)
                  .orElseThrow()
                  .select(
                      takes(select.then(), scope, known), takes(select.otherwise(), scope, known))
              : (stage.states.of(value) instanceof CarriedStates.Copy copy
                      ? List.of(copy.value())
                      : value.operands)
                  .stream().map(part -> takes(part, scope, known)).reduce(Index.ZERO, Index::or);
      known.put(value, result);
    }
    return result;
  }

  /**
   * Returns whether each iteration of a stage's one outer loop writes the same integers at some
   * byte of a port's elements, whatever its arguments are. Any launches then send one periodic
   * stream.
   *
   * @param readsRepeat tells that for what the stage reads
   */
  public static boolean repeats(
      NormalForm form, Port port, long offset, BiPredicate<Port, Long> readsRepeat) {
    Predicate<Effect> writes =
        effect -> effect instanceof Effect.Transfer call && call.port().equals(port);
    List<Effect> holders =
        form.effects().stream()
            .filter(effect -> Effects.all(List.of(effect)).stream().anyMatch(writes))
            .toList();
    if (holders.size() != 1 || !(holders.get(0) instanceof Effect.Loop outer)) {
      return false;
    }
    List<Effect> narrowed =
        Effects.rewrite(
            outer.body(),
            effect ->
                List.of(
                    writes.test(effect) && effect instanceof Effect.Transfer call
                        ? call.withPieces(List.of(new Effect.Piece(offset, call.valueAt(offset))))
                        : effect));
    List<Effect> slice = Slice.of(narrowed, writes, List.of());
    Set<Value> own = Effects.defined(slice);
    return Value.leaves(Effects.uses(slice)).stream()
            .allMatch(
                leaf ->
                    own.contains(leaf)
                        || (leaf.input() instanceof Input.OfLaunch given
                            && given.quantity() == Input.Quantity.UNIT))
        && Effects.all(slice).stream()
            .allMatch(
                effect ->
                    effect instanceof Effect.Transfer call
                        ? call.moved() == null
                            && (writes.test(call)
                                || (outer.again().is(1)
                                    && call.pieces().stream()
                                        .allMatch(
                                            piece ->
                                                readsRepeat.test(call.port(), piece.offset()))))
                        : effect instanceof Effect.Loop);
  }
}
