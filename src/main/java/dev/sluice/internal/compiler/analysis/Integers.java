package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.language.Operator;

/** Integer arithmetic as a device does it, on values that are held sign- or zero-extended. */
public final class Integers {
  private Integers() {}

  public static long wrap(Type.Scalar type, long bits) {
    int spare = 64 - 8 * type.bytes();
    return type == Type.Scalar.BOOL
        ? (bits == 0 ? 0 : 1)
        : type.isUnsigned() ? bits << spare >>> spare : bits << spare >> spare;
  }

  public static long least(Type.Scalar type) {
    return type.isUnsigned() ? 0 : -1L << (8 * type.bytes() - 1);
  }

  /** For {@code ulong}, this is the most that a Java {@code long} holds. */
  public static long most(Type.Scalar type) {
    return type == Type.Scalar.BOOL
        ? 1
        : type.bytes() == 8
            ? Long.MAX_VALUE
            : (1L << (8 * type.bytes() - (type.isUnsigned() ? 0 : 1))) - 1;
  }

  /**
   * Applies a binary operator to operands of a type. Division by zero divides by one, as in
   * generated code.
   */
  public static long apply(Operator op, Type.Scalar type, long a, long b) {
    boolean unsigned = type.isUnsigned();
    int order = unsigned ? Long.compareUnsigned(a, b) : Long.compare(a, b);
    long divisor = b == 0 ? 1 : b;
    long shift = b & (8L * type.bytes() - 1);
    return switch (op) {
      case EQUAL -> order == 0 ? 1 : 0;
      case NOT_EQUAL -> order != 0 ? 1 : 0;
      case LESS -> order < 0 ? 1 : 0;
      case LESS_EQUAL -> order <= 0 ? 1 : 0;
      case GREATER -> order > 0 ? 1 : 0;
      case GREATER_EQUAL -> order >= 0 ? 1 : 0;
      case ADD -> wrap(type, a + b);
      case SUBTRACT -> wrap(type, a - b);
      case MULTIPLY -> wrap(type, a * b);
      case DIVIDE -> wrap(type, unsigned ? Long.divideUnsigned(a, divisor) : a / divisor);
      case REMAINDER -> unsigned ? Long.remainderUnsigned(a, divisor) : a % divisor;
      case AND -> a & b;
      case OR -> a | b;
      case XOR -> a ^ b;
      case SHIFT_LEFT -> wrap(type, a << shift);
      case SHIFT_RIGHT -> unsigned ? a >>> shift : a >> shift;
      default -> throw new IllegalArgumentException(op + " takes no two integers");
    };
  }
}
