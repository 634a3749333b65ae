package dev.sluice.internal.compiler.facts;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The places at which code can stop and later go on, numbered from 1 in the order of the text, and
 * the variables that are live at each. A place is the start of a loop's iteration, or a transfer.
 */
public final class ResumePoints {
  private final Predicate<Effect> isPoint;
  private final List<Effect> points = new ArrayList<>();
  private final IdentityHashMap<Effect, Integer> numbers = new IdentityHashMap<>();
  private final IdentityHashMap<Effect, Integer> ends = new IdentityHashMap<>();
  private final Set<Effect> passable = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Map<Integer, Set<Value>> live = new HashMap<>();
  private final Set<Value> saved;

  /** A loop that is no such place must hold none. */
  public ResumePoints(List<Effect> effects, Predicate<Effect> isPoint) {
    this.isPoint = isPoint;
    number(effects);
    liveBefore(effects, new HashSet<>());
    Set<Value> anywhere = new HashSet<>();
    live.values().forEach(anywhere::addAll);
    saved = Effects.defined(effects);
    saved.retainAll(anywhere);
  }

  private void number(List<Effect> effects) {
    for (Effect effect : effects) {
      if (isPoint.test(effect)) {
        points.add(effect);
        numbers.put(effect, points.size());
        number(effect.body());
      }
      ends.put(effect, points.size());
    }
    effects.stream().filter(effect -> end(effect) < points.size()).forEach(passable::add);
  }

  private Set<Value> liveBefore(List<Effect> effects, Set<Value> after) {
    Set<Value> needed = new HashSet<>(after);
    for (int i = effects.size() - 1; i >= 0; i--) {
      Effect effect = effects.get(i);
      effect.gives().forEach(needed::remove);
      if (effect instanceof Effect.Loop loop) {
        Set<Value> invariant =
            Value.leaves(Generated.concat(Effects.uses(loop.body()), loop.usesAtEnd()));
        invariant.removeAll(Effects.defined(List.of(loop)));
        needed.addAll(invariant);
        needed.addAll(Value.leaves(loop.usesAtEnd()));
        needed = liveBefore(loop.body(), needed);
        note(effect, needed);
        loop.states().forEach(needed::remove);
      }
      needed.addAll(Value.leaves(effect.uses()));
      if (!(effect instanceof Effect.Loop)) {
        note(effect, needed);
      }
    }
    return needed;
  }

  private void note(Effect effect, Set<Value> needed) {
    if (numbers.containsKey(effect)) {
      live.put(number(effect), new HashSet<>(needed));
    }
  }

  public List<Effect> all() {
    return points;
  }

  /** Returns the number of an effect, or 0 if it is no such place. */
  public int number(Effect effect) {
    return numbers.getOrDefault(effect, 0);
  }

  /** Returns the last place in or before an effect. */
  public int end(Effect effect) {
    return requireNonNull(ends.get(effect));
  }

  /**
   * Returns whether a place follows an effect in the same body, so that resuming may pass it by.
   */
  public boolean isPassable(Effect effect) {
    return passable.contains(effect);
  }

  /** Returns the variables of these effects that are live at some place. */
  public Set<Value> saved() {
    return saved;
  }

  public List<Value> live(int point) {
    return saved.stream().filter(requireNonNull(live.get(point))::contains).toList();
  }
}
