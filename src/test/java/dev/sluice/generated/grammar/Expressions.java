package dev.sluice.generated.grammar;

import static dev.sluice.generated.grammar.Expr.PRIMARY;
import static dev.sluice.generated.grammar.Expr.UNARY;
import static dev.sluice.generated.grammar.Operators.binary;
import static dev.sluice.generated.grammar.Operators.cast;
import static dev.sluice.generated.grammar.Operators.fit;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Type.Num;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Writes random expressions over a scope. Scalars are built from the bottom up, and keep the type
 * that C gives them, since a cast would hide a compiler's wrong idea of that type.
 */
public final class Expressions {
  private static final String[] COMPARISONS = {"<", "<=", ">", ">=", "==", "!="};

  private final Scope scope;
  private final Dice dice;

  public Expressions(Scope scope) {
    this.scope = scope;
    dice = scope.dice;
  }

  public Expr scalar(int depth) {
    if (depth <= 0) {
      return leaf();
    }
    int below = depth - 1;
    return dice.<Expr>choice()
        .or(3, this::leaf)
        .or(9, () -> arithmetic(scalar(below), scalar(dice.between(0, below))))
        .or(2, () -> test(depth))
        .or(2, () -> unary(scalar(below)))
        .or(2, () -> cast(scalar(below), scope.library.types.scalar()))
        .or(2, () -> Operators.conditional(test(below), scalar(below), scalar(0)))
        .or(1, () -> dice.chance(25) ? comma(scalar(below)) : null)
        .or(Feature.LIMITS, 2, () -> nearLimit(integer(below)))
        .or(Feature.DIVISION, 1, () -> guardedDivision(below))
        .or(Feature.FLOATS, 2, () -> contracted(1, below))
        .or(Feature.VECTORS, 2, () -> lane(anyVector(below)))
        .or(Feature.BUILT_INS, 5, () -> lane(new BuiltIns(scope).call(builtInLanes(), below)))
        .or(Feature.SIZEOF, 1, () -> size(below))
        .or(Feature.LAYOUTS, 1, this::offset)
        .or(2, () -> scope.library.functions.call(scope, below))
        .pick();
  }

  private int builtInLanes() {
    return dice.chance(Feature.VECTORS, 30) ? scope.library.types.lanes() : 1;
  }

  private Expr leaf() {
    List<Expr> constants = scope.library.constants;
    return dice.<Expr>choice()
        .or(12, this::variable)
        .or(3, () -> Literals.integer(dice))
        .or(Feature.FLOATS, 1, () -> Literals.floating(dice))
        .or(constants.isEmpty() ? 0 : 1, () -> dice.among(constants))
        .pick();
  }

  private Expr variable() {
    Place place = scope.findScalar(false);
    return place == null ? null : place.read();
  }

  public Expr integer(int depth) {
    Expr e = scalar(depth);
    return e.type().isFloating() ? cast(e, Type.INT) : e;
  }

  /** Returns an integer that its range does not show to be constant, if a few tries find one. */
  public Expr varying(int depth) {
    Expr e = integer(depth);
    for (int tries = 0; tries < 4 && e.range().span().signum() == 0; tries++) {
      e = integer(depth);
    }
    return e;
  }

  /** Returns a condition that is often true and often false. */
  public Expr test(int depth) {
    int below = Math.max(0, depth - 1);
    return dice.<Expr>choice()
        .or(3, () -> comparison(dice.chance(70) ? varying(below) : scalar(below), scalar(0)))
        .or(3, () -> binary("&", varying(below), dice.oneOf(1, 2, 3, 8)))
        .or(1, () -> binary("==", binary("&", varying(below), dice.oneOf(3, 7, 63)), 1))
        .or(2, () -> threshold(varying(below)))
        .or(2, this::againstLimit)
        .or(depth > 1 ? 2 : 0, () -> binary(dice.oneOf("&&", "||"), test(below), test(below)))
        .or(1, () -> Operators.unary("!", binary("%", varying(below), 3)))
        .pick();
  }

  /** Compares two integers with known ranges, such as a counter and an argument. */
  private Expr againstLimit() {
    List<Place> integers =
        scope.places().stream()
            .filter(
                p ->
                    p.limit() != null
                        && p.type() instanceof Num n
                        && !n.isVector()
                        && !n.isFloating())
            .toList();
    return integers.size() < 2
        ? null
        : comparison(dice.among(integers).read(), dice.among(integers).read());
  }

  private Expr comparison(Expr a, Expr b) {
    boolean same = a.code().toString().equals(b.code().toString());
    return same ? threshold(a) : binary(dice.oneOf(COMPARISONS), a, b);
  }

