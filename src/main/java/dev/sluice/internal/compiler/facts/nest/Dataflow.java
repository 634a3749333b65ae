package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.facts.index.Effort;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Replacement;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.facts.index.Term;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds the earlier values that a stage's states and arrays hold. Not thread-safe. */
public final class Dataflow {
  private static final int FEW_TERMS = 4;
  private static final long MOST_EFFORT = 200_000;

  /** What a variable of a state or of a load gets its value from. */
  public record Flow(List<Source> sources, Optional<DataCell> cell) {}

  /** A cell that depends on data, and the root that stands for it in the sources. */
  public record DataCell(Value value, Term.Root root) {}

  private final LoopNest nest;
  private final CarriedStates states;
  private final Evolution evolution;
  private final ReachingStores stores;
  private final Map<Value, Optional<Flow>> found = new HashMap<>();

  Dataflow(LoopNest nest, CarriedStates states, Evolution evolution) {
    this.nest = nest;
    this.states = states;
    this.evolution = evolution;
    stores = new ReachingStores(nest, evolution);
  }

  /** Returns nothing for a value that is no load from an array, and no state but a counter. */
  public Optional<Flow> of(Value value) {
    Optional<Flow> flow = value.isVariable() ? found.get(value) : Optional.empty();
    if (flow == null) {
      flow = find(value);
      found.put(value, flow);
      flow = flow.map(own -> withoutCopies(own, nest.home(value)));
      found.put(value, flow);
    }
    return flow;
  }

  /** Follows a value through a load that is only stored again, where that adds no source. */
  private Flow withoutCopies(Flow flow, Scope scope) {
    List<Source> own = flow.sources;
    if (own.size() != 2) {
      return flow;
    }
    Source first = own.get(0);
    Flow copied =
        flow.cell.isEmpty()
                && first.scope().equals(scope)
                && nest.home(first.value()).equals(scope)
                && nest.definition(first.value()) != null
            ? of(first.value()).orElse(null)
            : null;
    if (copied == null
        || copied.cell.isPresent()
        || copied.sources.size() != 2
        || own.get(1).scope().entry != null
        || copied.sources.get(1).scope().entry != null
        || !copied.sources.get(1).value().equals(own.get(1).value())) {
      return flow;
    }
    Source earlier =
        copied.sources.get(0).map(new Replacement(Series.position(scope.total), first.instance()));
    return new Flow(
        List.of(
            Search.rulesOut(earlier.when().and(first.when().not()))
                ? earlier
                : earlier.where(first.when()),
            own.get(1)),
        Optional.empty());
  }

  private Optional<Flow> find(Value variable) {
    Site site = nest.definition(variable);
    return site != null && site.effect() instanceof MemoryAccess.Load load && load.storage().isOwn()
        ? Optional.of(loaded(site, load))
        : Optional.ofNullable(delay(variable))
            .map(state -> new Flow(delayed(state), Optional.empty()));
  }

  private CarriedStates.@Nullable State delay(Value value) {
    return states.of(value) instanceof CarriedStates.State state
            && state.step().isEmpty()
            && evolution.of(value, state.scope()).isEmpty()
        ? state
        : null;
  }

  /** Follows a value through the states that only hand it on. */
  private List<Source> delayed(CarriedStates.State last) {
    Scope scope = last.scope();
    Index within = scope.instance.remainder(last.span());
    Index outer = scope.instance.quotient(last.span());
    if (last.next().equals(last.variable())) {
      return List.of(new Source(Index.ONE, last.outer(), outer, last.first()));
    }
    List<CarriedStates.State> chain = new ArrayList<>(List.of(last));
    for (CarriedStates.State state = delay(last.next());
        state != null
            && state.scope().equals(scope)
            && state.outer().equals(last.outer())
            && !chain.contains(state);
        state = delay(state.next())) {
      chain.add(state);
    }
    List<Source> sources = new ArrayList<>();
    for (int i = 1; i <= chain.size(); i++) {
      if (i == chain.size() || !chain.get(i).first().equals(chain.get(i - 1).first())) {
        sources.add(new Source(within.lessThan(i), last.outer(), outer, chain.get(i - 1).first()));
      }
    }
    // Within a row, an instance that does not exist is kept in that row, whose values it shares.
    Index back =
        last.span() == scope.total ? Index.of(chain.size()) : within.min(Index.of(chain.size()));
    Index earlier = scope.instance.minus(back);
    sources.add(
        new Source(
            Index.ONE,
            scope,
            earlier,
            chosen(
                chain.get(chain.size() - 1).next(), scope, earlier, within.atLeast(chain.size()))));
    return sources;
  }

  /** Drops the alternatives that control never takes in some instances, such as a row's last. */
  private Value chosen(Value value, Scope scope, Index instance, Index when) {
    if (!(value.op instanceof Op.Select select)) {
      return value;
    }
    Index holds =
        evolution
            .of(select.condition(), scope)
            .map(own -> scope.series(own).at(instance))
            .orElse(null);
    return holds == null
        ? value
        : Search.rulesOut(when.and(holds))
            ? chosen(select.otherwise(), scope, instance, when)
            : value;
  }

  private Flow loaded(Site site, MemoryAccess.Load load) {
    Index happens = evolution.mayHold(site.guard(), site.scope());
    Optional<Index> cell = evolution.of(load.offset(), site.scope());
    if (cell.isEmpty()) {
      DataCell data = new DataCell(load.offset(), new Term.Root(1, load.storage().size()));
      return new Flow(stores.of(site, data.root.index()), Optional.of(data));
    }
    List<Source> sources = new ArrayList<>();
    Index open = happens;
    for (Source source : stores.of(site, cell.get())) {
      Index when = Replacement.assuming(open).apply(source.when());
      when =
          when.allTerms().size() > FEW_TERMS
              ? site.scope().series(when).simplified().value()
              : when;
      // What is simple wherever the load happens is the same for all lanes of a store.
      Index instance = simplest(source.instance(), happens, site.scope());
      instance =
          instance.equals(source.instance())
              ? simplest(instance, open.and(when), site.scope())
              : instance;
      sources.add(new Source(when, source.scope(), instance, source.value()));
      open = open.and(when.not());
    }
    return new Flow(sources, Optional.empty());
  }

  /** Returns a simple index that equals another wherever a condition holds, or else that other. */
  private Index simplest(Index index, Index condition, Scope scope) {
    Index given = Replacement.assuming(condition).apply(index);
    if (scope.series(given).isPlain()) {
      return given;
    }
    return Effort.orElse(
        MOST_EFFORT, () -> evolution.where(condition, scope).simplest(index), index);
  }
}
