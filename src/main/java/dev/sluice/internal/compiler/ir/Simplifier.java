package dev.sluice.internal.compiler.ir;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;

import dev.sluice.internal.compiler.analysis.Integers;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.language.Operator;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes {@link Value}s in a simple form. It folds integer constants, and moves an added constant
 * outermost, so that {@code (i + 1) * 4} is {@code i * 4 + 4}. Since integers wrap, each rule holds
 * for all values. It never changes floating-point arithmetic.
 */
final class Simplifier {
  private static final Set<Operator> COMMUTING =
      EnumSet.of(
          Operator.ADD,
          Operator.MULTIPLY,
          Operator.AND,
          Operator.OR,
          Operator.XOR,
          Operator.EQUAL,
          Operator.NOT_EQUAL);

  private Simplifier() {}

  /** Returns the type of a test of values of a type. */
  static Type tested(Type operand) {
    return operand.lanes() == 1
        ? BOOL
        : Type.of(Type.Scalar.integer(operand.scalar().bytes(), false), operand.lanes());
  }

  static Value unary(Operator op, Value a) {
    if (a.type == BOOL) {
      return not(a);
    }
    if (a.isInteger() && op != Operator.NOT) {
      return op == Operator.NEGATE ? Value.of(a.type, 0).minus(a) : a.apply(Operator.XOR, -1);
    }
    return op == Operator.NOT && a.type.lanes() == 1
        ? not(a.as(BOOL))
        : Value.make(op == Operator.NOT ? tested(a.type) : a.type, new Op.Unary(op, a));
  }

  private static Value not(Value condition) {
    if (condition.isConstant()) {
      return Value.of(condition.is(0));
    }
    if (condition.op instanceof Op.Unary negation) {
      return negation.operand();
    }
    return condition.op instanceof Op.Binary test && condition.comparesIntegers()
        ? binary(test.operator().opposite(), test.left(), test.right())
        : Value.make(BOOL, new Op.Unary(Operator.NOT, condition));
  }

  static Value binary(Operator op, Value a, Value b) {
    if (!a.type.equals(b.type)) {
      throw new IllegalArgumentException(op + " got a " + a.type + " and a " + b.type);
    }
    Type type = op.isComparison() || op.isLazy() ? tested(a.type) : a.type;
    if (a.isConstant() && b.isConstant()) {
      return Value.of(type, Integers.apply(op, a.type.scalar(), a.bits(), b.bits()));
    }
    if (COMMUTING.contains(op) && a.isConstant()) {
      return binary(op, b, a);
    }
    Value simpler =
        !a.isInteger() ? null : b.isConstant() ? withConstant(op, a, b) : withVariable(op, a, b);
    return simpler != null ? simpler : Value.make(type, new Op.Binary(op, a, b));
  }

  private static @Nullable Value withConstant(Operator op, Value a, Value b) {
    boolean isOnes = b.bits() == Integers.wrap(a.type.scalar(), -1);
    boolean adds = a.isWithConstant(Operator.ADD);
    long shift = b.bits() & (8L * a.type.scalar().bytes() - 1);
    return switch (op) {
      case ADD -> b.is(0) ? a : adds ? a.base().plus(a.addend() + b.bits()) : null;
      case SUBTRACT -> a.plus(-b.bits());
      case MULTIPLY ->
          b.is(0)
              ? b
              : b.is(1)
                  ? a
                  : adds
                      ? a.base().times(b).plus(a.addend() * b.bits())
                      : a.isWithConstant(op)
                          ? a.operand(0).times(a.operand(1).bits() * b.bits())
                          : null;
      case DIVIDE -> b.is(1) ? a : null;
      case REMAINDER ->
          b.is(1)
              ? Value.of(a.type, 0)
              : a.type.scalar().isUnsigned()
                      && Long.bitCount(b.bits()) == 1
                      && a.base().trailingZeros >= b.trailingZeros
                  ? Value.of(a.type, a.addend() & (b.bits() - 1))
                  : null;
      case AND -> b.is(0) ? b : isOnes ? a : null;
      case OR -> b.is(0) ? a : isOnes ? b : null;
      case XOR -> b.is(0) ? a : null;
      case SHIFT_LEFT, SHIFT_RIGHT ->
          shift == 0 ? a : shift != b.bits() ? a.apply(op, shift) : null;
      case EQUAL, NOT_EQUAL ->
          a.op instanceof Op.Convert widened
                  && widened.operand().type == BOOL
                  && (b.is(0) || b.is(1))
              ? (b.is(1) == (op == Operator.EQUAL) ? widened.operand() : not(widened.operand()))
              : null;
      default -> null;
    };
  }

  private static @Nullable Value withVariable(Operator op, Value a, Value b) {
    boolean logical = op == Operator.AND || op == Operator.OR;
    if (a.equals(b)) {
      return logical
          ? a
          : op == Operator.SUBTRACT || op == Operator.XOR
              ? Value.of(a.type, 0)
              : op.isComparison() ? Value.of(Integers.apply(op, INT, 0, 0) != 0) : null;
    }
    if (logical && a.type == BOOL && not(a).equals(b)) {
      return Value.of(op == Operator.OR);
    }
    if ((op == Operator.ADD || op == Operator.SUBTRACT)
        && !a.isConstant()
        && (a.addend() != 0 || b.addend() != 0)) {
      return binary(op, a.base(), b.base())
          .plus(op == Operator.ADD ? a.addend() + b.addend() : a.addend() - b.addend());
    }
    return null;
  }

