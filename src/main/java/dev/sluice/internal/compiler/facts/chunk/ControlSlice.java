package dev.sluice.internal.compiler.facts.chunk;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Tells a loop's control from its data. Control depends on nothing that the loop reads from a
 * channel or an array, so the planner can run it alone. What was read before the loop is a setting,
 * and counts as control. The planner is another kernel than the chunks, and may run on another
 * device, so a value whose last bits may differ between the two is data.
 */
public final class ControlSlice {
  private static final Set<BuiltIn> INEXACT =
      Set.of(BuiltIn.ROUNDED_MATH, BuiltIn.GEOMETRY, BuiltIn.SMOOTHSTEP);

  private final Effect.Loop root;
  private final boolean isRelaxed;
  private final Set<Value> data = new HashSet<>();

  /** The inner loops whose trips depend on data, and the effects in them. */
  private final Set<Effect> unplanned = Collections.newSetFromMap(new IdentityHashMap<>());

  private final Map<Value, Boolean> known = new HashMap<>();

  /** The conditions without which the loop ends before another tick starts. */
  private final List<Value> goingOn;

  /** Takes whether the stage's arithmetic is relaxed, as its normal form says. */
  public ControlSlice(Effect.Loop root, boolean isRelaxed) {
    this.root = root;
    this.isRelaxed = isRelaxed;
    goingOn =
        root.again().conjuncts().stream().filter(part -> guardsLaterLoops(root, part)).toList();
    for (int before = -1; before < data.size() + unplanned.size(); ) {
      before = data.size() + unplanned.size();
      known.clear();
      Effects.all(List.of(root)).forEach(this::classify);
    }
  }

  /** Returns whether a condition guards all inner loops from the first effect that it guards on. */
  private static boolean guardsLaterLoops(Effect.Loop root, Value condition) {
    Predicate<Effect> isGuarded = effect -> effect.guard().conjuncts().contains(condition);
    return root.body().stream()
        .dropWhile(effect -> Effects.all(List.of(effect)).stream().noneMatch(isGuarded))
        .filter(Effect.Loop.class::isInstance)
        .allMatch(isGuarded);
  }

  private void classify(Effect effect) {
    if (!(effect instanceof Effect.Loop loop)) {
      if (!(effect instanceof MemoryAccess.Load load
          && load.storage() instanceof Storage.Table
          && isPlanned(effect)
          && !isData(load.offset()))) {
        data.addAll(effect.gives());
      }
      return;
    }
    if (!loop.equals(root) && (!isPlanned(loop) || isData(loop.again()))) {
      unplanned.addAll(Effects.all(List.of(loop)));
    }
    boolean hidden = unplanned.contains(loop);
    loop.carried().stream()
        .filter(state -> hidden || isData(state.first()) || isData(state.next()))
        .forEach(state -> data.add(state.variable()));
    loop.results().stream()
        .filter(result -> hidden || isData(result.last()))
        .forEach(result -> data.add(result.variable()));
  }

  private boolean mayDiffer(Value value) {
    boolean rounds = isRelaxed && value.type.scalar().isFloating();
    return value.op instanceof Op.Call call
        ? rounds || INEXACT.contains(BuiltIn.named(call.function()))
        : rounds && value.op instanceof Op.Binary;
  }

  public boolean isData(Value value) {
    Boolean result = known.get(value);
    if (result == null) {
      result =
          data.contains(value)
              || mayDiffer(value)
              || value.operands.stream().anyMatch(this::isData);
      known.put(value, result);
    }
    return result;
  }

  /**
   * Returns whether control decides where an effect happens, in all ticks but the one that leaves
   * the loop.
   */
  public boolean isPlanned(Effect effect) {
    return effect.equals(root)
        || (!unplanned.contains(effect)
            && effect.guard().conjuncts().stream()
                .allMatch(part -> !isData(part) || goingOn.contains(part)));
  }

  public boolean isInUnplannedLoop(Effect effect) {
    return unplanned.contains(effect);
  }

  /** Returns what control says of a condition. */
  public Value part(Value condition) {
    return Value.all(condition.conjuncts().stream().filter(part -> !isData(part)).toList());
  }
}
