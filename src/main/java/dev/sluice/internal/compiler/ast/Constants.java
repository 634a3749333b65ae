package dev.sluice.internal.compiler.ast;

import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Evaluates integer constant expressions, with C's conversions. */
public final class Constants {
  private Constants() {}

  /** A value with its type, so that long chains are typed once. */
  private record Value(long bits, Type.Scalar type) {
    Value to(Type.Scalar target) {
      int spare = 64 - 8 * target.bytes();
      return new Value(
          target == Type.Scalar.BOOL
              ? (bits == 0 ? 0 : 1)
              : target.isUnsigned() ? bits << spare >>> spare : bits << spare >> spare,
          target);
    }
  }

  /** Returns the value of an expression, if it is an integer constant. */
  public static OptionalLong value(Expr expr) {
    Value value = evaluate(expr);
    return value == null ? OptionalLong.empty() : OptionalLong.of(value.bits);
  }

  public static boolean is(Expr expr, long wanted) {
    return value(expr).equals(OptionalLong.of(wanted));
  }

  /** Returns whether a loop's condition is missing or always true. */
  public static boolean alwaysTrue(@Nullable Expr condition) {
    return condition == null || value(condition).orElse(0) != 0;
  }

  private static @Nullable Value evaluate(Expr expr) {
    if (expr instanceof Expr.Literal literal) {
      OptionalLong bits = Literals.integer(literal.text());
      return bits.isEmpty()
          ? null
          : new Value(bits.getAsLong(), Literals.type(literal.text()).scalar());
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
      if (query.op() == Operator.VEC_STEP) {
        return new Value(query.type().lanes() == 3 ? 4 : query.type().lanes(), Type.Scalar.SIZE_T);
      }
      return Layout.of(query.type())
          .map(
              layout ->
                  new Value(
                      query.op() == Operator.SIZE_OF ? layout.size() : layout.alignment(),
                      Type.Scalar.SIZE_T))
          .orElse(null);
    }
    if (expr instanceof Expr.Conditional choice) {
      Value condition = evaluate(choice.condition());
      Value chosen =
          condition == null
              ? null
              : evaluate(condition.bits != 0 ? choice.then() : choice.otherwise());
      if (chosen == null || condition == null) {
        return null;
      }
      Type other = Types.of(condition.bits != 0 ? choice.otherwise() : choice.then());
      return other.isIntegral() && other.lanes() == 1
          ? chosen.to(Types.common(chosen.type, other).scalar())
          : null;
    }
    if (expr instanceof Expr.Unary unary) {
      return unary(unary.op(), evaluate(unary.operand()));
    }
    return expr instanceof Expr.Binary binary ? binary(binary) : null;
  }

  private static @Nullable Value cast(Type type, Expr operand) {
    Value value = type.isIntegral() && type.lanes() == 1 ? evaluate(operand) : null;
    return value == null
        ? null
        : new Value(
                Narrow.of(type).map(narrow -> narrow.wrap(value.bits)).orElse(value.bits),
                value.type)
            .to(type.scalar());
  }

  private static @Nullable Value unary(Operator op, @Nullable Value operand) {
    if (operand == null) {
      return null;
    }
    Type.Scalar type = Types.promoted(operand.type).scalar();
    return switch (op) {
      case PLUS -> operand.to(type);
      case NEGATE -> new Value(-operand.bits, type).to(type);
      case COMPLEMENT -> new Value(~operand.bits, type).to(type);
      case NOT -> truth(operand.bits == 0);
      default -> null;
    };
  }

  private static @Nullable Value binary(Expr.Binary binary) {
    Operator op = binary.op();
    Value left = evaluate(binary.left());
    if (left == null) {
      return null;
    }
    if (op == (left.bits == 0 ? Operator.BOTH : Operator.EITHER)) {
      return truth(left.bits != 0);
    }
    Value right = evaluate(binary.right());
    if (right == null) {
      return null;
    }
    boolean shift = op.isShift();
    Type.Scalar type =
        (shift ? Types.promoted(left.type) : Types.common(left.type, right.type)).scalar();
    long a = left.to(type).bits;
    long b = shift ? right.bits & (8L * type.bytes() - 1) : right.to(type).bits;
    if (b == 0 && op.divides()) {
      return null;
    }
    boolean unsigned = type.isUnsigned();
    int order = unsigned ? Long.compareUnsigned(a, b) : Long.compare(a, b);
    return switch (op) {
      case BOTH, EITHER -> truth(right.bits != 0);
      case EQUAL -> truth(order == 0);
      case NOT_EQUAL -> truth(order != 0);
      case LESS -> truth(order < 0);
      case LESS_EQUAL -> truth(order <= 0);
      case GREATER -> truth(order > 0);
      case GREATER_EQUAL -> truth(order >= 0);
      case COMMA -> right;
      default -> new Value(arithmetic(op, a, b, unsigned), type).to(type);
    };
  }

  private static long arithmetic(Operator op, long a, long b, boolean unsigned) {
    return switch (op) {
      case ADD -> a + b;
      case SUBTRACT -> a - b;
      case MULTIPLY -> a * b;
      case DIVIDE -> unsigned ? Long.divideUnsigned(a, b) : a / b;
      case REMAINDER -> unsigned ? Long.remainderUnsigned(a, b) : a % b;
      case AND -> a & b;
      case OR -> a | b;
      case XOR -> a ^ b;
      case SHIFT_LEFT -> a << b;
      default -> unsigned ? a >>> b : a >> b;
    };
  }

  private static Value truth(boolean holds) {
    return new Value(holds ? 1 : 0, Type.Scalar.INT);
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