  static Value convert(Type type, Value a) {
    if (a.type.equals(type)) {
      return a;
    }
    if (a.type.lanes() > 1) {
      throw new IllegalArgumentException("a " + a.type + " is no " + type);
    }
    if (type.lanes() > 1) {
      return vector(Collections.nCopies(type.lanes(), convert(type.scalar(), a)));
    }
    if (type == BOOL) {
      return a.apply(Operator.NOT_EQUAL, 0);
    }
    if (a.isConstant() && (type.isIntegral() || a.is(0))) {
      return Value.of(type, a.bits());
    }
    if (a.op instanceof Op.Convert inner
        && a.isInteger()
        && inner.operand().isInteger()
        && type.isIntegral()) {
      Type.Scalar first = inner.operand().type.scalar();
      Type.Scalar middle = a.type.scalar();
      boolean lossless =
          first == BOOL
              || (first.bytes() < middle.bytes() && (first.isUnsigned() || !middle.isUnsigned()));
      if (lossless || type.scalar().bytes() <= middle.bytes()) {
        return convert(type, inner.operand());
      }
    }
    return Value.make(type, new Op.Convert(a));
  }

  /** A narrower sum may wrap, unless the constant only fills bits that are zero. */
  static Value index(Value a) {
    boolean isWide = a.type.scalar().bytes() == 8;
    if (a.op instanceof Op.Convert widened && isWide && widened.operand().isInteger()) {
      return index(widened.operand());
    }
    if (a.isWithConstant(Operator.ADD) || a.isWithConstant(Operator.OR)) {
      long added = a.operand(1).bits();
      boolean carries =
          added < 0 || 64 - Long.numberOfLeadingZeros(added) > a.operand(0).trailingZeros;
      if (!carries || (a.operator() == Operator.ADD && isWide)) {
        return index(a.operand(0)).plus(added);
      }
    }
    return convert(LONG, a);
  }

  static Value select(Value condition, Value then, Value otherwise) {
    if (condition.type != BOOL || !then.type.equals(otherwise.type)) {
      throw new IllegalArgumentException(
          "a "
              + condition.type
              + " cannot choose between a "
              + then.type
              + " and a "
              + otherwise.type);
    }
    if (condition.isConstant() || then.equals(otherwise)) {
      return condition.is(0) ? otherwise : then;
    }
    if (condition.op instanceof Op.Unary negation) {
      return select(negation.operand(), otherwise, then);
    }
    if (then.op instanceof Op.Select inner && inner.condition().equals(condition)) {
      return select(condition, inner.then(), otherwise);
    }
    if (otherwise.op instanceof Op.Select inner && inner.condition().equals(condition)) {
      return select(condition, then, inner.otherwise());
    }
    if (then.type == BOOL && (then.isConstant() || otherwise.isConstant())) {
      return condition.and(then).or(not(condition).and(otherwise));
    }
    Operator op = condition.operator();
    boolean less = op == Operator.LESS || op == Operator.LESS_EQUAL;
    if (then.isInteger()
        && (less || op == Operator.GREATER || op == Operator.GREATER_EQUAL)
        && condition.operands.containsAll(List.of(then, otherwise))) {
      return less == condition.operand(0).equals(then) ? then.min(otherwise) : then.max(otherwise);
    }
    return Value.make(then.type, new Op.Select(condition, then, otherwise));
  }

  static Value call(Type type, String function, List<Value> arguments) {
    boolean least = function.equals("min");
    if ((least || function.equals("max"))
        && arguments.size() == 2
        && arguments.stream()
            .allMatch(argument -> argument.isConstant() && argument.type.equals(type))) {
      return arguments.get(arguments.get(0).lessThan(arguments.get(1)).is(1) == least ? 0 : 1);
    }
    return Value.make(type, new Op.Call(function, List.copyOf(arguments)));
  }

  static Value vector(List<Value> lanes) {
    Value first = lanes.get(0);
    Type type = Type.of(first.type.scalar(), lanes.size());
    if (lanes.size() == 1) {
      return first;
    }
    return first.op instanceof Op.Lane part
            && part.vector().type.equals(type)
            && IntStream.range(0, lanes.size())
                .allMatch(i -> lanes.get(i).op.equals(new Op.Lane(part.vector(), i)))
        ? part.vector()
        : Value.make(type, new Op.Vector(List.copyOf(lanes)));
  }

  static Value lane(Value vector, int lane) {
    return vector.type.lanes() == 1
        ? vector
        : vector.op instanceof Op.Vector
            ? vector.operand(lane)
            : Value.make(vector.type.scalar(), new Op.Lane(vector, lane));
  }

  static int trailingZeros(Type type, Op op) {
    if (op instanceof Op.Constant constant) {
      return Long.numberOfTrailingZeros(constant.bits());
    }
    if (type.lanes() > 1 || !type.isIntegral() || type == BOOL) {
      return 0;
    }
    if (op instanceof Op.Convert convert) {
      return convert.operand().trailingZeros;
    }
    if (op instanceof Op.Select select) {
      return Math.min(select.then().trailingZeros, select.otherwise().trailingZeros);
    }
    if (!(op instanceof Op.Binary binary)) {
      return 0;
    }
    int left = binary.left().trailingZeros;
    int right = binary.right().trailingZeros;
    return switch (binary.operator()) {
      case ADD, SUBTRACT, OR, XOR -> Math.min(left, right);
      // A GPU that runs the user's own code may give any remainder of a division by zero.
      case REMAINDER -> binary.right().isNonZeroConstant() ? Math.min(left, right) : 0;
      case MULTIPLY -> Math.min(64, left + right);
      case AND -> Math.max(left, right);
      case SHIFT_LEFT ->
          (int) Math.min(64, left + (binary.right().isConstant() ? binary.right().bits() : 0));
      default -> 0;
    };
  }
}
