package dev.sluice.internal.compiler.ir;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Walks over lists of effects, at any depth. */
public final class Effects {
  private Effects() {}

  /** Returns the effects of a class, each loop before its body. */
  public static <T extends Effect> List<T> all(List<? extends Effect> effects, Class<T> kind) {
    List<T> found = new ArrayList<>();
    collect(effects, kind, found);
    return found;
  }

  private static <T extends Effect> void collect(
      List<? extends Effect> effects, Class<T> kind, List<T> found) {
    for (Effect effect : effects) {
      if (kind.isInstance(effect)) {
        found.add(kind.cast(effect));
      }
      collect(effect.body(), kind, found);
    }
  }

  public static List<Effect> all(List<? extends Effect> effects) {
    return all(effects, Effect.class);
  }

  /** Returns all values that effects use. */
  public static List<Value> uses(List<? extends Effect> effects) {
    List<Value> found = new ArrayList<>();
    for (Effect effect : all(effects)) {
      found.addAll(effect.uses());
      if (effect instanceof Effect.Loop loop) {
        found.addAll(loop.usesAtEnd());
      }
    }
    return found;
  }

  /** Returns the largest values that an effect uses, and that need no variable of its own. */
  public static List<Value> usesFromOutside(Effect effect) {
    Set<Value> own = defined(List.of(effect));
    Predicate<Value> isInside = value -> !Collections.disjoint(value.leaves(), own);
    return !(effect instanceof Effect.Loop)
        ? effect.uses()
        : Value.closure(uses(List.of(effect)), isInside).stream()
            .filter(isInside.negate())
            .toList();
  }

  /** Returns all variables that effects define, the states of loops included. */
  public static Set<Value> defined(List<? extends Effect> effects) {
    Set<Value> found = new LinkedHashSet<>();
    for (Effect effect : all(effects)) {
      found.addAll(effect.gives());
      if (effect instanceof Effect.Loop loop) {
        found.addAll(loop.states());
      }
    }
    return found;
  }

  /** Returns the storage that effects use. */
  public static List<Storage> storages(List<? extends Effect> effects) {
    return all(effects).stream()
        .map(effect -> effect instanceof MemoryAccess access ? access.storage() : effect.changed())
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  /** Returns the arrays among that storage. */
  public static List<Storage.Array> arrays(List<? extends Effect> effects) {
    return storages(effects).stream()
        .filter(Storage::isOwn)
        .map(Storage.Array.class::cast)
        .toList();
  }

  /** Returns the number of the effects and of the values that they compute, which measures code. */
  public static long size(List<? extends Effect> effects) {
    return (long) Value.closure(uses(effects)).size() + all(effects).size();
  }

  /**
   * Replaces each effect by what a rule gives for it, which must define the same variables. A body
   * goes first.
   */
  public static List<Effect> rewrite(
      List<Effect> effects, Function<Effect, List<? extends Effect>> rule) {
    List<Effect> result = new ArrayList<>();
    effects.forEach(
        effect -> result.addAll(rule.apply(withBody(effect, body -> rewrite(body, rule)))));
    return result;
  }

  /** Returns a loop or a block with its body changed, and any other effect as it is. */
  public static Effect withBody(Effect effect, UnaryOperator<List<Effect>> change) {
    return effect instanceof Effect.Loop loop
        ? loop.withBody(change.apply(loop.body()))
        : effect instanceof Effect.Block block
            ? new Effect.Block(block.guard(), change.apply(block.body()))
            : effect;
  }
}
