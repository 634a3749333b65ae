package dev.sluice.internal.compiler.backend;

import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Writes guarded effects as {@code if} statements. Neighbours whose guards start with the same
 * conditions share one.
 */
final class Guards {
  /** Drivers limit the nesting of braces. */
  private static final int DEEPEST = 12;

  private final FunctionText text;
  private final Consumer<Effect> writer;
  private int depth;

  /** An effect, and the conditions of its guard that have not been tested yet. */
  private record Pending(Effect effect, List<Value> conditions) {}

  /** Takes what writes an effect whose guard holds. */
  Guards(FunctionText text, Consumer<Effect> writer) {
    this.text = text;
    this.writer = writer;
  }

  /**
   * Writes effects, after which some values are needed. A barrier's guard stays whole, since a part
   * of it may differ between work-items.
   */
  void write(List<Effect> effects, List<Value> neededAfter) {
    nest(
        effects.stream()
            .map(
                effect ->
                    new Pending(
                        effect,
                        effect.guard().is(1)
                                || Effects.all(List.of(effect), Effect.Barrier.class).isEmpty()
                            ? effect.guard().conjuncts()
                            : List.of(effect.guard())))
            .toList(),
        neededAfter);
  }

  private boolean belongTogether(Pending a, Pending b) {
    return !a.conditions.isEmpty()
        && !b.conditions.isEmpty()
        && (depth < DEEPEST
            ? a.conditions.get(0).equals(b.conditions.get(0))
            : a.conditions.equals(b.conditions));
  }

  private void nest(List<Pending> effects, List<Value> neededAfter) {
    List<List<Pending>> groups = new ArrayList<>();
    for (int i = 0; i < effects.size(); i++) {
      if (i == 0 || !belongTogether(effects.get(i - 1), effects.get(i))) {
        groups.add(new ArrayList<>());
      }
      groups.get(groups.size() - 1).add(effects.get(i));
    }
    Map<Value, Integer> lastUse = new HashMap<>();
    neededAfter.forEach(value -> note(value, groups.size(), lastUse));
    for (int i = groups.size() - 1; i >= 0; i--) {
      for (Value value : uses(groups.get(i))) {
        note(value, i, lastUse);
      }
    }
    for (int i = 0; i < groups.size(); i++) {
      int number = i;
      group(groups.get(i), value -> lastUse.getOrDefault(value, 0) > number);
    }
  }

  private static List<Value> uses(List<Pending> group) {
    List<Value> found = new ArrayList<>();
    for (Pending pending : group) {
      List<Value> all = Effects.uses(List.of(pending.effect));
      found.addAll(pending.conditions);
      found.addAll(all.subList(1, all.size()));
    }
    return found;
  }

  private void note(Value value, int group, Map<Value, Integer> lastUse) {
    if (!text.isComputed(value) && lastUse.putIfAbsent(value, group) == null) {
      value.operands.forEach(operand -> note(operand, group, lastUse));
    }
  }

  private void group(List<Pending> group, Predicate<Value> isUsedLater) {
    Pending first = group.get(0);
    if (!first.conditions.isEmpty() || !first.effect.body().isEmpty()) {
      share(group, isUsedLater);
    }
    if (first.conditions.isEmpty()) {
      writer.accept(first.effect);
      return;
    }
    int shared =
        (int)
            IntStream.range(0, first.conditions.size())
                .takeWhile(
                    i ->
                        group.stream()
                            .allMatch(
                                other ->
                                    i < other.conditions.size()
                                        && other.conditions.get(i).equals(first.conditions.get(i))))
                .count();
    group.stream()
        .flatMap(pending -> pending.effect.gives().stream())
        .filter(isUsedLater)
        .forEach(variable -> text.line("%s = 0;", variable));
    depth++;
    text.block(
        text.filled("if (%s)", Value.all(first.conditions.subList(0, shared))),
        () ->
            nest(
                group.stream()
                    .map(
                        pending ->
                            new Pending(
                                pending.effect,
                                pending.conditions.subList(shared, pending.conditions.size())))
                    .toList(),
                List.of()));
    depth--;
  }

  /** Computes before a block the values that it shares with later code. */
  private void share(List<Pending> group, Predicate<Value> isUsedLater) {
    Map<Value, Boolean> ready = new HashMap<>();
    Effects.defined(group.stream().map(Pending::effect).toList())
        .forEach(variable -> ready.put(variable, false));
    for (Value value : Value.closure(uses(group), own -> !text.isComputed(own))) {
      if (!value.operands.isEmpty() && isUsedLater.test(value) && isReady(value, ready)) {
        text.of(value);
      }
    }
  }

  private boolean isReady(Value value, Map<Value, Boolean> ready) {
    Boolean known = ready.get(value);
    if (known == null) {
      known =
          text.isComputed(value)
              || value.operands.stream().allMatch(operand -> isReady(operand, ready));
      ready.put(value, known);
    }
    return known;
  }
}
