package dev.sluice.internal.compiler.facts;

import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Value;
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
    Map<T, Long> sum = new LinkedHashMap<>(factors);
    other.factors.forEach((term, factor) -> sum.merge(term, factor, Math::addExact));
    sum.values().removeIf(factor -> factor == 0);
    return new Linear<>(sum, Math.addExact(constant, other.constant));
  }

  public Linear<T> times(long multiplier) {
    Map<T, Long> product = new LinkedHashMap<>(multiplier == 0 ? Map.of() : factors);
    product.replaceAll((term, factor) -> Math.multiplyExact(factor, multiplier));
    return new Linear<>(product, Math.multiplyExact(constant, multiplier));
  }

  public long factor(T term) {
    return factors.getOrDefault(term, 0L);
  }
}
