package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Linear;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.ir.Integers;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Value;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Expresses integers as sums of {@link LoopIndex}s, where that is exact in all iterations. */
final class Evolution {
  private final long total;
  private final Ranges known;

  /** The values that some indexes are limited to. */
  private final Map<LoopIndex, Interval> limits;

  private final Function<Value, Optional<Linear<LoopIndex>>> variables;
  private final Map<Value, Optional<Linear<LoopIndex>>> found = new HashMap<>();

  Evolution(
      long total,
      Map<LoopIndex, Interval> limits,
      Ranges known,
      Function<Value, Optional<Linear<LoopIndex>>> variables) {
    this.total = total;
    this.limits = limits;
    this.known = known;
    this.variables = variables;
  }

  /** Returns an index as a sum. Its count is cut to what the loop reaches. */
  Linear<LoopIndex> index(long stride, long count) {
    long reached = Math.min(count, (total - 1) / stride + 1);
    return reached <= 1 ? Linear.of(0) : Linear.term(new LoopIndex(stride, reached));
  }

  Interval range(Linear<LoopIndex> sum) {
    return range(sum, index -> limits.getOrDefault(index, new Interval(0, index.count() - 1)));
  }

  static Interval range(Linear<LoopIndex> sum, Function<LoopIndex, Interval> indexes) {
    long least = sum.constant();
    long most = least;
    for (Map.Entry<LoopIndex, Long> term : sum.factors().entrySet()) {
      Interval values = indexes.apply(term.getKey());
      boolean rises = term.getValue() > 0;
      least =
          Math.addExact(
              least, Math.multiplyExact(term.getValue(), rises ? values.least() : values.most()));
      most =
          Math.addExact(
              most, Math.multiplyExact(term.getValue(), rises ? values.most() : values.least()));
    }
    return new Interval(least, most);
  }

  Optional<Linear<LoopIndex>> of(Value value) {
    Optional<Linear<LoopIndex>> result = found.get(value);
    if (result == null) {
      try {
        result =
            !value.isInteger()
                ? Optional.empty()
                : known.of(value).isPoint()
                    ? Optional.of(Linear.<LoopIndex>of(known.of(value).least()))
                        .filter(any -> known.of(value).fits(value.type))
                    : computed(value).flatMap(sum -> fitted(merged(sum), value.type));
      } catch (ArithmeticException e) {
        result = Optional.empty();
      }
      found.put(value, result);
    }
    return result;
  }

  private Optional<Linear<LoopIndex>> fitted(Linear<LoopIndex> sum, Type type) {
    long least = range(sum).least();
    return Optional.of(
            sum.plus(
                Linear.of(
                    type == Type.Scalar.BOOL ? 0 : Integers.wrap(type.scalar(), least) - least)))
        .filter(moved -> range(moved).fits(type));
  }

  /** Joins neighbouring indexes, so that {@code row * WIDTH + column} is one again. */
  Linear<LoopIndex> merged(Linear<LoopIndex> sum) {
    for (LoopIndex low : sum.factors().keySet()) {
      for (LoopIndex high : sum.factors().keySet()) {
        long factor = sum.factor(low);
        if (high.stride() == low.period() && sum.factor(high) == factor * low.count()) {
          return merged(
              sum.plus(Linear.term(low).plus(Linear.term(high).times(low.count())).times(-factor))
                  .plus(index(low.stride(), low.count() * high.count()).times(factor)));
        }
      }
    }
    return sum;
  }

  private Optional<Linear<LoopIndex>> computed(Value value) {
    Optional<Linear<LoopIndex>> given = variables.apply(value);
    if (given.isPresent() || value.op instanceof Op.Variable) {
      return given;
    }
    if (value.operator() == Operator.NOT) {
      return of(value.operand(0)).map(holds -> holds.times(-1).plus(Linear.of(1)));
    }
    if (value.op instanceof Op.Convert) {
      return of(value.operand(0));
    }
    Operator op = value.operator();
    return op == null || value.operands.size() != 2
        ? Optional.empty()
        : of(value.operand(0)).flatMap(a -> of(value.operand(1)).flatMap(b -> operation(op, a, b)));
  }

  private Optional<Linear<LoopIndex>> operation(
      Operator op, Linear<LoopIndex> a, Linear<LoopIndex> b) {
    if (op == Operator.ADD || op == Operator.SUBTRACT) {
      return Optional.of(a.plus(b.times(op == Operator.ADD ? 1 : -1)));
    }
    if (op == Operator.OR && (areApart(a, b) || areApart(b, a))) {
      return Optional.of(a.plus(b));
    }
    if (op == Operator.MULTIPLY && (a.factors().isEmpty() || b.factors().isEmpty())) {
      return Optional.of(a.factors().isEmpty() ? b.times(a.constant()) : a.times(b.constant()));
    }
    long constant = b.constant();
    long lowest = Long.lowestOneBit(constant);
    return !b.factors().isEmpty() || constant <= 0
        ? Optional.empty()
        : switch (op) {
          case DIVIDE, REMAINDER -> divided(a, constant, op == Operator.DIVIDE);
          case SHIFT_LEFT -> Optional.of(a.times(1L << constant)).filter(any -> constant < 32);
          case SHIFT_RIGHT -> divided(a, 1L << constant, true).filter(any -> constant < 32);
          case AND ->
              Long.bitCount(constant + lowest) != 1
                  ? Optional.empty()
                  : divided(a, lowest, true)
                      .flatMap(high -> divided(high, constant / lowest + 1, false))
                      .map(field -> field.times(lowest));
          default -> Optional.empty();
        };
  }

  /** Returns whether all bits of one number lie below all bits of another. */
  private boolean areApart(Linear<LoopIndex> low, Linear<LoopIndex> high) {
    long bits = high.factors().values().stream().reduce(high.constant(), (a, b) -> a | b);
    return range(low).least() >= 0 && range(low).most() < Long.lowestOneBit(bits);
  }

  private Optional<Linear<LoopIndex>> divided(
      Linear<LoopIndex> sum, long divisor, boolean quotient) {
    Linear<LoopIndex> high = Linear.of(Math.floorDiv(sum.constant(), divisor));
    Linear<LoopIndex> low = Linear.of(Math.floorMod(sum.constant(), divisor));
    for (LoopIndex index : sum.factors().keySet()) {
      long factor = sum.factor(index);
      long count = divisor / factor;
      if (factor % divisor == 0) {
        high = high.plus(Linear.term(index).times(factor / divisor));
      } else if (factor > 0
          && divisor % factor == 0
          && index.count() > count
          && (index.period() >= total || index.count() % count == 0)) {
        low = low.plus(index(index.stride(), count).times(factor));
        high = high.plus(index(index.stride() * count, (index.count() - 1) / count + 1));
      } else {
        low = low.plus(Linear.term(index).times(factor));
      }
    }
    return divisor > 0
            && range(sum).least() >= 0
            && range(low).least() >= 0
            && range(low).most() < divisor
        ? Optional.of(quotient ? high : low)
        : Optional.empty();
  }
}
