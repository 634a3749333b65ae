package dev.sluice.internal.compiler.facts.nest;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;

import dev.sluice.internal.compiler.analysis.Integers;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.language.Operator;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The IR's integer operations on {@link Index}es. A {@code ulong} counts as a {@code long}. */
final class Arithmetic {
  private Arithmetic() {}

  /** Returns a number as a type holds it. */
  static Index wrapped(Index number, Type type) {
    Type.Scalar scalar = type.scalar();
    long least = Integers.least(scalar);
    return scalar.bytes() == 8 || number.range().fits(scalar)
        ? number
        : number.plus(-least).remainder(1L << (8 * scalar.bytes())).plus(least);
  }

  /** Returns the result before it wraps, or null if that is no index. */
  static @Nullable Index apply(Operator op, Type.Scalar type, Index a, Index b) {
    if (a.isConstant() && b.isConstant()) {
      return Index.of(Integers.apply(op, type, a.constant(), b.constant()));
    }
    if (type == BOOL && !op.isComparison()) {
      return op == Operator.AND ? a.and(b) : a.or(b);
    }
    boolean isHuge = type.isUnsigned() && Math.min(a.least(), b.least()) < 0;
    long shift = 1L << (b.constant() & (8L * type.bytes() - 1));
    return switch (op) {
      case ADD -> a.plus(b);
      case SUBTRACT -> a.minus(b);
      case MULTIPLY -> product(a, b);
      case EQUAL -> a.equalTo(b);
      case NOT_EQUAL -> a.equalTo(b).not();
      case LESS -> less(a, b, isHuge);
      case GREATER -> less(b, a, isHuge);
      case LESS_EQUAL -> less(b, a, isHuge).not();
      case GREATER_EQUAL -> less(a, b, isHuge).not();
      case DIVIDE, REMAINDER ->
          isHuge || !b.isConstant() || b.constant() <= 0 ? null : truncated(op, a, b.constant());
      case SHIFT_LEFT -> b.isConstant() && shift > 0 ? a.times(shift) : null;
      case SHIFT_RIGHT -> b.isConstant() && shift > 0 && !isHuge ? a.quotient(shift) : null;
      default -> {
        Index common = commonBits(a, b);
        yield common == null || op == Operator.AND
            ? common
            : a.plus(b).minus(common.times(op == Operator.OR ? 1 : 2));
      }
    };
  }

  private static Index less(Index a, Index b, boolean isHuge) {
    return isHuge
        ? a.lessThan(0).equalTo(b.lessThan(0)).select(a.lessThan(b), b.lessThan(0))
        : a.lessThan(b);
  }

  private static boolean isBit(Index number) {
    return number.least() >= 0 && number.most() <= 1;
  }

  private static @Nullable Index product(Index a, Index b) {
    return b.isConstant()
        ? a.times(b.constant())
        : a.isConstant()
            ? b.times(a.constant())
            : isBit(a) ? a.select(b, Index.ZERO) : isBit(b) ? b.select(a, Index.ZERO) : null;
  }

  private static Index truncated(Operator op, Index number, long divisor) {
    UnaryOperator<Index> floored =
        own -> op == Operator.DIVIDE ? own.quotient(divisor) : own.remainder(divisor);
    return number.least() >= 0
        ? floored.apply(number)
        : number.ifNatural(floored.apply(number), floored.apply(number.times(-1)).times(-1));
  }

  private static @Nullable Index commonBits(Index a, Index b) {
    return b.isConstant()
        ? masked(a, b.constant())
        : a.isConstant()
            ? masked(b, a.constant())
            : liesBelow(a, b) || liesBelow(b, a)
                ? Index.ZERO
                : isBit(a) && isBit(b) ? a.and(b) : null;
  }

  private static boolean liesBelow(Index low, Index high) {
    long bits = high.factors().values().stream().reduce(high.constant(), (a, b) -> a | b);
    return low.least() >= 0 && low.most() < Long.lowestOneBit(bits);
  }

  private static Index masked(Index number, long mask) {
    if (mask < 0) {
      return number.minus(masked(number, ~mask));
    }
    Index result = Index.ZERO;
    for (long rest = mask; rest != 0; ) {
      long low = Long.lowestOneBit(rest);
      long above = Math.addExact(rest, low);
      result =
          result.plus(number.quotient(low).remainder(Long.lowestOneBit(above) / low).times(low));
      rest &= above;
    }
    return result;
  }
}
