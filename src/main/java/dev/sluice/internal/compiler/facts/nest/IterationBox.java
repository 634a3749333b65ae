package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Linear;
import dev.sluice.internal.compiler.ir.Integers;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The iterations of a flat loop in which each of some indexes lies in an interval, as under {@code
 * if (row >= 2 && column >= 2)}.
 *
 * @param sides the indexes with their intervals, from the highest down, such that together they
 *     make up the iteration's number
 * @param range the iterations to which it is limited besides
 */
public record IterationBox(Map<LoopIndex, Interval> sides, Interval range) {
  /** Returns the box in which a step happens, or nothing if that is no box. */
  static Optional<IterationBox> of(LoopNest.Step step, Evolution evolution, long total) {
    Map<LoopIndex, Interval> limits = new HashMap<>();
    if (step.stride() > 1) {
      limits.put(
          new LoopIndex(1, step.stride()), Interval.of(step.follows() ? step.stride() - 1 : 0));
    }
    for (Value condition : step.effect().guard().conjuncts()) {
      if (!limit(condition, true, evolution, limits)) {
        return Optional.empty();
      }
    }
    Interval range =
        Objects.requireNonNullElse(
            limits.remove(new LoopIndex(1, total)), new Interval(0, total - 1));
    List<LoopIndex> indexes = new ArrayList<>();
    long reached = 1;
    for (LoopIndex index :
        limits.keySet().stream().sorted(Comparator.comparingLong(LoopIndex::stride)).toList()) {
      if (index.stride() % reached != 0) {
        return Optional.empty();
      }
      indexes.addAll(List.of(new LoopIndex(reached, index.stride() / reached), index));
      reached = index.period();
    }
    indexes.add(new LoopIndex(reached, (total - 1) / reached + 1));
    Collections.reverse(indexes);
    Map<LoopIndex, Interval> sides = new LinkedHashMap<>();
    indexes.stream()
        .filter(index -> index.count() > 1 || limits.containsKey(index))
        .forEach(
            index ->
                sides.put(index, limits.getOrDefault(index, new Interval(0, index.count() - 1))));
    return Optional.of(new IterationBox(sides, range));
  }

  private static boolean limit(
      Value condition, boolean holds, Evolution evolution, Map<LoopIndex, Interval> limits) {
    Operator op = condition.operator();
    if (op == Operator.NOT) {
      return limit(condition.operand(0), !holds, evolution, limits);
    }
    if (op == (holds ? Operator.AND : Operator.OR)) {
      return condition.operands.stream().allMatch(part -> limit(part, holds, evolution, limits));
    }
    Linear<LoopIndex> difference =
        !condition.comparesIntegers()
            ? null
            : evolution
                .of(condition.operand(0))
                .flatMap(
                    a ->
                        evolution
                            .of(condition.operand(1))
                            .map(b -> evolution.merged(a.plus(b.times(-1)))))
                .orElse(null);
    if (op != null && difference != null && difference.factors().isEmpty()) {
      // The counter of a loop with one trip is a constant.
      return Integers.apply(op, Type.Scalar.LONG, difference.constant(), 0) == (holds ? 1 : 0);
    }
    if (op == null || difference == null || difference.factors().size() != 1) {
      return false;
    }
    LoopIndex index = difference.factors().keySet().iterator().next();
    Interval side =
        solved(
            holds ? op : op.opposite(),
            difference.factor(index),
            difference.constant(),
            index.count() - 1);
    if (side != null) {
      limits.merge(
          index,
          side,
          (a, b) -> new Interval(Math.max(a.least(), b.least()), Math.min(a.most(), b.most())));
    }
    return side != null;
  }

  /**
   * Returns the d from 0 to the last for which {@code factor * d + constant} compares so with zero,
   * if they are an interval.
   */
  private static @Nullable Interval solved(Operator op, long factor, long constant, long last) {
    boolean rises = factor > 0;
    long below = Math.floorDiv(-constant, factor);
    long above = constant % factor == 0 ? below : below + 1;
    Interval side =
        switch (op) {
          case EQUAL -> new Interval(above, below);
          case NOT_EQUAL ->
              above != below || below < 0 || below > last
                  ? new Interval(0, last)
                  : below == 0
                      ? new Interval(1, last)
                      : below == last ? new Interval(0, last - 1) : null;
          case LESS, GREATER ->
              rises == (op == Operator.LESS)
                  ? new Interval(0, above - 1)
                  : new Interval(below + 1, last);
          default ->
              rises == (op == Operator.LESS_EQUAL)
                  ? new Interval(0, below)
                  : new Interval(above, last);
        };
    return side == null
        ? null
        : new Interval(Math.max(0, side.least()), Math.min(last, side.most()));
  }

  public static long width(Interval side) {
    return Math.max(0, side.most() - side.least() + 1);
  }

  /** Returns how many of its iterations come before one. */
  public long before(long iteration) {
    return width(range) == 0
        ? 0
        : withinSides(Math.max(range.least(), Math.min(range.most() + 1, iteration))) - skipped();
  }

  /** Returns how many iterations within its sides come before its range. */
  public long skipped() {
    return withinSides(range.least());
  }

  /** Returns by how much its rank grows with an index. */
  public long weight(LoopIndex index) {
    long weight = 1;
    for (Map.Entry<LoopIndex, Interval> side : sides.entrySet()) {
      weight *= side.getKey().stride() < index.stride() ? width(side.getValue()) : 1;
    }
    return weight;
  }

  /**
   * Returns whether, of any two among some iterations that lie a period apart, it holds both or
   * neither.
   */
  boolean repeats(Interval iterations, long period) {
    return covers(range, iterations)
        && sides.entrySet().stream()
            .allMatch(
                side ->
                    covers(side.getValue(), side.getKey().during(iterations))
                        || side.getKey().step(iterations, period).equals(OptionalLong.of(0)));
  }

  private static boolean covers(Interval outer, Interval inner) {
    return outer.least() <= inner.least() && inner.most() <= outer.most();
  }

  /** Returns whether its sides leave out nothing. */
  public boolean isRange() {
    for (Map.Entry<LoopIndex, Interval> side : sides.entrySet()) {
      if (width(side.getValue()) != side.getKey().count()) {
        return false;
      }
    }
    return true;
  }

  private long withinSides(long iteration) {
    long count = 0;
    long rest = iteration;
    if (isRange()) {
      return iteration;
    }
    for (Map.Entry<LoopIndex, Interval> side : sides.entrySet()) {
      long index = rest / side.getKey().stride();
      rest %= side.getKey().stride();
      count +=
          Math.max(0, Math.min(width(side.getValue()), index - side.getValue().least()))
              * weight(side.getKey());
      if (index < side.getValue().least() || index > side.getValue().most()) {
        break;
      }
    }
    return count;
  }
}
