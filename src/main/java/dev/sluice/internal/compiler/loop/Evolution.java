package dev.sluice.internal.compiler.loop;

import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Bounds;
import dev.sluice.internal.compiler.ir.Integers;
import dev.sluice.internal.compiler.ir.Interval;
import dev.sluice.internal.compiler.ir.Linear;
import dev.sluice.internal.compiler.ir.Value;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Expresses integers as sums of {@link Digit}s, where that is exact in all iterations. */
final class Evolution {
  private final long total;
  private final Bounds known;

  /** The values that some digits are limited to. */
  private final Map<Digit, Interval> limits;

  private final Function<Value, Optional<Linear<Digit>>> variables;
  private final Map<Value, Optional<Linear<Digit>>> found = new HashMap<>();

  Evolution(
      long total,
      Map<Digit, Interval> limits,
      Bounds known,
      Function<Value, Optional<Linear<Digit>>> variables) {
    this.total = total;
    this.limits = limits;
    this.known = known;
    this.variables = variables;
  }

  /** Returns a digit as a sum. Its count is cut to what the loop reaches. */
  Linear<Digit> digit(long stride, long count) {
    long reached = Math.min(count, (total - 1) / stride + 1);
    return reached <= 1 ? Linear.of(0) : Linear.term(new Digit(stride, reached));
  }

  Interval range(Linear<Digit> sum) {
    return range(sum, digit -> limits.getOrDefault(digit, new Interval(0, digit.count() - 1)));
  }

  static Interval range(Linear<Digit> sum, Function<Digit, Interval> digits) {
    long least = sum.constant();
    long most = least;
    for (Map.Entry<Digit, Long> term : sum.factors().entrySet()) {
      Interval values = digits.apply(term.getKey());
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

  Optional<Linear<Digit>> of(Value value) {
    Optional<Linear<Digit>> result = found.get(value);
    if (result == null) {
      try {
        result =
            !value.isInteger()
                ? Optional.empty()
                : known.of(value).isPoint()
                    ? Optional.of(Linear.<Digit>of(known.of(value).least()))
                        .filter(any -> known.of(value).fits(value.type))
                    : computed(value).flatMap(sum -> fitted(merged(sum), value.type));
      } catch (ArithmeticException e) {
        result = Optional.empty();
      }
      found.put(value, result);
    }
    return result;
  }

  private Optional<Linear<Digit>> fitted(Linear<Digit> sum, Type type) {
    long least = range(sum).least();
    return Optional.of(
            sum.plus(
                Linear.of(
                    type == Type.Scalar.BOOL ? 0 : Integers.wrap(type.scalar(), least) - least)))
        .filter(moved -> range(moved).fits(type));
  }

  /** Joins neighbouring digits, so that {@code row * WIDTH + column} is one again. */
  Linear<Digit> merged(Linear<Digit> sum) {
    for (Digit low : sum.factors().keySet()) {
      for (Digit high : sum.factors().keySet()) {
        long factor = sum.factor(low);
        if (high.stride() == low.period() && sum.factor(high) == factor * low.count()) {
          return merged(
              sum.plus(Linear.term(low).plus(Linear.term(high).times(low.count())).times(-factor))
                  .plus(digit(low.stride(), low.count() * high.count()).times(factor)));
        }
      }
    }
    return sum;
  }

  private Optional<Linear<Digit>> computed(Value value) {
    Optional<Linear<Digit>> given = variables.apply(value);
    if (given.isPresent() || value.kind == Value.Kind.VARIABLE) {
      return given;
    }
    if (value.op == Operator.NOT) {
      return of(value.operand(0)).map(holds -> holds.times(-1).plus(Linear.of(1)));
    }
    if (value.kind == Value.Kind.CONVERSION) {
      return of(value.operand(0));
    }
    Operator op = value.op;
    return op == null || value.operands.size() != 2
        ? Optional.empty()
        : of(value.operand(0)).flatMap(a -> of(value.operand(1)).flatMap(b -> operation(op, a, b)));
  }

  private Optional<Linear<Digit>> operation(Operator op, Linear<Digit> a, Linear<Digit> b) {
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
  private boolean areApart(Linear<Digit> low, Linear<Digit> high) {
    long bits = high.factors().values().stream().reduce(high.constant(), (a, b) -> a | b);
    return range(low).least() >= 0 && range(low).most() < Long.lowestOneBit(bits);
  }

  private Optional<Linear<Digit>> divided(Linear<Digit> sum, long divisor, boolean quotient) {
    Linear<Digit> high = Linear.of(Math.floorDiv(sum.constant(), divisor));
    Linear<Digit> low = Linear.of(Math.floorMod(sum.constant(), divisor));
    for (Digit digit : sum.factors().keySet()) {
      long factor = sum.factor(digit);
      long count = divisor / factor;
      if (factor % divisor == 0) {
        high = high.plus(Linear.term(digit).times(factor / divisor));
      } else if (factor > 0
          && divisor % factor == 0
          && digit.count() > count
          && (digit.period() >= total || digit.count() % count == 0)) {
        low = low.plus(digit(digit.stride(), count).times(factor));
        high = high.plus(digit(digit.stride() * count, (digit.count() - 1) / count + 1));
      } else {
        low = low.plus(Linear.term(digit).times(factor));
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
