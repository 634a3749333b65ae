package dev.sluice.internal.compiler.normal;

import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.List;

/** C's conversions and operators, on symbolic operands. */
final class Arithmetic {
  private final Addresses addresses;
  private final boolean isOnlyAnalysed;

  /** The operations that have not folded, which measure the size of code. */
  long operations;

  /** With {@code isOnlyAnalysed}, the driver runs the user's own code, and not the normal form. */
  Arithmetic(Addresses addresses, boolean isOnlyAnalysed) {
    this.isOnlyAnalysed = isOnlyAnalysed;
    this.addresses = addresses;
  }

  static Value number(Operand operand, Position at) {
    if (operand instanceof Operand.Numeric numeric) {
      return numeric.value();
    }
    throw new Obstacle(at, "it uses a pointer as a number");
  }

  /** Returns an integer as a {@code long} by which a pointer moves. */
  static Value index(Operand operand, Position at) {
    return operand instanceof Operand.Numeric numeric ? numeric.asIndex() : number(operand, at);
  }

  static Operand.Address pointer(Operand operand, Position at) {
    if (operand instanceof Operand.Address address) {
      return address;
    }
    throw new Obstacle(at, "it uses a pointer that may lead to several objects");
  }

  /** Converts as an assignment or a cast does. */
  Operand converted(Operand operand, Type type, Position at) {
    if (type.isPointer()) {
      return operand instanceof Operand.Address address
          ? addresses.cast(address, type.pointee(), at)
          : operand instanceof Operand.Conduit ? operand : Operand.UNKNOWN;
    }
    if (type.scalar() == Type.Scalar.VOID) {
      if (operand instanceof Operand.Numeric && !type.isVoid()) {
        throw new Obstacle(at, "only the driver knows the type " + Printer.type(type));
      }
      return operand;
    }
    Value value = number(operand, at);
    // A true bool becomes a vector of all ones, and a true comparison one of ones. Here they look
    // alike.
    if ((value.type.lanes() > 1 && !value.type.equals(Value.plain(type)))
        || (type.lanes() > 1 && value.type == Type.Scalar.BOOL)) {
      throw new Obstacle(
          at, "it converts to a vector without convert_" + Printer.type(Value.plain(type)));
    }
    Type plain = Value.plain(type);
    return new Operand.Numeric(
        value.as(plain), plain.equals(value.type) ? ((Operand.Numeric) operand).index() : null);
  }

  Value unary(Operator op, Value operand) {
    if (op == Operator.NOT) {
      return operand.type.lanes() > 1 ? operand.apply(op) : operand.as(Type.Scalar.BOOL).not();
    }
    Value promoted = operand.as(Types.promoted(operand.type));
    return op == Operator.PLUS ? promoted : promoted.apply(op);
  }

  Operand binary(Operator op, Operand left, Operand right, Position at) {
    if (left instanceof Operand.Numeric a && right instanceof Operand.Numeric b) {
      Value result = binary(op, a.value(), b.value());
      if (isOnlyAnalysed && op.divides() && result.isInteger() && b.value().is(0)) {
        throw new Obstacle(at, "it divides by zero, which may give any number");
      }
      boolean isLinear =
          op == Operator.ADD
              || op == Operator.SUBTRACT
              || (op == Operator.MULTIPLY && (a.value().isConstant() || b.value().isConstant()));
      operations += result.isConstant() ? 0 : 1;
      return new Operand.Numeric(
          result,
          result.type == INT && isLinear && !result.isConstant()
              ? a.asIndex().apply(op, b.asIndex())
              : null);
    }
    if (left instanceof Operand.Numeric && op == Operator.ADD) {
      return binary(op, right, left, at);
    }
    Operand.Address address = pointer(left, at);
    if (right instanceof Operand.Numeric step && (op == Operator.ADD || op == Operator.SUBTRACT)) {
      return addresses.plus(
          address, op == Operator.ADD ? step.asIndex() : step.asIndex().apply(Operator.NEGATE), at);
    }
    if (!Paths.isLike(address, right)) {
      throw new Obstacle(at, "it compares pointers to different objects");
    }
    if (op.isComparison() && Addresses.hasGaps(address.region())) {
      throw new Obstacle(at, "it compares pointers into the arrays of several structs");
    }
    Value result = address.offset().apply(op, Paths.varying(right));
    return new Operand.Numeric(
        op == Operator.SUBTRACT
            ? result.apply(Operator.DIVIDE, addresses.stride(address, at))
            : result);
  }

  private Value binary(Operator op, Value a, Value b) {
    boolean logical =
        a.type == Type.Scalar.BOOL && b.type == a.type && (op == Operator.AND || op == Operator.OR);
    Type type =
        logical ? a.type : op.isShift() ? Types.promoted(a.type) : Types.common(a.type, b.type);
    Value right =
        b.type.lanes() > 1 && !b.type.equals(type)
            ? Value.call(type, "convert_" + Printer.type(type), List.of(b))
            : b.as(type);
    return a.as(type).apply(op, right);
  }
}
