package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A stage as a tree of counted loops. A loop that only computes, and loads from memory, counts as
 * one effect, however often it runs.
 */
public final class LoopNest {
  private static final long MOST_INSTANCES = 1L << 50;

  public final Scope root = new Scope(null, 1);
  public final List<Site> sites = new ArrayList<>();

  /** The scopes of the loops, each before those within it. */
  public final List<Scope> loops = new ArrayList<>();

  private final Map<Value, Site> definitions = new HashMap<>();
  private final Map<Value, Scope> homes = new HashMap<>();

  /** Takes how often each loop runs, given where it stands. */
  LoopNest(List<Effect> effects, ToLongFunction<Site> trips) {
    add(effects, root, trips);
  }

  private void add(List<Effect> effects, Scope scope, ToLongFunction<Site> trips) {
    for (Effect effect : effects) {
      Value guard = scope.entry == null ? effect.guard() : scope.entry.guard().and(effect.guard());
      Site site = new Site(effect, scope, sites.size(), guard);
      sites.add(site);
      effect.gives().forEach(variable -> definitions.put(variable, site));
      if (effect instanceof Effect.Loop loop && isScope(loop)) {
        Scope inner = new Scope(site, trips.applyAsLong(site));
        if (inner.trips > MOST_INSTANCES / scope.total) {
          throw new Obstacle(loop.at(), "this loop runs too often");
        }
        loops.add(inner);
        loop.states().forEach(state -> homes.put(state, inner));
        add(loop.body(), inner, trips);
      }
    }
  }

  private static boolean isScope(Effect.Loop loop) {
    return loop.again().is(1)
        || loop.all(Effect.class).stream()
            .anyMatch(
                effect ->
                    effect instanceof MemoryAccess.Load load
                        ? load.storage().isOwn()
                        : !(effect instanceof Effect.Loop inner) || inner.again().is(1));
  }

  /** Returns the site that defines a variable, or null for a loop's state. */
  public @Nullable Site definition(Value variable) {
    return definitions.get(variable);
  }

  /** Returns the scope whose loop stands at a site, if any. */
  public @Nullable Scope scopeAt(Site site) {
    return site.effect() instanceof Effect.Loop
        ? loops.stream().filter(scope -> site.equals(scope.entry)).findFirst().orElse(null)
        : null;
  }

  /** Returns the outermost scope in which a value can be computed. */
  public Scope home(Value value) {
    Scope home = homes.get(value);
    if (home == null) {
      Site site = definitions.get(value);
      home = site == null ? root : site.scope();
      for (Value operand : value.operands) {
        home = home(operand).isWithin(home) ? home(operand) : home;
      }
      homes.put(value, home);
    }
    return home;
  }
}
