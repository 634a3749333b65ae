package dev.sluice.internal.compiler.facts;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A sum of terms with constant factors, and a constant. Arithmetic on it throws {@link
 * ArithmeticException} on overflow.
 */
public record Linear<T>(Map<T, Long> factors, long constant) {
  public static <T> Linear<T> of(long constant) {
    return new Linear<>(Map.of(), constant);
  }

  public static <T> Linear<T> term(T term) {
    return new Linear<>(Map.of(term, 1L), 0);
  }

  /** Takes an integer apart, as far as it is sums and multiples. The two are equal modulo 2^32. */
  public static Linear<Value> modular(Value value) {
    if (value.isConstant()) {
      return of(value.bits());
    }
    if (value.op instanceof Op.Convert
        && value.operand(0).isInteger()
        && value.type.scalar().bytes() >= 4) {
      return modular(value.operand(0));
    }
    if (value.operator() == Operator.ADD || value.operator() == Operator.SUBTRACT) {
      Value right = value.operand(1);
      Linear<Value> second =
          right.isConstant() && right.type == Type.Scalar.UINT
              ? of((right.bits() << 32) >> 32)
              : modular(right);
      return modular(value.operand(0))
          .plus(second.times(value.operator() == Operator.ADD ? 1 : -1));
    }
    return value.isWithConstant(Operator.MULTIPLY)
        ? modular(value.operand(0)).times(value.operand(1).bits())
        : value.isWithConstant(Operator.SHIFT_LEFT)
            ? modular(value.operand(0)).times(1L << value.operand(1).bits())
            : term(value);
  }

  public Linear<T> plus(Linear<T> other) {
    return plus(other, 1);
  }

  /** Adds a multiple of another. */
  public Linear<T> plus(Linear<T> other, long multiplier) {
    long total = Math.addExact(constant, Math.multiplyExact(other.constant, multiplier));
    if (other.factors.isEmpty() || multiplier == 0) {
      return new Linear<>(factors, total);
    }
    if (factors.isEmpty() && multiplier == 1) {
      return new Linear<>(other.factors, total);
    }
    Map<T, Long> sum = new LinkedHashMap<>(factors);
    for (Map.Entry<T, Long> part : other.factors.entrySet()) {
      long added = Math.multiplyExact(part.getValue(), multiplier);
      if (sum.merge(part.getKey(), added, Math::addExact) == 0) {
        sum.remove(part.getKey());
      }
    }
    return new Linear<>(sum, total);
  }

  public Linear<T> times(long multiplier) {
    return Linear.<T>of(0).plus(this, multiplier);
  }

  public long factor(T term) {
    return factors.getOrDefault(term, 0L);
  }
}
