package dev.sluice.generated.grammar;

import static dev.sluice.generated.grammar.Expr.PRIMARY;
import static dev.sluice.generated.grammar.Expr.UNARY;
import static java.math.BigInteger.ONE;
import static java.math.BigInteger.ZERO;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Type.Num;
import java.math.BigInteger;
import java.util.List;

/**
 * The operators of OpenCL C, with their types and ranges. An operation stays as plain as it was
 * asked for where the ranges prove it defined. Otherwise an operand is made smaller first, so that
 * {@code a + b} of two full ints becomes {@code (a >> 1) + (b >> 1)}.
 */
public final class Operators {
  private static final List<List<String>> BY_PRECEDENCE =
      List.of(
          List.of("||"),
          List.of("&&"),
          List.of("|"),
          List.of("^"),
          List.of("&"),
          List.of("==", "!="),
          List.of("<", "<=", ">", ">="),
          List.of("<<", ">>"),
          List.of("+", "-"),
          List.of("*", "/", "%"));

  private Operators() {}

  /** A scalar beside a vector must not outrank the vector's elements. */
  public static Num common(Num a, Num b) {
    if (a.isVector() || b.isVector()) {
      return a.isVector() ? a : b;
    }
    return a.promoted().scalar().compareTo(b.promoted().scalar()) > 0 ? a.promoted() : b.promoted();
  }

  /** Returns the range of an operand after its conversion. True may become -1 in a vector. */
  private static Range converted(Expr e, Num to) {
    boolean splat = to.isVector() && e.type().scalar() == Scalar.BOOL;
    return (splat ? Range.around(1) : e.range()).as(to.scalar());
  }

  public static Expr binary(String op, Expr a, Expr b) {
    Num type = common(a.type(), b.type());
    return switch (op) {
      case "<<", ">>" -> shift(op, a, b);
      case "+", "-", "*", "/" ->
          type.isFloating()
              ? floating(op, a, b, type)
              : op.equals("/") ? division(op, a, b, type) : arithmetic(op, a, b, type);
      case "%" -> division(op, a, b, type);
      case "&", "|", "^" -> bitwise(op, a, b, type);
      default ->
          type.isVector()
              ? node(op, a, b, type.integer(true), Range.of(-1, 0))
              : node(op, a, b, Type.INT, Range.of(0, 1));
    };
  }

  public static Expr binary(String op, Expr a, long b) {
    return binary(op, a, beside(a, BigInteger.valueOf(b)));
  }

  private static Expr beside(Expr e, BigInteger value) {
    return e.type().isVector()
        ? Literals.exactly(Num.of(e.type().scalar()), value)
        : Literals.plain(value);
  }

  private static Expr node(String op, Expr a, Expr b, Num type, Range range) {
    int level = 0;
    while (!BY_PRECEDENCE.get(level).contains(op)) {
      level++;
    }
    int precedence = Expr.CONDITIONAL + 1 + level;
    // Newer versions of clang refuse a chain of comparisons.
    boolean chains = !BY_PRECEDENCE.get(level).contains("<=");
    Code code =
        Code.of("$ $ $", a.at(chains ? precedence : precedence + 1), op, b.at(precedence + 1));
    return Expr.of(code, type, range, precedence, a, b);
  }

  /** Returns the range of a sum, a difference or a product before it is cut to its type. */
  static Range exact(String op, Range x, Range y) {
    return op.equals("*") ? x.times(y) : x.plus(op.equals("-") ? y.negated() : y);
  }

  private static Expr arithmetic(String op, Expr a, Expr b, Num type) {
    Range result = exact(op, converted(a, type), converted(b, type));
    if (!type.scalar().signed || Range.of(type.scalar()).contains(result)) {
      return node(op, a, b, type, result.as(type.scalar()));
    }
    int excess = result.magnitude().bitLength() - type.scalar().bits + 1;
    int by = op.equals("*") ? Math.max(1, (excess + 1) / 2) : 1;
    return a.range().magnitude().compareTo(b.range().magnitude()) >= 0
        ? binary(op, smaller(a, by, type), b)
        : binary(op, a, smaller(b, by, type));
  }

  private static Expr smaller(Expr e, int bits, Num within) {
    Expr shifted = shift(">>", e, Literals.of(Math.min(bits, e.type().scalar().bits - 1)));
    return within.isVector() ? cast(shifted, e.type()) : shifted;
  }

  private static Expr division(String op, Expr a, Expr b, Num type) {
    Range x = converted(a, type);
    Range y = converted(b, type);
    if (y.contains(0) || (y.contains(-1) && x.low().equals(Range.of(type.scalar()).low()))) {
      Expr positive = binary("+", binary("&", b, 63), 1);
      return binary(
          op, a, type.isVector() ? cast(positive, b.type().with(type.scalar())) : positive);
    }
    BigInteger most =
        op.equals("%")
            ? x.magnitude().min(y.magnitude().subtract(ONE))
            : x.magnitude().divide(y.low().abs().min(y.high().abs()));
    boolean negative = x.hasNegatives() || (op.equals("/") && y.hasNegatives());
    Range result = new Range(negative ? most.negate() : ZERO, most);
    return node(op, a, b, type, result.meet(Range.of(type.scalar())));
  }

