package dev.sluice.internal.compiler.facts.chunk;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Linear;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.ReductionOperator;
import dev.sluice.internal.compiler.facts.Slice;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Substitution;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Makes sure that the chunks of a loop cannot meet in a buffer. What it cannot show is an {@link
 * Obstacle}. Immutable.
 */
public final class ChunkStores {
  /** The stores whose places the planner checks. */
  public final List<MemoryAccess.Store> planned = new ArrayList<>();

  /** Whether its stores may be made only once, and from the true state. */
  final boolean needTrueState;

  private final Effect.Loop loop;
  private final ControlSlice control;
  private final List<Accumulator> accumulators;
  private long mostIterations = Long.MAX_VALUE;

  ChunkStores(Effect.Loop loop, ControlSlice control, List<Accumulator> accumulators) {
    this.loop = loop;
    this.control = control;
    this.accumulators = accumulators;
    boolean unsafe = !loop.all(Effect.Report.class).stream().allMatch(control::isPlanned);
    for (Storage buffer : Effects.storages(all())) {
      unsafe |= examine(buffer);
    }
    needTrueState = unsafe;
  }

  private List<MemoryAccess.Store> all() {
    return loop.all(MemoryAccess.Store.class).stream().filter(Effect::isVisibleStore).toList();
  }

  /**
   * Returns the most iterations of a batch in which no index that counts can wrap round to where it
   * was.
   */
  public long mostIterations() {
    return mostIterations;
  }

  /**
   * Returns whether an inner loop stores to a place that does not move with it, as in {@code y[row]
   * += x}.
   */
  public boolean repeatInRows() {
    return loop.all(Effect.Loop.class).stream()
        .anyMatch(
            inner ->
                inner.all(MemoryAccess.Store.class).stream()
                    .anyMatch(
                        store ->
                            store.isVisibleStore()
                                && Collections.disjoint(
                                    store.offset().leaves(), Effects.defined(List.of(inner)))));
  }

  /**
   * Returns whether the loop's state or its guards depend on a buffer that it updates. A dry run
   * then sees stale values, unless each tick stores to a place only once.
   */
  public boolean steerTheLoop() {
    List<Value> steering = new ArrayList<>(loop.usesAtEnd());
    loop.all(Effect.class).forEach(effect -> steering.add(effect.guard()));
    return !Collections.disjoint(
        Effects.storages(all()),
        Effects.storages(
            Slice.of(
                List.of(loop),
                effect ->
                    effect instanceof Effect.Loop || effect.changed() instanceof Storage.Array,
                steering)));
  }

  private boolean examine(Storage buffer) {
    List<MemoryAccess.Store> stores =
        all().stream().filter(store -> store.storage().equals(buffer)).toList();
    List<MemoryAccess.Load> loads =
        loop.all(MemoryAccess.Load.class).stream()
            .filter(load -> load.storage().equals(buffer))
            .toList();
    for (MemoryAccess.Load load : loads) {
      if (!isUpdate(load)) {
        throw new Obstacle(
            load.at(), "it reads '" + buffer.name() + "' where another iteration may write");
      }
    }
    if (stores.stream()
        .anyMatch(store -> control.isData(store.offset()) || control.isInUnplannedLoop(store))) {
      if (!loads.isEmpty() || !appends(stores)) {
        throw new Obstacle(
            stores.get(0).at(), "the data decides where it writes '" + buffer.name() + "'");
      }
      return true;
    }
    planned.addAll(stores);
    return !loads.isEmpty() || !stores.stream().allMatch(control::isPlanned);
  }

  /** Returns whether a load comes before a store to the same place in one tick, and after none. */
  private boolean isUpdate(MemoryAccess.Load load) {
    List<Effect> body =
        Effects.all(List.of(loop), Effect.Loop.class).stream()
            .map(Effect.Loop::body)
            .filter(own -> own.contains(load))
            .findFirst()
            .orElseThrow();
    List<MemoryAccess.Store> stores =
        body.stream()
            .filter(effect -> load.storage().equals(effect.changed()))
            .map(MemoryAccess.Store.class::cast)
            .toList();
    return stores.stream()
            .allMatch(store -> body.indexOf(store) > body.indexOf(load) || store.isApartFrom(load))
        && stores.stream()
            .anyMatch(
                store ->
                    store.offset().equals(load.offset())
                        && store.extent() >= load.extent()
                        && load.guard()
                            .conjuncts()
                            .containsAll(control.part(store.guard()).conjuncts())
                        && body.subList(body.indexOf(load), body.indexOf(store)).stream()
                            .noneMatch(this::startsTicks));
  }

  private boolean startsTicks(Effect effect) {
    return effect instanceof Effect.Loop && !control.isInUnplannedLoop(effect);
  }

  /** Returns the parts of a guard that do not test a counter, as a check of its index does. */
  private static Set<Value> apartFrom(Accumulator counter, Value guard) {
    return guard.conjuncts().stream()
        .filter(part -> !part.leaves().contains(counter.first()))
        .collect(Collectors.toSet());
  }

  /**
   * Returns whether stores fill a buffer at a counter that moves on whenever they happen, as in
   * {@code y[count++] = x}.
   */
  private boolean appends(List<MemoryAccess.Store> stores) {
    MemoryAccess.Store first = stores.get(0);
    Map<Value, Long> factors = Linear.modular(first.offset()).factors();
    Set<Value> inside = Effects.defined(List.of(loop));
    List<Value> varying =
        factors.keySet().stream()
            .filter(term -> !Collections.disjoint(term.leaves(), inside))
            .toList();
    Accumulator counter =
        accumulators.stream()
            .filter(
                found ->
                    found.operator() == ReductionOperator.ADD
                        && varying.equals(List.of(found.first()))
                        && found.variables().size() == 1)
            .findFirst()
            .orElse(null);
    if (counter == null
        || counter.first().type.scalar().bytes() < 4
        || !stores.stream()
            .allMatch(
                store ->
                    loop.body().contains(store)
                        && apartFrom(counter, store.guard())
                            .equals(apartFrom(counter, first.guard()))
                        && Linear.modular(store.offset()).factors().equals(factors))) {
      return false;
    }
    Set<Value> conditions = apartFrom(counter, first.guard());
    Value added =
        new Substitution(
                value ->
                    conditions.contains(value)
                        ? Value.TRUE
                        : value.type == BOOL && conditions.contains(value.not())
                            ? Value.FALSE
                            : null)
            .apply(counter.gathered());
    long from =
        stores.stream()
            .mapToLong(store -> Linear.modular(store.offset()).constant())
            .min()
            .orElseThrow();
    long to =
        stores.stream()
            .mapToLong(store -> Linear.modular(store.offset()).constant() + store.extent())
            .max()
            .orElseThrow();
    Interval ever = new Ranges().of(counter.gathered());
    long factor = Math.abs(requireNonNull(factors.get(counter.first())));
    if (!added.isConstant()
        || ever.least() < 0
        || (double) ever.most() * (double) factor > 1 << 20
        || Math.subtractExact(to, from) > added.bits() * factor) {
      return false;
    }
    mostIterations = Math.min(mostIterations, (1L << 31) / Math.max(1, ever.most() * factor));
    return true;
  }
}
