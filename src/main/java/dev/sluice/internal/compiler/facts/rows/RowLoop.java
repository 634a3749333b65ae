package dev.sluice.internal.compiler.facts.rows;

import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.InductionVariable;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Linear;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.Work;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Substitution;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A stage as one counted loop whose iterations, the <em>rows</em>, leave each other nothing.
 *
 * @param before only loads and sets arrays, so each work-item can do it again
 * @param counters give the loop's states in any row
 */
public record RowLoop(
    List<Effect> before, Effect.Loop loop, long rows, List<InductionVariable> counters) {
  /** Throws an {@link Obstacle} if a stage is none. */
  public static RowLoop of(NormalForm form, Inputs inputs) {
    List<Effect> effects = Work.possible(form, inputs);
    Position at = form.kernel().at();
    if (effects.isEmpty()
        || !(effects.get(effects.size() - 1) instanceof Effect.Loop loop)
        || !loop.guard().is(1)) {
      throw new Obstacle(at, "it does not end with a loop");
    }
    List<Effect> before = effects.subList(0, effects.size() - 1);
    if (Effects.all(before).stream()
        .anyMatch(effect -> effect instanceof Effect.Transfer || effect.isVisibleStore())) {
      throw new Obstacle(at, "it has more than loads before its loop");
    }
    List<InductionVariable> counters = InductionVariable.of(loop, new Ranges(inputs));
    for (Value state : loop.states()) {
      if (counters.stream().noneMatch(counter -> counter.variable().equals(state))) {
        throw Obstacle.carrying(state.declaration().name(), state.declaration().at());
      }
    }
    long rows =
        InductionVariable.trips(loop, inputs)
            .orElseThrow(
                () -> new Obstacle(loop.at(), "the launch does not tell how often this loop runs"));
    RowLoop own = new RowLoop(before, loop, rows, counters);
    for (Storage.Array array : Effects.arrays(loop.body())) {
      if (!own.isFresh(array, inputs)) {
        throw Obstacle.carrying(array.name(), array.at());
      }
    }
    return own;
  }

  /** Returns what its states are in a row. */
  public Map<Value, Value> statesIn(Value row) {
    Map<Value, Value> states = new HashMap<>();
    for (Effect.Carried state : loop.carried()) {
      long step =
          counters.stream()
              .filter(counter -> counter.variable().equals(state.variable()))
              .findFirst()
              .orElseThrow()
              .step();
      states.put(state.variable(), state.first().plus(row.as(state.variable().type).times(step)));
    }
    return states;
  }

  /** Returns bounds of the values in its body, with those of the inner loops' counters. */
  Ranges within(Inputs inputs) {
    Map<Value, Interval> known = new HashMap<>();
    Function<Value, @Nullable Interval> all =
        value -> known.containsKey(value) ? known.get(value) : inputs.apply(value);
    for (Effect.Loop inner : Effects.all(List.of(loop), Effect.Loop.class)) {
      InductionVariable.trips(inner, inputs)
          .ifPresent(
              trips ->
                  InductionVariable.of(inner, new Ranges(all))
                      .forEach(
                          counter ->
                              known.put(
                                  counter.variable(), counter.during(new Interval(0, trips - 1)))));
    }
    return new Ranges(all);
  }

  /** Returns whether a row sets all cells that any row changes, before it uses one. */
  private boolean isFresh(Storage.Array array, Inputs inputs) {
    BitSet set = new BitSet();
    for (Effect effect : loop.body()) {
      List<Effect> users =
          Effects.all(List.of(effect)).stream()
              .filter(own -> own.body().isEmpty() && Effects.storages(List.of(own)).contains(array))
              .toList();
      if (users.stream()
          .anyMatch(user -> user instanceof MemoryAccess.Load || user instanceof Effect.Move)) {
        break;
      }
      if (effect.guard().is(1)) {
        users.forEach(user -> note(effect, user, inputs, set));
      }
    }
    Ranges ranges = within(inputs);
    for (Effect effect : loop.all(Effect.class)) {
      Interval changed =
          !array.equals(effect.changed())
              ? new Interval(0, -1)
              : effect instanceof MemoryAccess.Store store
                  ? ranges.of(store.offset())
                  : effect instanceof Effect.Fill fill
                      ? new Interval(fill.from(), fill.to() - 1)
                      : Interval.ANY;
      long last = Math.min(changed.most(), array.size() - 1);
      if (set.nextClearBit((int) Math.min(array.size(), Math.max(0, changed.least()))) <= last) {
        return false;
      }
    }
    return true;
  }

  /** Notes the cells that an effect of the body, or one of a loop there, is sure to set. */
  private static void note(Effect outer, Effect setter, Inputs inputs, BitSet set) {
    boolean isDirect = outer.equals(setter);
    if (!setter.guard().is(1) || !(isDirect || outer.body().contains(setter))) {
      return;
    }
    if (setter instanceof Effect.Fill fill) {
      set.set((int) fill.from(), (int) fill.to());
    } else if (setter instanceof MemoryAccess.Store store) {
      List<InductionVariable> counters =
          outer instanceof Effect.Loop loop
              ? InductionVariable.of(loop, new Ranges(inputs))
              : List.of();
      long trips =
          outer instanceof Effect.Loop loop ? InductionVariable.trips(loop, inputs).orElse(0) : 1;
      for (long i = 0; i < Math.min(trips, store.storage().size()); i++) {
        Map<Value, Interval> now = new HashMap<>();
        for (InductionVariable counter : counters) {
          now.put(counter.variable(), counter.during(Interval.of(i)));
        }
        new Ranges(value -> now.containsKey(value) ? now.get(value) : inputs.apply(value))
            .exactly(store.offset()).stream()
                .filter(cell -> cell >= 0 && cell < store.storage().size())
                .forEach(cell -> set.set((int) cell));
      }
    }
  }

  /**
   * Throws an {@link Obstacle} unless each row has its own bytes of the buffers that the rows
   * write.
   */
  public void checkApart(Inputs inputs) {
    Ranges ranges = within(inputs);
    Substitution launched =
        new Substitution(
            value ->
                value.input() != null && value.isInteger() && ranges.of(value).isPoint()
                    ? Value.of(value.type, ranges.of(value).least())
                    : null);
    for (Storage buffer : Effects.storages(loop.all(MemoryAccess.Store.class))) {
      Set<Long> strides = new HashSet<>();
      Interval bytes = null;
      for (MemoryAccess access :
          Effects.all(Generated.concat(before, List.of(loop)), MemoryAccess.class)) {
        if (!buffer.isOwn() && access.storage().equals(buffer)) {
          Linear<Value> offset = Linear.modular(launched.apply(access.offset()));
          Interval own = new Interval(offset.constant(), offset.constant() + access.extent() - 1);
          long stride = 0;
          for (Map.Entry<Value, Long> term : offset.factors().entrySet()) {
            InductionVariable counter =
                counters.stream()
                    .filter(any -> any.variable().equals(term.getKey()))
                    .findFirst()
                    .orElse(null);
            stride += counter == null ? 0 : Math.multiplyExact(counter.step(), term.getValue());
            own =
                own.plus(
                    (counter == null ? ranges.of(term.getKey()) : counter.first())
                        .times(term.getValue()));
            strides.addAll(counter != null && counter.wraps(rows) ? List.of(0L) : List.of());
          }
          strides.add(stride);
          bytes = bytes == null ? own : bytes.hull(own);
        }
      }
      // Offsets that differ in their low 32 bits differ.
      long stride = strides.size() == 1 ? Math.abs(strides.iterator().next()) : 0;
      if (bytes != null
          && (!bytes.fits(LONG)
              || bytes.most() >= Math.addExact(bytes.least(), stride)
              || stride > (1L << 32) / rows)) {
        throw new Obstacle(
            buffer.at(), "two iterations may use the same element of '" + buffer.name() + "'");
      }
    }
  }
}
