package dev.sluice.internal.compiler.ast;

import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import java.math.BigInteger;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Evaluates integer constant expressions, with C's conversions. */
public final class Constants {
  /** An integer type. A bool has one bit, and a {@link Narrow} one is not promoted. */
  private record Width(int bits, boolean unsigned, boolean narrow) {
    static final Width INT = new Width(32, false);

    Width(int bits, boolean unsigned) {
      this(bits, unsigned, false);
    }

    Width promoted() {
      return bits < 32 && !narrow ? INT : this;
    }

    Width common(Width other) {
      Width a = promoted();
      Width b = other.promoted();
      return a.bits > b.bits || (a.bits == b.bits && a.unsigned) ? a : b;
    }

    /** Returns the bits of a shift's count that matter. */
    int shiftMask() {
      return bits <= 32 ? 31 : bits <= 64 ? 63 : 127;
    }

    Value of(BigInteger number) {
      if (bits == 1 && !narrow) {
        return new Value(BigInteger.valueOf(Math.abs(number.signum())), this);
      }
      BigInteger span = BigInteger.ONE.shiftLeft(bits);
      BigInteger low = number.mod(span);
      return new Value(!unsigned && low.testBit(bits - 1) ? low.subtract(span) : low, this);
    }
  }

  /** A value with its type, so that long chains are typed once. */
  private record Value(BigInteger number, Width type) {
    boolean holds() {
      return number.signum() != 0;
    }
  }

  private final int longLongBits;
  private boolean metLongLong;

  private Constants(int longLongBits) {
    this.longLongBits = longLongBits;
  }

  /**
   * Returns the bits of an expression, if it is an integer constant. One with a {@code long long}
   * in it has a value only if that is the same for 64 and for 128 bits.
   */
  public static OptionalLong value(Expr expr) {
    Constants narrow = new Constants(64);
    Value value = narrow.evaluate(expr);
    Value wide = value != null && narrow.metLongLong ? new Constants(128).evaluate(expr) : value;
    return value == null || wide == null || !wide.number.equals(value.number)
        ? OptionalLong.empty()
        : OptionalLong.of(value.number.longValue());
  }

  public static boolean is(Expr expr, long wanted) {
    return value(expr).equals(OptionalLong.of(wanted));
  }

  /** Returns whether a loop's condition is missing or always true. */
  public static boolean alwaysTrue(@Nullable Expr condition) {
    return condition == null || value(condition).orElse(0) != 0;
  }

  /** Returns a constant expression of an integer type, with that type's value for some bits. */
  public static Expr typed(Type.Scalar type, long bits) {
    Expr number = Expr.number(bits);
    return Types.of(number) == type ? number : new Expr.Cast(type, number, number.at());
  }

  private @Nullable Width width(Type type) {
    if (type.isLongLong()) {
      metLongLong = true;
      return new Width(longLongBits, type.bare().equals(Type.UNSIGNED_LONG_LONG));
    }
    Narrow narrow = Narrow.of(type).orElse(null);
    if (narrow != null) {
      return new Width(narrow.bits(), narrow.unsigned(), true);
    }
    Type.Scalar scalar = type.scalar();
    return !type.isIntegral() || type.lanes() > 1
        ? null
        : new Width(scalar == Type.Scalar.BOOL ? 1 : 8 * scalar.bytes(), scalar.isUnsigned());
  }

  private @Nullable Value of(Type type, OptionalLong bits) {
    Width width = bits.isPresent() ? width(type) : null;
    if (width == null) {
      return null;
    }
    BigInteger number = BigInteger.valueOf(bits.getAsLong());
    return width.of(width.bits > 64 ? new Width(64, true).of(number).number : number);
  }

  private @Nullable Value evaluate(Expr expr) {
    if (expr instanceof Expr.Literal literal) {
      return of(Literals.type(literal.text()), Literals.integer(literal.text()));
    }
    if (expr instanceof Expr.Name name) {
      return name.text().equals("true") || name.text().equals("false")
          ? truth(name.text().equals("true"))
          : null;
    }
    if (expr instanceof Expr.Ref ref) {
      return ref.variable()
          .constant()
          .map(value -> cast(ref.variable().type(), value))
          .orElse(null);
    }
    if (expr instanceof Expr.Cast cast) {
      return cast(cast.type(), cast.operand());
    }
    if (expr instanceof Expr.TypeQuery query) {
      return Layout.of(query.type())
          .map(
              layout ->
                  query.op() == Operator.VEC_STEP
                      ? (query.type().lanes() == 3 ? 4 : query.type().lanes())
                      : query.op() == Operator.SIZE_OF ? layout.size() : layout.alignment())
          .map(answer -> of(Type.Scalar.SIZE_T, OptionalLong.of(answer)))
          .orElse(null);
    }
    if (expr instanceof Expr.Conditional choice) {
      Value condition = evaluate(choice.condition());
      Value chosen =
          condition == null
              ? null
              : evaluate(condition.holds() ? choice.then() : choice.otherwise());
      if (chosen == null || condition == null) {
        return null;
      }
      Expr skipped = condition.holds() ? choice.otherwise() : choice.then();
      Width other = width(Types.asWritten(skipped));
      return other == null ? null : chosen.type.common(other).of(chosen.number);
    }
    if (expr instanceof Expr.Unary unary) {
      return unary(unary.op(), evaluate(unary.operand()));
    }
    return expr instanceof Expr.Binary binary ? binary(binary) : null;
  }

