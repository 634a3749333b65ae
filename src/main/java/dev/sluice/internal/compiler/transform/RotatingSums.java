package dev.sluice.internal.compiler.transform;

import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.ReductionOperator;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.Copier;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Gives each partial sum that goes round a shift register a state of its own. An FPGA design hides
 * its adder's latency so, and each such state is a plain reduction.
 *
 * <pre>
 * loop (%a, %b) {                     loop (%a, %b, %i = 0) {
 *   again with %b, %a + %x     =>       again with %a + (%i % 2 == 0 ? %x : 0), %b + (%i % 2 == 1 ? %x : 0), %i + 1
 * </pre>
 */
public final class RotatingSums extends Copier {
  private static final int MOST_SUMS = 64;

  /** Each state takes the value of the next, and the last that of the first with a term added. */
  private record Rotation(List<Effect.Carried> states, Value term) {}

  private final Map<Effect, Rotation> rotations;

  private RotatingSums(Map<Effect, Rotation> rotations) {
    super(new Builder());
    this.rotations = rotations;
  }

  /**
   * Changes the outermost loops, where only what follows them sees the sums.
   *
   * @param reorders whether a floating-point sum may lose the sign of a zero
   */
  public static List<Effect> apply(List<Effect> effects, boolean reorders) {
    Map<Effect, Rotation> rotations = new HashMap<>();
    for (Effect effect : effects) {
      if (effect instanceof Effect.Loop loop) {
        loop.carried().stream()
            .filter(first -> reorders || first.variable().type.isIntegral())
            .flatMap(first -> rotation(loop, first).stream())
            .findFirst()
            .ifPresent(found -> rotations.put(loop, found));
      }
    }
    return rotations.isEmpty()
        ? effects
        : apply(new RotatingSums(rotations).copied(effects), reorders);
  }

  private static Optional<Rotation> rotation(Effect.Loop loop, Effect.Carried first) {
    List<Effect.Carried> states = new ArrayList<>(List.of(first));
    Value next = first.next();
    while (loop.states().contains(next) && states.size() <= MOST_SUMS) {
      states.add(loop.carried().get(loop.states().indexOf(next)));
      next = states.get(states.size() - 1).next();
    }
    return states.size() < 2
            || states.size() > MOST_SUMS
            || first.variable().type.equals(Type.Scalar.BOOL)
        ? Optional.empty()
        : ReductionOperator.ADD
            .gathered(first.variable(), next)
            .map(term -> new Rotation(states, term))
            .filter(found -> isSeenOnlyAfter(loop, found));
  }

  private static boolean isSeenOnlyAfter(Effect.Loop loop, Rotation rotation) {
    List<Value> used = new ArrayList<>(Effects.uses(loop.body()));
    used.addAll(List.of(rotation.term, loop.again()));
    loop.carried().stream()
        .filter(state -> !rotation.states.contains(state))
        .forEach(state -> used.add(state.next()));
    loop.results().stream()
        .filter(result -> place(rotation, result) < 0)
        .forEach(result -> used.add(result.last()));
    return Collections.disjoint(
        Value.leaves(used), rotation.states.stream().map(Effect.Carried::variable).toList());
  }

  /** Returns which state's last value a result is, or -1. */
  private static int place(Rotation rotation, Effect.Result result) {
    return rotation.states.stream().map(Effect.Carried::next).toList().indexOf(result.last());
  }

  @Override
  protected void copy(Effect effect) {
    Rotation rotation = effect instanceof Effect.Loop ? rotations.get(effect) : null;
    if (rotation == null) {
      super.copy(effect);
      return;
    }
    Effect.Loop loop = (Effect.Loop) effect;
    int count = rotation.states.size();
    Value turn = Value.variable(LONG, "turn");
    Value turns = turn.twin();
    List<Effect.Carried> carried = new ArrayList<>(loop.carried());
    carried.removeAll(rotation.states);
    carried.add(new Effect.Carried(turn, Value.of(0), turn.plus(1)));
    List<Effect.Result> results = new ArrayList<>(loop.results());
    results.removeIf(result -> place(rotation, result) >= 0);
    results.add(new Effect.Result(turns, turn.plus(1)));
    List<Value> totals = new ArrayList<>();
    for (Effect.Carried state : rotation.states) {
      Value sum = state.variable();
      Value next =
          ReductionOperator.ADD.apply(
              sum, is(turn, totals.size(), count).select(rotation.term, Value.of(sum.type, 0)));
      carried.add(new Effect.Carried(sum, state.first(), next));
      totals.add(sum.twin());
      results.add(new Effect.Result(totals.get(totals.size() - 1), next));
    }
    super.copy(
        new Effect.Loop(loop.guard(), carried, loop.body(), loop.again(), results, loop.at()));
    for (Effect.Result result : loop.results()) {
      int place = place(rotation, result);
      if (place >= 0) {
        Value total = totals.get(place);
        for (int moved = 1; moved < count; moved++) {
          total = is(turns, moved, count).select(totals.get((place + moved) % count), total);
        }
        bind(result.variable(), value(total));
      }
    }
  }

  private static Value is(Value turn, int remainder, int count) {
    return turn.apply(Operator.REMAINDER, count).equalTo(remainder);
  }
}
