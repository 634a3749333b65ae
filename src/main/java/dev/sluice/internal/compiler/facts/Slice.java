package dev.sluice.internal.compiler.facts;

import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** The part of some effects that a few of them depend on. All else is dead code. */
public final class Slice {
  private final Map<Value, Runnable> sources = new HashMap<>();
  private final Map<Storage, List<Effect>> writers = new HashMap<>();
  private final IdentityHashMap<Effect, Effect> parents = new IdentityHashMap<>();
  private final Set<Effect> kept = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Set<Value> needed = new HashSet<>();
  private final Deque<Value> work = new ArrayDeque<>();

  private Slice() {}

  /**
   * Returns the effects that can be seen from outside a work-item, and those that they depend on. A
   * loop that never ends can be seen, and so can one that may wait for memory to change.
   */
  public static List<Effect> visible(List<Effect> effects) {
    return of(
        effects,
        effect ->
            effect instanceof Effect.Loop loop
                ? loop.again().is(1) || mayWait(loop)
                : !(effect instanceof MemoryAccess.Load || effect instanceof Effect.Block)
                    && (effect.changed() == null || effect.isVisibleStore()),
        List.of());
  }

  private static boolean mayWait(Effect.Loop loop) {
    return loop.all(MemoryAccess.Load.class).stream()
        .anyMatch(
            load ->
                load.storage().isVolatile()
                    || (load.storage() instanceof Storage.Argument
                        && loop.again().leaves().contains(load.value())));
  }

  /**
   * Returns the wanted effects, and those that they or some values depend on. A load depends on no
   * store that others can see.
   */
  public static List<Effect> of(
      List<Effect> effects, Predicate<Effect> wanted, Collection<Value> values) {
    Slice slice = new Slice();
    List<Effect> all = Effects.all(effects);
    all.forEach(slice::note);
    all.stream().filter(wanted).forEach(slice::keep);
    slice.work.addAll(values);
    while (!slice.work.isEmpty()) {
      Value value = slice.work.pop();
      if (slice.needed.add(value)) {
        slice.work.addAll(value.operands);
        slice.sources.getOrDefault(value, () -> {}).run();
      }
    }
    return slice.pruned(effects);
  }

  private void note(Effect effect) {
    Storage changed = effect.changed();
    if (changed != null && changed.isOwn()) {
      writers.computeIfAbsent(changed, key -> new ArrayList<>()).add(effect);
    }
    effect.gives().forEach(variable -> source(variable, effect, List.of()));
    effect.body().forEach(inner -> parents.put(inner, effect));
    if (effect instanceof Effect.Loop loop) {
      loop.carried()
          .forEach(state -> source(state.variable(), loop, List.of(state.first(), state.next())));
      loop.results().forEach(result -> source(result.variable(), loop, List.of(result.last())));
    }
  }

  private void source(Value variable, Effect effect, List<Value> from) {
    sources.put(
        variable,
        () -> {
          keep(effect);
          work.addAll(from);
        });
  }

  private void keep(Effect effect) {
    if (!kept.add(effect)) {
      return;
    }
    work.addAll(
        effect instanceof Effect.Loop loop ? List.of(loop.guard(), loop.again()) : effect.uses());
    Optional.ofNullable(parents.get(effect)).ifPresent(this::keep);
    if (effect instanceof MemoryAccess.Load load) {
      Objects.requireNonNullElse(writers.remove(load.storage()), List.<Effect>of())
          .forEach(this::keep);
    }
  }

  private List<Effect> pruned(List<Effect> effects) {
    return effects.stream().filter(kept::contains).map(this::pruned).toList();
  }

  private Effect pruned(Effect effect) {
    if (effect instanceof Effect.Transfer transfer) {
      return transfer.withPieces(
          transfer.pieces().stream().filter(piece -> needed.contains(piece.value())).toList());
    }
    return effect instanceof Effect.Loop loop
        ? new Effect.Loop(
            loop.guard(),
            loop.carried().stream().filter(state -> needed.contains(state.variable())).toList(),
            pruned(loop.body()),
            loop.again(),
            loop.results().stream().filter(result -> needed.contains(result.variable())).toList(),
            loop.at())
        : Effects.withBody(effect, this::pruned);
  }
}
