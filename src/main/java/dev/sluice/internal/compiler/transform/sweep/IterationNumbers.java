package dev.sluice.internal.compiler.transform.sweep;

import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;

import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Linear;
import dev.sluice.internal.compiler.facts.nest.IterationBox;
import dev.sluice.internal.compiler.facts.nest.LoopIndex;
import dev.sluice.internal.compiler.facts.nest.ReachingStores;
import dev.sluice.internal.compiler.ir.Value;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Computes with the number of an iteration: its {@link LoopIndex}es, and its rank in an {@link
 * IterationBox}. Iterations and positions are of the type.
 */
record IterationNumbers(Type.Scalar type) {
  /** A loop this long is worth a kernel of its own for its divisors. */
  private static final long LONG_LOOP = 1 << 22;

  private static final long SMALL = 16;

  Value known(long value) {
    return Sweep.known(type, value);
  }

  private Type unsigned() {
    return Type.Scalar.integer(type.bytes(), true);
  }

  /**
   * Returns a size that is multiplied or divided by. It is spelled out where that pays, or where it
   * is unlikely to change.
   */
  private static Value factor(Type of, long value, long total) {
    return total >= LONG_LOOP || Math.abs(value) <= SMALL || Long.bitCount(value) == 1
        ? Value.of(of, value)
        : Sweep.known(of, value);
  }

  private Value index(Value number, LoopIndex index, long total) {
    Value high =
        number.as(unsigned()).apply(Operator.DIVIDE, factor(unsigned(), index.stride(), total));
    return (index.period() >= total
            ? high
            : high.apply(Operator.REMAINDER, factor(unsigned(), index.count(), total)))
        .as(type);
  }

  /** Returns the place of a number in a period. */
  Value within(Value number, long period, long total) {
    return index(number, new LoopIndex(1, period), total);
  }

  /** Returns a sum of indexes, wrapped into an integer type. */
  Value sum(Value number, Linear<LoopIndex> sum, Type wanted, long total) {
    Type wide = wanted.scalar().bytes() == 8 ? LONG : wanted == INT ? wanted : UINT;
    Value result = Sweep.known(wide, sum.constant());
    for (LoopIndex index :
        sum.factors().keySet().stream()
            .sorted(Comparator.comparingLong(LoopIndex::stride))
            .toList()) {
      Value own = index(number, index, total);
      result =
          (wide == LONG ? own.asIndex() : own.as(wide))
              .times(factor(wide, sum.factor(index), total))
              .plus(result);
    }
    return result.as(wanted);
  }

  /** The iteration and the lane that stored a cell last, if there is one. */
  record Origin(Value exists, Value iteration, Value lane) {}

  /** Takes a cell's number apart into the indexes of the iteration that stores it. */
  Origin origin(Value number, Value cell, ReachingStores.Buffered buffer) {
    Linear<LoopIndex> sum = buffer.cell();
    List<LoopIndex> indexes =
        sum.factors().keySet().stream()
            .sorted(Comparator.comparingLong(index -> -Math.abs(sum.factor(index))))
            .toList();
    long lowest =
        sum.constant()
            + indexes.stream()
                .mapToLong(index -> Math.min(0, sum.factor(index) * (index.count() - 1)))
                .sum();
    Value rest = cell.plus(-lowest).as(unsigned());
    Value phase = Value.of(unsigned(), 0);
    Value exists = Value.TRUE;
    for (LoopIndex index : indexes) {
      Value own = rest.apply(Operator.DIVIDE, Math.abs(sum.factor(index)));
      rest = rest.apply(Operator.REMAINDER, Math.abs(sum.factor(index)));
      exists = exists.and(own.apply(Operator.LESS, index.count()));
      phase =
          phase.plus(
              (sum.factor(index) > 0 ? own : Value.of(unsigned(), index.count() - 1).minus(own))
                  .times(index.stride()));
    }
    Value lane = rest;
    Set<Long> lanes = buffer.stored().keySet();
    Value stored =
        Collections.max(lanes) < lanes.size()
            ? lane.apply(Operator.LESS, lanes.size())
            : lanes.stream().map(lane::equalTo).reduce(Value::or).orElseThrow();
    Value latest = number.plus(buffer.before() ? 0 : -1).min(known(buffer.storing().most()));
    Value since =
        latest
            .plus(buffer.period())
            .as(unsigned())
            .minus(phase)
            .apply(Operator.REMAINDER, buffer.period());
    Value iteration = latest.minus(since.as(type));
    return new Origin(
        exists
            .and(stored)
            .and(iteration.apply(Operator.GREATER_EQUAL, known(buffer.storing().least()))),
        iteration,
        lane);
  }

  /** Returns how many of a box's iterations come before one of them. */
  Value rank(Value number, IterationBox box, long total) {
    if (box.isRange()) {
      return number.minus(known(box.skipped()));
    }
    Linear<LoopIndex> rank = Linear.of(-box.skipped());
    for (Map.Entry<LoopIndex, Interval> side : box.sides().entrySet()) {
      if (!side.getValue().isPoint()) {
        rank =
            rank.plus(
                Linear.term(side.getKey())
                    .plus(Linear.of(-side.getValue().least()))
                    .times(box.weight(side.getKey())));
      }
    }
    return sum(number, rank, type, total);
  }

  /** Returns the iteration that has a rank in a box. */
  Value unrank(Value rank, IterationBox box) {
    Value place = rank.plus(known(box.skipped()));
    if (box.isRange()) {
      return place;
    }
    Linear<LoopIndex> number = Linear.of(0);
    long count = 1;
    for (Map.Entry<LoopIndex, Interval> side : box.sides().entrySet()) {
      Interval values = side.getValue();
      Linear<LoopIndex> index =
          values.isPoint()
              ? Linear.of(0)
              : Linear.term(new LoopIndex(box.weight(side.getKey()), IterationBox.width(values)));
      number = number.plus(index.plus(Linear.of(values.least())).times(side.getKey().stride()));
      count *= IterationBox.width(values);
    }
    return sum(place, number, type, count);
  }
}
