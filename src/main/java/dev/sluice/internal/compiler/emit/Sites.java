package dev.sluice.internal.compiler.emit;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The places at which code can stop, numbered from 1 in the order of the text, and the variables
 * that are live at each.
 */
public final class Sites {
  /**
   * The start of a loop's iteration, or a transfer.
   *
   * @param before the site that every way to this one passes last, or 0
   * @param defined the variables that are set between that one and this
   */
  public record Site(int number, Effect effect, int before, List<Value> defined) {}

  private final Predicate<Effect> isSite;
  private final List<Site> sites = new ArrayList<>();
  private final IdentityHashMap<Effect, Integer> numbers = new IdentityHashMap<>();
  private final IdentityHashMap<Effect, Integer> ends = new IdentityHashMap<>();
  private final Set<Effect> passable = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Map<Integer, Set<Value>> live = new HashMap<>();
  private final Set<Value> saved = new LinkedHashSet<>();

  /** A loop that is no site must hold none. */
  public Sites(List<Effect> effects, Predicate<Effect> isSite) {
    this.isSite = isSite;
    number(effects, 0);
    liveBefore(effects, new HashSet<>());
    Set<Value> anywhere = new HashSet<>();
    live.values().forEach(anywhere::addAll);
    sites.forEach(site -> site.defined.stream().filter(anywhere::contains).forEach(saved::add));
  }

  private void number(List<Effect> effects, int head) {
    int before = head;
    List<Value> defined = new ArrayList<>();
    for (Effect effect : effects) {
      if (isSite.test(effect)) {
        int number = sites.size() + 1;
        numbers.put(effect, number);
        if (effect instanceof Effect.Loop loop) {
          sites.add(
              new Site(
                  number,
                  effect,
                  before,
                  Generated.concat(
                      defined, loop.carried().stream().map(Effect.Carried::variable).toList())));
          number(loop.body(), number);
        } else {
          sites.add(new Site(number, effect, before, defined));
          before = number;
          defined = new ArrayList<>();
        }
      }
      defined.addAll(effect.gives());
      ends.put(effect, sites.size());
    }
    effects.stream().filter(effect -> end(effect) < sites.size()).forEach(passable::add);
  }

  private Set<Value> liveBefore(List<Effect> effects, Set<Value> after) {
    Set<Value> needed = new HashSet<>(after);
    for (int i = effects.size() - 1; i >= 0; i--) {
      Effect effect = effects.get(i);
      effect.gives().forEach(needed::remove);
      if (effect instanceof Effect.Loop loop) {
        Set<Value> invariant =
            Value.leaves(Generated.concat(Effect.uses(loop.body()), loop.usesAtEnd()));
        invariant.removeAll(definedIn(loop));
        needed.addAll(invariant);
        needed.addAll(Value.leaves(loop.usesAtEnd()));
        needed = liveBefore(loop.body(), needed);
        note(effect, needed);
        for (Effect.Carried state : loop.carried()) {
          needed.remove(state.variable());
        }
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

  /** Returns the variables that a loop and its body define. */
  public static Set<Value> definedIn(Effect.Loop loop) {
    Set<Value> defined = new LinkedHashSet<>();
    for (Effect effect : Effect.all(List.of(loop), Effect.class)) {
      defined.addAll(effect.gives());
      if (effect instanceof Effect.Loop inner) {
        inner.carried().forEach(state -> defined.add(state.variable()));
      }
    }
    return defined;
  }

  public List<Site> all() {
    return sites;
  }

  /** Returns the number of an effect's site, or 0. */
  public int number(Effect effect) {
    return numbers.getOrDefault(effect, 0);
  }

  /** Returns the last site in or before an effect. */
  int end(Effect effect) {
    return requireNonNull(ends.get(effect));
  }

  /** Returns whether a site follows an effect in the same body, so that resuming may pass it by. */
  boolean isPassable(Effect effect) {
    return passable.contains(effect);
  }

  /** Returns the variables of these effects that are live at some site. */
  public Set<Value> saved() {
    return saved;
  }

  public List<Value> live(int site) {
    return saved.stream().filter(requireNonNull(live.get(site))::contains).toList();
  }
}
