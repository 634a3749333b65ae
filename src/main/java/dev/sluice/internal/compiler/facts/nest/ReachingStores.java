package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Linear;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.math.BigInteger;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds where a load from one of a stage's arrays gets its value: it is what an earlier iteration
 * stored, if the loop's counters say which.
 */
public final class ReachingStores {
  /** Where a loaded value comes from. */
  public sealed interface Source {
    /** Returns what the cell holds before the loop has stored to it, unless that is zero. */
    @Nullable Value initial();
  }

  /**
   * What a value was a fixed number of iterations ago, as in a shift register or a line buffer. It
   * has none if the cell is never stored.
   */
  public record Delayed(@Nullable Value stored, long delay, @Nullable Value initial)
      implements Source {}

  /**
   * A cell of a buffer that the loop fills over and over, in an order that its counters give. The
   * cell's number tells the iteration.
   *
   * @param cell the first of the cells that an iteration stores
   * @param stored their values, by their distances from the first
   * @param storing the iterations that store
   * @param before whether an iteration stores before it loads
   */
  public record Buffered(
      Linear<LoopIndex> cell,
      Map<Long, Value> stored,
      long period,
      Interval storing,
      boolean before,
      @Nullable Value initial)
      implements Source {}

  private final LoopNest nest;
  private final Evolution evolution;
  private final Map<Value, Source> found = new HashMap<>();

  ReachingStores(LoopNest nest, Evolution evolution) {
    this.nest = nest;
    this.evolution = evolution;
  }

  public Source of(Effect.Load load) {
    return found.computeIfAbsent(load.value(), key -> find(load));
  }

  private static Obstacle carrying(Effect.Load load) {
    return Obstacle.carrying(load.storage().name(), load.storage().at());
  }

  private Source find(Effect.Load load) {
    Storage array = load.storage();
    List<LoopNest.Step> steps =
        nest.steps.stream()
            .filter(step -> step.effect().equals(load) || array.equals(step.effect().changed()))
            .toList();
    List<Effect> effects = steps.stream().map(LoopNest.Step::effect).toList();
    if (!effects.contains(load)
        || steps.stream()
            .anyMatch(step -> step.stride() > 1 || step.effect() instanceof Effect.Fill)) {
      throw carrying(load);
    }
    Value initial = null;
    for (Effect effect : nest.before) {
      if (array.equals(effect.changed())) {
        if (!(effect instanceof Effect.Fill fill) || !fill.isWhole()) {
          throw carrying(load);
        }
        initial = fill.value();
      }
    }
    boolean shifts =
        effects.stream()
            .allMatch(
                effect ->
                    !(effect instanceof Effect.Access access) || access.offset().isConstant());
    return shifts ? shifted(load, effects, initial) : buffered(load, effects, initial);
  }

  /** Follows a cell back through the shifts, to the store that it came from. */
  private Source shifted(Effect.Load load, List<Effect> effects, @Nullable Value initial) {
    if (effects.stream().anyMatch(effect -> !effect.equals(load) && !effect.guard().is(1))
        || effects.stream().filter(Effect.Move.class::isInstance).count() > 1) {
      throw carrying(load);
    }
    long cell = load.offset().bits();
    int place = effects.indexOf(load);
    for (long delay = 0;
        delay <= Math.min(nest.total, load.storage().size() + 1);
        delay++, place = effects.size()) {
      while (--place >= 0) {
        if (effects.get(place) instanceof Effect.Move move) {
          cell += cell >= move.from() && cell < move.to() ? move.distance() : 0;
        } else if (effects.get(place) instanceof Effect.Store store
            && store.offset().bits() == cell) {
          return new Delayed(store.value(), delay, initial);
        }
      }
    }
    return new Delayed(null, 0, initial);
  }

  private Source buffered(Effect.Load load, List<Effect> effects, @Nullable Value initial) {
    Optional<Linear<LoopIndex>> index = evolution.of(load.offset());
    TreeMap<Long, Effect.Access> stores = new TreeMap<>();
    Map<LoopIndex, Long> factors = null;
    for (Effect effect : effects) {
      Linear<LoopIndex> cell =
          effect.equals(load)
              ? null
              : Optional.of(effect)
                  .filter(Effect.Access.class::isInstance)
                  .flatMap(store -> evolution.of(((Effect.Access) store).offset()))
                  .orElseThrow(() -> carrying(load));
      if (cell != null && index.map(own -> mayMeet(own, cell)).orElse(true)) {
        if ((factors != null && !factors.equals(cell.factors()))
            || stores.put(cell.constant(), (Effect.Access) effect) != null) {
          throw carrying(load);
        }
        factors = cell.factors();
      }
    }
    if (factors == null) {
      return new Delayed(null, 0, initial);
    }
    Effect.Access first = stores.firstEntry().getValue();
    boolean before = effects.indexOf(first) < effects.indexOf(load);
    Linear<LoopIndex> cell = new Linear<>(factors, stores.firstKey());
    IterationBox box =
        IterationBox.of(new LoopNest.Step(first, 1, false), evolution, nest.total)
            .filter(IterationBox::isRange)
            .orElseThrow(() -> carrying(load));
    long period = period(cell, stores.lastKey() - stores.firstKey() + 1);
    if (period == 0
        || stores.values().stream()
            .anyMatch(
                store ->
                    !store.guard().equals(first.guard())
                        || effects.indexOf(store) < effects.indexOf(load) != before)) {
      throw carrying(load);
    }
    if (stores.size() == 1 && first.guard().is(1) && index.equals(Optional.of(cell))) {
      return new Delayed(first.value(), before ? 0 : period, initial);
    }
    Map<Long, Value> stored = new TreeMap<>();
    stores.forEach((constant, store) -> stored.put(constant - cell.constant(), store.value()));
    return new Buffered(cell, stored, period, box.range(), before, initial);
  }

  private boolean mayMeet(Linear<LoopIndex> a, Linear<LoopIndex> b) {
    long common =
        Stream.concat(a.factors().values().stream(), b.factors().values().stream())
            .map(BigInteger::valueOf)
            .reduce(BigInteger.ZERO, BigInteger::gcd)
            .longValue();
    return evolution.range(a).least() <= evolution.range(b).most()
        && evolution.range(b).least() <= evolution.range(a).most()
        && (common == 0 || (a.constant() - b.constant()) % common == 0);
  }

  /**
   * Returns the iterations after which so many neighbouring cells are stored again, or 0 unless a
   * cell tells its iteration among those.
   */
  private static long period(Linear<LoopIndex> cell, long width) {
    long period = 1;
    for (LoopIndex index :
        cell.factors().keySet().stream()
            .sorted(Comparator.comparingLong(LoopIndex::stride))
            .toList()) {
      period = index.stride() == period ? index.period() : 0;
    }
    long reach = width;
    for (LoopIndex index :
        cell.factors().keySet().stream()
            .sorted(Comparator.comparingLong(own -> Math.abs(cell.factor(own))))
            .toList()) {
      period = Math.abs(cell.factor(index)) < reach ? 0 : period;
      reach += Math.abs(cell.factor(index)) * (index.count() - 1);
    }
    return period > 1 << 28 ? 0 : period;
  }
}