  private static Expr bitwise(String op, Expr a, Expr b, Num type) {
    Range x = converted(a, type);
    Range y = converted(b, type);
    BigInteger size =
        ONE.shiftLeft(Math.max(x.hull(y).low().bitLength(), x.hull(y).high().bitLength()));
    Range result = new Range(x.hull(y).hasNegatives() ? size.negate() : ZERO, size.subtract(ONE));
    for (Range mask : List.of(x, y)) {
      if (op.equals("&") && !mask.hasNegatives()) {
        result = result.meet(new Range(ZERO, mask.high()));
      }
    }
    return node(op, a, b, type, result);
  }

  /** OpenCL takes the count modulo the width, so any count is defined. */
  private static Expr shift(String op, Expr a, Expr count) {
    Num type = a.type().promoted();
    Range all = Range.of(type.scalar());
    Range x = a.range();
    Range by = count.range();
    if (!Range.of(0, type.scalar().bits - 1).contains(by)) {
      by = Range.of(0, type.scalar().bits - 1);
    }
    int least = by.low().intValue();
    int most = by.high().intValue();
    if (op.equals(">>")) {
      Range first = new Range(x.low().shiftRight(least), x.high().shiftRight(least));
      Range last = new Range(x.low().shiftRight(most), x.high().shiftRight(most));
      return node(op, a, count, type, first.hull(last));
    }
    if (!type.scalar().signed) {
      return node(
          op, a, count, type, x.times(new Range(ONE, ONE.shiftLeft(most))).as(type.scalar()));
    }
    if (most > type.scalar().bits - 4) {
      return shift(op, cast(a, type.integer(false)), count);
    }
    Expr room = fit(a, new Range(ZERO, all.high().shiftRight(most)));
    return node(op, room, count, type, room.range().times(new Range(ONE, ONE.shiftLeft(most))));
  }

  /** No product is an operand of a sum here, as only {@link #contracted} may be contracted. */
  private static Expr floating(String op, Expr a, Expr b, Num type) {
    if (op.equals("/")) {
      Expr one = Literals.exactly(Num.of(Scalar.FLOAT), ONE);
      Expr divisor =
          b.type().isFloating()
              ? binary("+", call("fabs", b), one)
              : b.range().contains(0) ? beside(a, BigInteger.valueOf(3)) : b;
      return node(op, a, divisor, type, a.range().as(type.scalar())).asProduct(true);
    }
    if (op.equals("*")) {
      Expr x = fit(a, Range.around(1 << 30));
      Expr y = fit(b, Range.around(1 << 30));
      Range range = converted(x, type).times(converted(y, type)).as(type.scalar());
      return node(op, x, y, type, range).asProduct(true);
    }
    Range range = converted(a, type).plus(converted(b, type)).as(type.scalar());
    return node(op, sealed(a), sealed(b), type, range);
  }

  static Expr sealed(Expr e) {
    return e.product() ? call("fabs", e) : e;
  }

  private static Expr call(String function, Expr e) {
    Range range = e.range().as(e.type().scalar());
    return Expr.of(Code.of("$($)", function, e.text()), e.type(), range, PRIMARY);
  }

  /** Returns {@code a * b + c} or its kin. The first is no constant, and all have one type. */
  static Expr contracted(String format, Expr a, Expr b, Expr c) {
    Range range = a.range().times(b.range()).as(Scalar.FLOAT).plus(c.range().as(Scalar.FLOAT));
    Code product = Code.of("$ * $", a.at(UNARY), b.at(UNARY));
    Code addend = sealed(c).at(UNARY);
    Code code =
        format.startsWith("p")
            ? Code.of("$ $ $", product, format.substring(1), addend)
            : Code.of("$ $ $", addend, format.substring(0, 1), product);
    return Expr.of(code, a.type(), range.as(Scalar.FLOAT), UNARY - 2);
  }

  public static Expr unary(String op, Expr a) {
    Num type = a.type().promoted();
    Range all = Range.of(type.scalar());
    Range range = a.range();
    if (op.equals("!")) {
      range = type.isVector() ? Range.of(-1, 0) : Range.of(0, 1);
      type = type.isVector() ? type.integer(true) : Type.INT;
    } else if (op.equals("~")) {
      range = range.negated().plus(Range.of(-1, -1));
    } else if (op.equals("-")) {
      if (type.scalar().signed && !type.isFloating() && range.low().equals(all.low())) {
        return unary(op, smaller(a, 1, type));
      }
      range = range.negated();
    }
    return Expr.of(Code.of("$$", op, a.at(PRIMARY)), type, range.as(type.scalar()), UNARY, a)
        .asProduct(a.product());
  }

