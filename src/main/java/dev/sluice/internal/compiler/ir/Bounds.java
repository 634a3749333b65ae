package dev.sluice.internal.compiler.ir;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Works out on the host between which integers a value lies. Where its leaves are known exactly, so
 * is the value.
 */
public final class Bounds {
  private static final Map<String, DoubleUnaryOperator> ROUNDINGS =
      Map.of("ceil", Math::ceil, "floor", Math::floor);

  private final Function<Value, @Nullable Interval> known;
  private final Map<Value, Interval> found = new HashMap<>();

  /** Takes what is known of some values, usually inputs. */
  public Bounds(Function<Value, @Nullable Interval> known) {
    this.known = known;
  }

  public Interval of(Value value) {
    Interval result = found.get(value);
    if (result == null) {
      result = known.apply(value);
      result = result != null ? result : computed(value);
      found.put(value, result);
    }
    return result;
  }

  public OptionalLong exactly(Value value) {
    return of(value).isPoint() ? OptionalLong.of(of(value).least()) : OptionalLong.empty();
  }

  /**
   * Returns the first number, from 0 on, for which a condition fails, if it is sure to hold before
   * and to fail there.
   *
   * @param truth gives the condition's value for a range of numbers
   */
  public static OptionalLong firstFailure(Function<Interval, Interval> truth) {
    long low = 0;
    long high = 1;
    while (high < 1L << 60 && truth.apply(new Interval(0, high - 1)).is(1)) {
      low = high;
      high *= 2;
    }
    while (low + 1 < high) {
      long middle = (low + high) / 2;
      if (truth.apply(new Interval(0, middle - 1)).is(1)) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return truth.apply(Interval.of(low)).is(0) ? OptionalLong.of(low) : OptionalLong.empty();
  }

  private Interval computed(Value value) {
    Interval any = Interval.of(value.type);
    if (value.isConstant()) {
      return Interval.of(value.bits);
    }
    if (value.kind == Value.Kind.CONVERSION && value.isInteger() && !value.operand(0).isInteger()) {
      double real = real(value.operand(0));
      return Math.abs(real) < 0x1p31 && Interval.of((long) real).fits(value.type)
          ? Interval.of((long) real)
          : any;
    }
    if (!value.isInteger()
        || value.operands.isEmpty()
        || !value.operands.stream().allMatch(Value::isInteger)) {
      return any;
    }
    Interval a = of(value.operand(0));
    if (value.kind == Value.Kind.SELECTION) {
      return a.isPoint()
          ? of(value.operand(a.is(0) ? 2 : 1))
          : of(value.operand(1)).hull(of(value.operand(2)));
    }
    if (value.kind == Value.Kind.CONVERSION) {
      return a.isPoint()
          ? Interval.of(Integers.wrap(value.type.scalar(), a.least()))
          : a.wrapped(value.type);
    }
    if (value.op == Operator.NOT) {
      return new Interval(1 - a.most(), 1 - a.least());
    }
    if (value.operands.size() != 2) {
      return any;
    }
    Interval b = of(value.operand(1));
    Type type = value.operand(0).type;
    if (value.op != null && a.isPoint() && b.isPoint()) {
      return Interval.of(Integers.apply(value.op, type.scalar(), a.least(), b.least()));
    }
    boolean huge =
        type.scalar().isUnsigned()
            && Math.min(a.least(), b.least()) < 0
            && value.op != Operator.ADD;
    Interval result =
        huge
            ? any
            : value.op != null
                ? operation(value.op, a, b)
                : switch (BuiltIn.named(value.text)) {
                  case MIN -> a.corners(b, Math::min);
                  case MAX -> a.corners(b, Math::max);
                  default -> any;
                };
    if (value.op == Operator.REMAINDER && result.least() >= 0) {
      result =
          new Interval(
              result.least(),
              Math.max(
                  result.least(), result.most() & -(1L << Math.min(32, value.trailingZeros()))));
    }
    return value.type == Type.Scalar.BOOL && !result.fits(value.type)
        ? any
        : result.wrapped(value.type);
  }

  private static Interval operation(Operator op, Interval a, Interval b) {
    boolean natural = a.least() >= 0 && b.least() >= 0;
    boolean shifts = b.isPoint() && b.least() >= 0 && b.least() < 32;
    return switch (op) {
      case ADD -> a.corners(b, Math::addExact);
      case SUBTRACT -> a.corners(b, Math::subtractExact);
      case MULTIPLY -> a.corners(b, Math::multiplyExact);
      case DIVIDE -> b.least() > 0 ? a.corners(b, (x, y) -> x / y) : Interval.ANY;
      case REMAINDER ->
          !natural || b.least() == 0
              ? Interval.ANY
              : a.most() < b.least() ? a : new Interval(0, b.most() - 1);
      case SHIFT_LEFT ->
          shifts ? a.corners(Interval.of(1L << b.least()), Math::multiplyExact) : Interval.ANY;
      case SHIFT_RIGHT -> shifts ? a.corners(b, (x, y) -> x >> y) : Interval.ANY;
      case AND ->
          natural
              ? new Interval(0, Math.min(a.most(), b.most()))
              : b.least() >= 0 ? new Interval(0, b.most()) : Interval.ANY;
      case OR ->
          natural
              ? new Interval(
                  Math.max(a.least(), b.least()), 2 * Long.highestOneBit(a.most() | b.most()) - 1)
              : Interval.ANY;
      case EQUAL, NOT_EQUAL ->
          a.most() < b.least() || b.most() < a.least()
              ? Interval.of(op == Operator.EQUAL ? 0 : 1)
              : Interval.ANY;
      case LESS, LESS_EQUAL, GREATER, GREATER_EQUAL ->
          a.corners(b, (x, y) -> Integers.apply(op, Type.Scalar.LONG, x, y));
      default -> Interval.ANY;
    };
  }

  /**
   * Returns a function that rebuilds values with the truth values folded that these bounds decide.
   */
  public UnaryOperator<Value> folding(Graph graph) {
    return graph.substitution(
        value ->
            value.type == Type.Scalar.BOOL && of(value).isPoint()
                ? graph.truth(of(value).is(1))
                : null);
  }

  /**
   * Returns a floating-point value that simple arithmetic makes of known integers, as hosts' sizes
   * often are, and else NaN.
   */
  private double real(Value value) {
    if (value.isInteger()) {
      return of(value).isPoint()
              && Math.abs((double) of(value).least()) < 0x1p53
              && (of(value).least() >= 0 || !value.type.scalar().isUnsigned())
          ? of(value).least()
          : Double.NaN;
    }
    double a =
        value.operands.isEmpty() || value.type.lanes() > 1 || value.operands.size() > 2
            ? Double.NaN
            : real(value.operand(0));
    double b = Double.isNaN(a) ? a : real(value.operand(value.operands.size() - 1));
    double exact =
        value.kind == Value.Kind.CONVERSION
            ? a
            : value.op == Operator.DIVIDE
                ? a / b
                : value.op == Operator.MULTIPLY
                    ? a * b
                    : value.kind == Value.Kind.CALL
                        ? ROUNDINGS.getOrDefault(value.text, any -> Double.NaN).applyAsDouble(a)
                        : Double.NaN;
    return value.type == Type.Scalar.FLOAT
        ? (float) exact
        : value.type == Type.Scalar.DOUBLE ? exact : Double.NaN;
  }
}