  private Expr threshold(Expr e) {
    BigInteger limit =
        dice.chance(60) ? dice.within(e.range()) : Literals.interesting(dice, e.range());
    Range longs = Range.of(Scalar.LONG).hull(Range.of(Scalar.ULONG));
    return binary(dice.oneOf(COMPARISONS), e, Literals.plain(longs.nearest(limit)));
  }

  private Expr arithmetic(Expr a, Expr b) {
    String op =
        dice.chance(Feature.DIVISION, 25)
            ? dice.oneOf("/", "%")
            : dice.oneOf("+", "+", "-", "-", "*", "*", "&", "|", "^", "<<", ">>");
    if ((a.type().isFloating() || b.type().isFloating()) && !"+-*/".contains(op)) {
      op = dice.oneOf("+", "-", "*");
    }
    if (op.length() == 2 && (!a.type().isVector() && b.type().isVector() || dice.chance(60))) {
      return binary(
          op,
          a.type().isVector() || !b.type().isVector() ? a : b,
          Literals.of(dice.oneOf(1, 2, 3, 7, 31, 33)));
    }
    return binary(op, a, b);
  }

  private Expr unary(Expr e) {
    return Operators.unary(e.type().isFloating() ? "-" : dice.oneOf("-", "~", "~", "+"), e);
  }

  private Expr comma(Expr e) {
    Code code = Code.of("($, $)", leaf().text(), e.text());
    return Expr.of(code, e.type(), e.range(), PRIMARY, e).asProduct(e.product());
  }

  /** Returns a sum or a product that can just reach a limit of its signed type. */
  private Expr nearLimit(Expr e) {
    Scalar type = dice.chance(Feature.LONG_INTEGERS, 40) ? Scalar.LONG : Scalar.INT;
    Range all = Range.of(type);
    Expr small = cast(fit(e, Range.around(dice.oneOf(3, 255, 1 << 16))), Num.of(type));
    Range own = small.range().hull(Range.of(0, 1));
    return dice.<Expr>choice()
        .or(
            1,
            () ->
                binary("+", small, Literals.exactly(Num.of(type), all.high().subtract(own.high()))))
        .or(1, () -> binary("-", Literals.exactly(Num.of(type), all.low().add(own.high())), small))
        .or(
            1,
            () ->
                binary(
                    "*", small, Literals.exactly(Num.of(type), all.high().divide(own.magnitude()))))
        .pick();
  }

  /** Returns a division that only its condition keeps from dividing by zero. */
  private Expr guardedDivision(int depth) {
    Expr a = integer(depth);
    Expr b = binary("&", integer(0), dice.oneOf(1, 3, 255));
    Num type = Operators.common(a.type(), b.type());
    Code divisor = b.at(PRIMARY);
    Code code = Code.of("$ ? $ $ $ : 0", divisor, a.at(UNARY), dice.oneOf("/", "%"), divisor);
    return Expr.of(code, type, a.range().as(type.scalar()).hull(Range.of(0, 0)), Expr.CONDITIONAL);
  }

  private Expr contracted(int lanes, int depth) {
    Place factor =
        scope.find(
            p -> p.writable() && p.type() instanceof Num n && n.isFloating() && n.lanes() == lanes);
    if (factor == null) {
      return null;
    }
    Expr other = fit(exactly(factor.number(), depth), Range.around(1 << 10));
    return Operators.contracted(
        dice.oneOf("p+", "p-", "+p", "-p"), factor.exact(), other, exactly(factor.number(), depth));
  }

  private Expr size(int depth) {
    Code operand =
        dice.<Code>choice()
            .or(3, () -> scalar(depth + 1).text())
            .or(Feature.VECTORS, 1, () -> anyVector(depth).text())
            .or(2, () -> Code.of("$", scope.library.types.any()))
            .pick();
    return Expr.of(Code.of("sizeof($)", operand), Type.ULONG, Range.of(1, 1 << 20), PRIMARY);
  }

  private Expr offset() {
    Place whole = scope.find(p -> p.type() instanceof Type.Struct && p.space() != null);
    if (whole == null) {
      return null;
    }
    Type.Field field = dice.among(((Type.Struct) whole.type()).fields());
    String bytes = "(" + whole.space() + " const char *)";
    Code code =
        dice.chance(50)
            ? Code.of("(ulong)($&$ - $&$)", bytes, whole.field(field).code(), bytes, whole.code())
            : Code.of("sizeof($)", whole.code());
    return Expr.of(code, Type.ULONG, Range.of(0, 1 << 20), UNARY);
  }

  private Expr lane(Expr e) {
    return e == null || !e.type().isVector() ? e : swizzled(e, 1);
  }

  private Expr swizzled(Expr e, int count) {
    int lanes = e.type().lanes();
    List<Integer> chosen = Stream.generate(() -> dice.between(0, lanes - 1)).limit(count).toList();
    Code code = Code.of("$.$", e.at(PRIMARY), scope.swizzle(chosen, lanes));
    return Expr.of(code, new Num(e.type().scalar(), count), e.range(), PRIMARY)
        .asProduct(e.product());
  }