  /** A vector keeps its lanes, and a scalar may gain some. */
  public static Expr cast(Expr e, Num to) {
    if (e.type().equals(to)) {
      return e;
    }
    if (e.type().isFloating() && !to.isFloating() && to.scalar() != Scalar.BOOL) {
      Num whole = e.type().with(to.scalar().bits == 64 ? Scalar.LONG : Scalar.INT);
      Expr small = fit(e, Range.around(1 << 30));
      return cast(conversion(small, whole), to);
    }
    return conversion(e, to);
  }

  private static Expr conversion(Expr e, Num to) {
    Range range = converted(e, to);
    if (e.type().isFloating() && to.scalar() == Scalar.BOOL) {
      range = Range.of(0, 1);
    }
    return e.type().isVector()
        ? Expr.of(Code.of("convert_$($)", to, e.text()), to, range, PRIMARY).asProduct(e.product())
        : Expr.of(
                to.isVector() ? Code.of("($)($)", to, e.text()) : Code.of("($)$", to, e.at(UNARY)),
                to,
                range,
                UNARY)
            .asProduct(e.product());
  }

  public static Expr conditional(Expr test, Expr a, Expr b) {
    Num type = common(a.type(), b.type());
    Code code =
        Code.of("$ ? $ : $", test.at(Expr.CONDITIONAL + 1), a.text(), b.at(Expr.CONDITIONAL));
    return Expr.of(code, type, converted(a, type).hull(converted(b, type)), Expr.CONDITIONAL, a, b)
        .asProduct(a.product() || b.product());
  }

  /**
   * Returns an expression that depends on this one and lies in a range. For floating-point numbers
   * the range must be symmetric, and for vectors it must include 0.
   */
  public static Expr fit(Expr e, Range wanted) {
    if (wanted.contains(e.range())) {
      return e;
    }
    if (e.type().isFloating()) {
      return scaled(e, wanted);
    }
    Range own = Range.of(e.type().promoted().scalar());
    int excess = e.range().magnitude().bitLength() - wanted.high().bitLength() + 1;
    if (wanted.contains(-1)
        && wanted.contains(0)
        && excess > 0
        && excess < e.type().scalar().bits) {
      Expr shifted = excess < 4 ? shift(">>", e, Literals.of(excess)) : e;
      if (wanted.contains(shifted.range())) {
        return shifted;
      }
    }
    if (!e.type().isVector() && wanted.contains(0) && wanted.high().signum() > 0) {
      Expr rest =
          binary("%", e, Literals.plain(wanted.high().min(own.high().subtract(ONE)).add(ONE)));
      if (wanted.contains(rest.range()) && wanted.high().bitCount() != wanted.high().bitLength()) {
        return rest;
      }
    }
    BigInteger from = wanted.contains(0) ? ZERO : wanted.low();
    BigInteger room = wanted.high().subtract(from).min(own.high());
    Expr masked =
        binary("&", e, beside(e, ONE.shiftLeft(room.add(ONE).bitLength() - 1).subtract(ONE)));
    if (from.signum() == 0) {
      return masked;
    }
    Expr base = Literals.plain(from);
    Num wide = from.signum() < 0 ? Num.of(Scalar.LONG) : Type.ULONG;
    boolean plain = Range.of(Scalar.INT).contains(wanted) && masked.type().equals(Type.INT);
    return binary("+", plain ? masked : cast(masked, wide), base);
  }

  private static Expr scaled(Expr e, Range wanted) {
    int excess = e.range().magnitude().bitLength() - wanted.high().bitLength() + 1;
    if (excess <= 12) {
      Code code = Code.of("$ * 0x1p-$f", e.at(UNARY - 1), excess);
      return Expr.of(code, e.type(), wanted, UNARY - 1).asProduct(true);
    }
    Code limit = Literals.exactly(Num.of(e.type().scalar()), wanted.high()).text();
    return Expr.of(Code.of("clamp($, -$, $)", e.text(), limit, limit), e.type(), wanted, PRIMARY);
  }

  /**
   * Returns an expression that may be assigned to a variable, and leaves it in its range. The
   * conversion stays implicit where C has one.
   */
  public static Expr assignable(Expr e, Num to, Range range) {
    if (e.type().isVector() || (to.isVector() && !to.isFloating())) {
      return fit(cast(e, to), range);
    }
    if (to.scalar() == Scalar.BOOL) {
      return e;
    }
    if (e.type().isFloating() && !to.isFloating()) {
      return range.contains(e.range()) ? e : assignable(cast(e, Type.INT), to, range);
    }
    return !to.isFloating() && range.equals(Range.of(to.scalar())) ? e : fit(e, range);
  }
}