  private @Nullable Value cast(Type type, Expr operand) {
    Width width = width(type);
    if (width != null
        && operand instanceof Expr.Literal literal
        && Types.of(literal).scalar().isFloating()) {
      return truncated(literal, width);
    }
    Value value = width == null ? null : evaluate(operand);
    if (width == null || value == null) {
      return null;
    }
    return width.of(value.number);
  }

  /** C counts a cast such as {@code (int)2.5f} as an integer constant, if its value fits. */
  private static @Nullable Value truncated(Expr.Literal real, Width type) {
    if (Types.of(real) == Type.Scalar.HALF || type.bits == 1) {
      return null;
    }
    double value =
        Types.of(real) == Type.Scalar.FLOAT
            ? Float.parseFloat(real.text())
            : Double.parseDouble(real.text());
    BigInteger whole = BigInteger.valueOf((long) value);
    return value < 0x1p63 && type.of(whole).number.equals(whole) ? type.of(whole) : null;
  }

  private static @Nullable Value unary(Operator op, @Nullable Value operand) {
    if (operand == null) {
      return null;
    }
    Width type = operand.type.promoted();
    return switch (op) {
      case PLUS -> type.of(operand.number);
      case NEGATE -> type.of(operand.number.negate());
      case COMPLEMENT -> type.of(operand.number.not());
      case NOT -> truth(!operand.holds());
      default -> null;
    };
  }

  private @Nullable Value binary(Expr.Binary binary) {
    Operator op = binary.op();
    Value left = evaluate(binary.left());
    if (left == null) {
      return null;
    }
    if (op == (left.holds() ? Operator.EITHER : Operator.BOTH)) {
      // With a vector on its right, the operator is not lazy.
      return Types.of(binary) == Type.Scalar.INT ? truth(left.holds()) : null;
    }
    Value right = evaluate(binary.right());
    if (right == null) {
      return null;
    }
    Width type = op.isShift() ? left.type.promoted() : left.type.common(right.type);
    BigInteger a = type.of(left.number).number;
    BigInteger b = type.of(right.number).number;
    if (op.divides() && b.signum() == 0) {
      return null;
    }
    int order = a.compareTo(b);
    return switch (op) {
      case BOTH, EITHER -> truth(right.holds());
      case EQUAL -> truth(order == 0);
      case NOT_EQUAL -> truth(order != 0);
      case LESS -> truth(order < 0);
      case LESS_EQUAL -> truth(order <= 0);
      case GREATER -> truth(order > 0);
      case GREATER_EQUAL -> truth(order >= 0);
      case COMMA -> right;
      default -> type.of(arithmetic(op, a, b, right.number.intValue() & type.shiftMask()));
    };
  }

  private static BigInteger arithmetic(Operator op, BigInteger a, BigInteger b, int places) {
    return switch (op) {
      case ADD -> a.add(b);
      case SUBTRACT -> a.subtract(b);
      case MULTIPLY -> a.multiply(b);
      case DIVIDE -> a.divide(b);
      case REMAINDER -> a.remainder(b);
      case AND -> a.and(b);
      case OR -> a.or(b);
      case XOR -> a.xor(b);
      case SHIFT_LEFT -> a.shiftLeft(places);
      default -> a.shiftRight(places);
    };
  }

  private static Value truth(boolean holds) {
    return new Value(holds ? BigInteger.ONE : BigInteger.ZERO, Width.INT);
  }

  /** Returns whether an expression is a null pointer that suits every address space. */
  public static boolean isNull(Expr expr) {
    return expr instanceof Expr.Name name
        ? name.text().equals("NULL")
        : (expr instanceof Expr.Cast cast && cast.type().isPointer())
            ? cast.type().pointee().isVoid()
                && cast.type().pointee().space() == Space.NONE
                && isNull(cast.operand())
            : is(expr, 0);
  }
}
