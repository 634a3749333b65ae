package dev.sluice.internal.compiler.facts;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;

import dev.sluice.internal.compiler.analysis.Integers;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Substitution;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Works out on the host between which integers a value lies. Where its leaves are known exactly, so
 * is the value. Not thread-safe.
 */
public final class Ranges {
  private static final Map<String, DoubleUnaryOperator> ROUNDINGS =
      Map.of("ceil", Math::ceil, "floor", Math::floor);

  /** The built-in functions whose results it bounds, with their numbers of arguments. */
  private static final Map<String, Integer> FOLLOWED =
      Map.of("min", 2, "max", 2, "clamp", 3, "mul24", 2, "mad24", 3);

  private final Function<Value, @Nullable Interval> known;
  private final Map<Value, Interval> found = new HashMap<>();

  /** Knows nothing but types and constants. */
  public Ranges() {
    this(value -> null);
  }

  /** Takes what is known of some values, usually inputs. */
  public Ranges(Function<Value, @Nullable Interval> known) {
    this.known = known;
  }

  public Interval of(Value value) {
    Interval result = found.get(value);
    if (result == null) {
      result = known.apply(value);
      result = result != null ? result : value.isInteger() ? computed(value) : Interval.ANY;
      found.put(value, result);
    }
    return result;
  }

  public OptionalLong exactly(Value value) {
    return of(value).isPoint() ? OptionalLong.of(of(value).least()) : OptionalLong.empty();
  }

  /**
   * Returns the constant that a truth value is sure to be, and null for any other value. It is a
   * rule for a {@link Substitution}.
   */
  public @Nullable Value decided(Value value) {
    return value.type == BOOL && of(value).isPoint() ? Value.of(of(value).is(1)) : null;
  }

  /**
   * Returns whether a sum, a difference or a product of integers is sure to give its true result.
   */
  public boolean isExact(Op.Binary arithmetic) {
    return operation(arithmetic.operator(), of(arithmetic.left()), of(arithmetic.right()))
        .fits(arithmetic.left().type);
  }

  /**
   * Returns the first number, from 0 on, for which a condition fails, if it is sure to hold before
   * and to fail there.
   *
   * @param truth gives the condition's value for a range of numbers
   */
  static OptionalLong firstFailure(Function<Interval, Interval> truth) {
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
    if (value.isConstant()) {
      return Interval.of(value.bits());
    }
    if (value.op instanceof Op.Convert convert && !convert.operand().isInteger()) {
      double real = real(convert.operand());
      return Math.abs(real) < 0x1p31 && Interval.of((long) real).fits(value.type)
          ? Interval.of((long) real)
          : Interval.of(value.type);
    }
    if (!followsFromOperands(value)) {
      return Interval.of(value.type);
    }
    Interval first = of(value.operand(0));
    if (value.op instanceof Op.Select && first.isPoint()) {
      return of(value.operand(first.is(0) ? 2 : 1));
    }
    int last = value.operands.size() - 1;
    return ofOperands(value, first, of(value.operand(Math.min(1, last))), of(value.operand(last)));
  }

  /** Returns whether a value is integer arithmetic that {@link #ofOperands} knows. */
  public static boolean followsFromOperands(Value value) {
    return value.isInteger()
        && value.operands.stream().allMatch(Value::isInteger)
        && (value.op instanceof Op.Call call
            ? value.operands.size() == FOLLOWED.getOrDefault(call.function(), -1)
                && value.operands.stream().allMatch(operand -> operand.type.equals(value.type))
            : value.op instanceof Op.Convert
                || value.op instanceof Op.Select
                || value.op instanceof Op.Unary
                || value.op instanceof Op.Binary);
  }

  /** Returns the interval of a value from those of its operands. */
  public static Interval ofOperands(Value value, Interval a, Interval b, Interval c) {
    Type type = value.type;
    if (value.op instanceof Op.Binary binary) {
      return binary(value, binary.operator(), a, b);
    }
    if (value.op instanceof Op.Call call) {
      return switch (call.function()) {
        case "clamp" ->
            b.most() <= c.least()
                ? extreme("min", type, extreme("max", type, a, b), c)
                : Interval.of(type);
        case "mul24" -> product24(a, b, type);
        case "mad24" -> product24(a, b, type).plus(c).wrapped(type);
        default -> extreme(call.function(), type, a, b);
      };
    }
    if (value.op instanceof Op.Select) {
      return a.isPoint() ? a.is(0) ? c : b : b.hull(c);
    }
    return value.op instanceof Op.Unary
        ? new Interval(1 - a.most(), 1 - a.least())
        : a.wrapped(type);
  }

  /** The device decides what becomes of factors with more than 24 bits. */
  private static Interval product24(Interval a, Interval b, Type type) {
    Interval both = a.hull(b);
    return both.least() >= -(1 << 23) && both.most() < 1 << 23
        ? a.times(b).wrapped(type)
        : Interval.of(type);
  }

