package dev.sluice.generated.grammar;

import static java.math.BigInteger.ONE;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Type.Num;
import java.math.BigInteger;
import java.util.List;

/** Constants, in the many ways in which C spells them. */
public final class Literals {
  private static final List<Scalar> RANKS =
      List.of(Scalar.INT, Scalar.UINT, Scalar.LONG, Scalar.ULONG);

  private Literals() {}

  public static Expr of(long value) {
    return plain(BigInteger.valueOf(value));
  }

  /** Returns a constant of the first type from int on that holds it. */
  public static Expr plain(BigInteger value) {
    Range range = Range.exactly(value);
    return exactly(
        Num.of(RANKS.stream().filter(type -> Range.of(type).contains(range)).findFirst().get()),
        value);
  }

  /** Returns a whole number with exactly this type. */
  public static Expr exactly(Num type, BigInteger value) {
    Scalar scalar = type.scalar();
    String suffix =
        switch (scalar) {
          case UINT -> "u";
          case LONG -> "L";
          case ULONG -> "UL";
          case FLOAT, DOUBLE -> ".0f";
          default -> "";
        };
    String text =
        scalar.bits >= 32 && value.equals(ONE.shiftLeft(scalar.bits - 1).negate())
            ? "(" + value.add(ONE) + suffix + " - 1)"
            : value + suffix;
    boolean cast = type.isVector() || scalar.bits < 32 || scalar == Scalar.DOUBLE;
    return new Expr(
        cast ? Code.of("($)$", type, text) : Code.of(text),
        type,
        Range.exactly(value),
        cast || value.signum() < 0 ? Expr.UNARY : Expr.PRIMARY,
        false);
  }

  /** Returns a value of a range: a small one, one near a power of two, or one at an end. */
  public static BigInteger interesting(Dice dice, Range range) {
    BigInteger near = BigInteger.valueOf(dice.between(-2, 2));
    BigInteger wanted =
        dice.<BigInteger>choice()
            .or(6, () -> BigInteger.valueOf(dice.between(-3, 12)))
            .or(2, () -> BigInteger.valueOf(dice.between(-300, 300)))
            .or(1, () -> dice.within(range))
            .or(Feature.LIMITS, 3, () -> dice.oneOf(range.low(), range.high()).add(near))
            .or(
                Feature.LIMITS,
                3,
                () -> ONE.shiftLeft(dice.oneOf(7, 8, 15, 16, 23, 24, 31, 31, 32, 32, 63)).add(near))
            .pick();
    return range.contains(Range.exactly(wanted)) || range.span().bitLength() > 6
        ? range.nearest(wanted)
        : dice.within(range);
  }

  /** Returns a value near an end of a type, or near the middle of an unsigned one. */
  public static BigInteger nearLimit(Dice dice, Scalar type) {
    Range all = Range.of(type);
    BigInteger limit = dice.oneOf(all.high(), type.signed ? all.low() : all.high().shiftRight(1));
    return all.nearest(limit.add(BigInteger.valueOf(dice.between(-3, 3))));
  }

  static Expr integer(Dice dice) {
    if (dice.chance(6)) {
      return dice.oneOf(
          named("'a'", 97),
          named("'\\n'", 10),
          named("'\\377'", -1),
          named("'\\x80'", -128),
          named("CHAR_MIN", -128),
          named("UCHAR_MAX", 255),
          named("SHRT_MAX", Short.MAX_VALUE),
          named("INT_MAX", Integer.MAX_VALUE),
          named("INT_MIN", Integer.MIN_VALUE),
          named("UINT_MAX", 0xffffffffL),
          named("LONG_MAX", Long.MAX_VALUE),
          named("true", 1));
    }
    boolean wide = dice.chance(Feature.LONG_INTEGERS, 30);
    BigInteger value = interesting(dice, Range.of(wide ? Scalar.ULONG : Scalar.UINT));
    int radix = value.bitLength() == 64 ? 16 : dice.oneOf(10, 10, 10, 16, 16, 8);
    String suffix =
        dice.chance(70) ? "" : wide ? dice.oneOf("l", "L", "ul", "LU", "Ul") : dice.oneOf("u", "U");
    boolean unsigned = suffix.matches("(?i).*u.*");
    Scalar type =
        RANKS.stream()
            .filter(each -> each.bits == 64 || !suffix.matches("(?i).*l.*"))
            .filter(each -> each.signed ? !unsigned : unsigned || radix != 10)
            .filter(each -> Range.of(each).contains(Range.exactly(value)))
            .findFirst()
            .get();
    String prefix = radix == 16 ? "0x" : radix == 8 ? "0" : "";
    return Expr.atom(prefix + value.toString(radix) + suffix, Num.of(type), Range.exactly(value));
  }

  private static Expr named(String name, long value) {
    Expr same = of(value);
    return Expr.atom(name, same.type(), same.range());
  }

  static Expr floating(Dice dice) {
    String digits = dice.oneOf("0.5", "0.1", ".3", "1.", "2.5e1", "1e-3", "0x1.8p1", "3.7", "0.0");
    Range range = Range.around((long) Math.ceil(Double.parseDouble(digits)));
    // Clang does not round a bare constant that it takes for a float, if it goes into a double.
    Expr bare =
        dice.singlePrecisionConstants
            ? Expr.atom("(+" + digits + ")", Num.of(Scalar.FLOAT), range)
            : Expr.atom(digits, Num.of(Scalar.DOUBLE), range);
    return dice.chance(Feature.DOUBLES, 30)
        ? bare
        : dice.chance(5)
            ? Expr.atom("M_PI_F", Num.of(Scalar.FLOAT), Range.around(4))
            : Expr.atom(digits + dice.oneOf("f", "f", "F"), Num.of(Scalar.FLOAT), range);
  }
}
