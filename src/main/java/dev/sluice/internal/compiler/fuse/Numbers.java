package dev.sluice.internal.compiler.fuse;

import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.emit.Parameters;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.Integers;
import dev.sluice.internal.compiler.ir.Interval;
import dev.sluice.internal.compiler.ir.Linear;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.loop.Box;
import dev.sluice.internal.compiler.loop.Digit;
import dev.sluice.internal.compiler.loop.Taps;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Computes with the number of an iteration: its digits, and its rank in a {@link Box}. */
final class Numbers {
  /** A loop this long is worth a kernel of its own for its divisors. */
  private static final long LONG_LOOP = 1 << 22;

  private final Graph graph;
  private final Parameters parameters;
  private final Type.Scalar type;

  /** Iterations and positions are of the type. */
  Numbers(Graph graph, Parameters parameters, Type.Scalar type) {
    this.graph = graph;
    this.parameters = parameters;
    this.type = type;
  }

  Value known(long value) {
    return parameters.known(type, value);
  }

  /**
   * Returns a size that is multiplied or divided by. It is spelled out where that pays, or where it
   * is unlikely to change.
   */
  private Value factor(Type of, long value, long total) {
    return total >= LONG_LOOP || Math.abs(value) <= 16 || Long.bitCount(value) == 1
        ? graph.constant(of, value)
        : parameters.known(of, Integers.wrap(of.scalar(), value));
  }

  Value digit(Value number, Digit digit, long total) {
    Type unsigned = Type.Scalar.integer(type.bytes(), true);
    Value high =
        graph.binary(
            Operator.DIVIDE,
            graph.convert(unsigned, number),
            factor(unsigned, digit.stride(), total));
    return graph.convert(
        type,
        digit.period() >= total
            ? high
            : graph.binary(Operator.REMAINDER, high, factor(unsigned, digit.count(), total)));
  }

  /** Returns the place of a number in a period. */
  Value within(Value number, long period, long total) {
    return digit(number, new Digit(1, period), total);
  }

  /** Returns a sum of digits, wrapped into an integer type. */
  Value sum(Value number, Linear<Digit> sum, Type wanted, long total) {
    Type wide =
        wanted.scalar().bytes() == 8
            ? Type.Scalar.LONG
            : wanted == Type.Scalar.INT ? wanted : Type.Scalar.UINT;
    Value result = parameters.known(wide, Integers.wrap(wide.scalar(), sum.constant()));
    for (Digit digit :
        sum.factors().keySet().stream().sorted(Comparator.comparingLong(Digit::stride)).toList()) {
      Value own = digit(number, digit, total);
      result =
          graph.add(
              graph.binary(
                  Operator.MULTIPLY,
                  wide == Type.Scalar.LONG ? graph.index(own) : graph.convert(wide, own),
                  factor(wide, sum.factor(digit), total)),
              result);
    }
    return graph.convert(wanted, result);
  }

  /** The iteration and the lane that stored a cell last, if there is one. */
  record Origin(Value exists, Value iteration, Value lane) {}

  /** Takes a cell's number apart into the digits of the iteration that stores it. */
  Origin origin(Value number, Value cell, Taps.Buffered buffer) {
    Type unsigned = Type.Scalar.integer(type.bytes(), true);
    Linear<Digit> sum = buffer.cell();
    List<Digit> digits =
        sum.factors().keySet().stream()
            .sorted(Comparator.comparingLong(digit -> -Math.abs(sum.factor(digit))))
            .toList();
    long lowest =
        sum.constant()
            + digits.stream()
                .mapToLong(digit -> Math.min(0, sum.factor(digit) * (digit.count() - 1)))
                .sum();
    Value rest = graph.convert(unsigned, graph.with(Operator.SUBTRACT, cell, lowest));
    Value phase = graph.constant(unsigned, 0);
    Value exists = graph.truth(true);
    for (Digit digit : digits) {
      Value own = graph.with(Operator.DIVIDE, rest, Math.abs(sum.factor(digit)));
      rest = graph.with(Operator.REMAINDER, rest, Math.abs(sum.factor(digit)));
      exists = graph.and(exists, graph.with(Operator.LESS, own, digit.count()));
      phase =
          graph.add(
              phase,
              graph.with(
                  Operator.MULTIPLY,
                  sum.factor(digit) > 0
                      ? own
                      : graph.binary(
                          Operator.SUBTRACT, graph.constant(unsigned, digit.count() - 1), own),
                  digit.stride()));
    }
    Value lane = rest;
    boolean dense = Collections.max(buffer.stored().keySet()) < buffer.stored().size();
    Value stored =
        dense
            ? graph.with(Operator.LESS, lane, buffer.stored().size())
            : buffer.stored().keySet().stream()
                .map(own -> graph.with(Operator.EQUAL, lane, own))
                .reduce((a, b) -> graph.binary(Operator.OR, a, b))
                .orElseThrow();
    Value now = graph.with(Operator.SUBTRACT, number, buffer.before() ? 0 : 1);
    Value latest = graph.call(type, "min", List.of(now, known(buffer.storing().most())));
    Value since =
        graph.with(
            Operator.REMAINDER,
            graph.binary(
                Operator.SUBTRACT,
                graph.convert(unsigned, graph.with(Operator.ADD, latest, buffer.period())),
                phase),
            buffer.period());
    Value iteration = graph.binary(Operator.SUBTRACT, latest, graph.convert(type, since));
    return new Origin(
        graph.all(
            List.of(
                exists,
                stored,
                graph.binary(Operator.GREATER_EQUAL, iteration, known(buffer.storing().least())))),
        iteration,
        lane);
  }

  /** Returns how many of a box's iterations come before one of them. */
  Value rank(Value number, Box box, long total) {
    if (box.isRange()) {
      return graph.binary(Operator.SUBTRACT, number, known(box.skipped()));
    }
    Linear<Digit> rank = Linear.of(-box.skipped());
    for (Map.Entry<Digit, Interval> side : box.sides().entrySet()) {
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
  Value unrank(Value rank, Box box, long total) {
    Value place = graph.add(rank, known(box.skipped()));
    if (box.isRange()) {
      return place;
    }
    Linear<Digit> number = Linear.of(0);
    long count = 1;
    for (Map.Entry<Digit, Interval> side : box.sides().entrySet()) {
      Interval values = side.getValue();
      Linear<Digit> digit =
          values.isPoint()
              ? Linear.of(0)
              : Linear.term(new Digit(box.weight(side.getKey()), Box.width(values)));
      number = number.plus(digit.plus(Linear.of(values.least())).times(side.getKey().stride()));
      count *= Box.width(values);
    }
    return sum(place, number, type, count);
  }
}