  private Expr anyVector(int depth) {
    Place known = scope.find(place -> place.type() instanceof Num num && num.isVector());
    Types types = scope.library.types;
    return vector(known == null ? new Num(types.element(), types.lanes()) : known.number(), depth);
  }

  /** Returns an expression of exactly this type. */
  public Expr exactly(Num type, int depth) {
    if (type.isVector()) {
      return vector(type, depth);
    }
    Place same = dice.chance(50) ? scope.find(place -> place.type().equals(type)) : null;
    return same == null ? cast(scalar(depth), type) : same.read();
  }

  /** Returns what may be assigned to a variable with this type and range. */
  public Expr assignable(Num type, Range range, int depth) {
    Expr e =
        type.isVector() && !dice.chance(Feature.IMPLICIT_SPLATS, 25)
            ? vector(type, depth)
            : scalar(depth);
    return Operators.assignable(e, type, range);
  }

  private Expr vector(Num type, int depth) {
    int below = Math.max(0, depth - 1);
    int deep = depth > 0 ? 1 : 0;
    Expr made =
        dice.<Expr>choice()
            .or(6, () -> vectorVariable(type))
            .or(1, () -> cast(dice.chance(50) ? scalar(below) : companion(type), type))
            .or(deep, () -> Operators.conditional(test(1), vector(type, 0), companion(type)))
            .or(deep, () -> Operators.conditional(mask(type, 0), companion(type), vector(type, 0)))
            .or(2, () -> assembled(type, below))
            .or(4 * deep, () -> arithmetic(vector(type, below), vector(type, 0)))
            .or(3 * deep, () -> arithmetic(vector(type, below), companion(type)))
            .or(deep, () -> arithmetic(companion(type), vector(type, below)))
            .or(deep, () -> unary(vector(type, below)))
            .or(
                deep,
                () ->
                    swizzled(
                        vector(new Num(type.scalar(), scope.library.types.lanes()), below),
                        type.lanes()))
            .or(2 * deep, () -> mask(type, below))
            .or(deep, () -> Operators.conditional(test(1), vector(type, below), vector(type, 0)))
            .or(
                deep,
                () -> Operators.conditional(mask(type, below), vector(type, 0), vector(type, 0)))
            .or(Feature.FLOATS, deep, () -> contracted(type.lanes(), below))
            .or(Feature.BUILT_INS, 4 * deep, () -> new BuiltIns(scope).call(type.lanes(), below))
            .pick();
    return cast(made, type);
  }

  private Expr vectorVariable(Num type) {
    Place place = scope.find(p -> p.type() instanceof Num num && num.isVector());
    if (place == null) {
      return null;
    }
    return place.number().lanes() == type.lanes()
        ? place.read()
        : swizzled(place.read(), type.lanes());
  }

  private Expr mask(Num type, int depth) {
    Expr other = dice.chance(50) ? vector(type, 0) : companion(type);
    Expr compared = binary(dice.oneOf(COMPARISONS), vector(type, depth), other);
    return dice.chance(20)
        ? binary(dice.oneOf("&&", "||"), compared, vector(compared.type(), 0))
        : dice.chance(15) ? Operators.unary("!", compared) : compared;
  }

  /** Returns a scalar that may stand beside a vector in an operation. */
  Expr companion(Num vector) {
    Scalar element = vector.scalar();
    if (dice.chance(Feature.BOOLS, 30)) {
      Num bool = Num.of(Scalar.BOOL);
      return dice.chance(50) ? exactly(bool, 0) : cast(test(1), bool);
    }
    Scalar own = scope.library.types.scalar().scalar();
    boolean lower =
        element.isFloating()
            ? own.compareTo(element) < 0
            : !own.isFloating() && own.bits < element.bits;
    // Arithmetic on a scalar of the vector's own type could outrank it.
    return cast(
        fit(cast(scalar(0), Num.of(lower ? own : element)), Range.of(element)),
        Num.of(lower ? own : element));
  }

  private Expr assembled(Num type, int depth) {
    List<Code> pieces = new ArrayList<>();
    Range range = Range.of(0, 0);
    for (int left = type.lanes(); left > 0; ) {
      int lanes = left > 4 ? 4 : left > 2 && dice.chance(30) ? 2 : 1;
      Expr piece =
          lanes > 1
              ? vector(new Num(type.scalar(), lanes), 0)
              : Operators.assignable(scalar(depth), Num.of(type.scalar()), Range.of(type.scalar()));
      pieces.add(piece.text());
      range = range.hull(piece.range().as(type.scalar()));
      left -= lanes;
    }
    return Expr.of(Code.of("($)($)", type, Code.joined(", ", pieces)), type, range, UNARY);
  }
}