  private static Interval extreme(String function, Type type, Interval a, Interval b) {
    boolean least = function.equals("min");
    return isOrdered(type, a) && isOrdered(type, b)
        ? a.corners(
            b, (x, y) -> (Integers.apply(Operator.LESS, type.scalar(), x, y) != 0) == least ? x : y)
        : Interval.of(type);
  }

  /**
   * Returns whether a type orders the numbers of an interval as they stand there. Huge and small
   * {@code ulong} values together are not.
   */
  private static boolean isOrdered(Type type, Interval values) {
    return !type.scalar().isUnsigned() || values.least() >= 0 || values.most() < 0;
  }

  private static Interval binary(Value value, Operator op, Interval a, Interval b) {
    Type.Scalar type = value.operand(0).type.scalar();
    Interval any = Interval.of(value.type);
    if (a.isPoint() && b.isPoint()) {
      return Interval.of(Integers.apply(op, type, a.least(), b.least()));
    }
    if (op == Operator.EQUAL || op == Operator.NOT_EQUAL) {
      return a.most() < b.least() || b.most() < a.least()
          ? Interval.of(op == Operator.EQUAL ? 0 : 1)
          : any;
    }
    if (op.isComparison()) {
      return isOrdered(type, a) && isOrdered(type, b)
          ? a.corners(b, (x, y) -> Integers.apply(op, type, x, y))
          : any;
    }
    if (type.isUnsigned()
        && Math.min(a.least(), b.least()) < 0
        && (op.divides() || op == Operator.SHIFT_RIGHT)) {
      return op == Operator.REMAINDER && b.least() > 0 ? new Interval(0, b.most() - 1) : any;
    }
    Interval result = operation(op, a, b);
    if (op == Operator.REMAINDER && result.least() >= 0) {
      result =
          new Interval(
              result.least(),
              Math.max(result.least(), result.most() & -(1L << Math.min(32, value.trailingZeros))));
    }
    return value.type == BOOL && !result.fits(BOOL) ? any : result.wrapped(value.type);
  }

  /** Returns the true results, before they wrap. */
  private static Interval operation(Operator op, Interval a, Interval b) {
    boolean natural = a.least() >= 0 && b.least() >= 0;
    boolean shifts = b.isPoint() && b.least() >= 0 && b.least() < 32;
    return switch (op) {
      case ADD -> a.plus(b);
      case SUBTRACT -> a.minus(b);
      case MULTIPLY -> a.times(b);
      case DIVIDE -> b.least() > 0 ? a.corners(b, (x, y) -> x / y) : Interval.ANY;
      case REMAINDER ->
          !natural || b.least() == 0
              ? Interval.ANY
              : a.most() < b.least() ? a : new Interval(0, b.most() - 1);
      case SHIFT_LEFT -> shifts ? a.times(1L << b.least()) : Interval.ANY;
      case SHIFT_RIGHT -> shifts ? a.corners(b, (x, y) -> x >> y) : Interval.ANY;
      case AND ->
          natural
              ? new Interval(0, Math.min(a.most(), b.most()))
              : b.least() >= 0 ? new Interval(0, b.most()) : Interval.ANY;
      case OR ->
          natural
              ? new Interval(
                  Math.max(a.least(), b.least()),
                  2 * Long.highestOneBit(a.most() | b.most() | 1) - 1)
              : Interval.ANY;
      default -> Interval.ANY;
    };
  }

  /**
   * Returns a floating-point value that exact arithmetic makes of known integers, as in {@code
   * ceil((float)n / 8)}, and else NaN. Devices may round other quotients differently.
   */
  private double real(Value value) {
    if (value.isInteger()) {
      return of(value).isPoint()
              && of(value).fits(value.type)
              && Math.abs((double) of(value).least()) < 0x1p53
          ? (double) of(value).least()
          : Double.NaN;
    }
    if (value.operands.isEmpty()
        || value.operands.size() > 2
        || (value.type != Type.Scalar.FLOAT && value.type != Type.Scalar.DOUBLE)) {
      return Double.NaN;
    }
    double a = real(value.operand(0));
    double b = Double.isNaN(a) || value.operands.size() == 1 ? a : real(value.operand(1));
    double exact =
        value.op instanceof Op.Convert
            ? a
            : value.operator() == Operator.DIVIDE
                    && Math.abs(b) == Math.scalb(1.0, Math.getExponent(b))
                ? a / b
                : value.operator() == Operator.MULTIPLY
                    ? a * b
                    : value.op instanceof Op.Call call && ROUNDINGS.containsKey(call.function())
                        ? ROUNDINGS.get(call.function()).applyAsDouble(a)
                        : Double.NaN;
    return value.type == Type.Scalar.FLOAT ? (float) exact : exact;
  }
}
