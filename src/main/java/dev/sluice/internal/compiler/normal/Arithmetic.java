package dev.sluice.internal.compiler.normal;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.List;

/** C's conversions and operators, on symbolic operands. */
final class Arithmetic {
  private final Graph graph;
  private final Addresses addresses;

  Arithmetic(Graph graph, Addresses addresses) {
    this.graph = graph;
    this.addresses = addresses;
  }

  static Value number(Operand operand, Position at) {
    if (operand instanceof Operand.Numeric numeric) {
      return numeric.value();
    }
    throw new Obstacle(at, "it uses a pointer as a number");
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
    if ((value.type.lanes() > 1 && !value.type.equals(Graph.plain(type)))
        || (type.lanes() > 1 && value.type == Type.Scalar.BOOL)) {
      throw new Obstacle(
          at, "it converts to a vector without convert_" + Printer.type(Graph.plain(type)));
    }
    return new Operand.Numeric(graph.convert(Graph.plain(type), value));
  }

  Value unary(Operator op, Value operand) {
    if (op == Operator.NOT) {
      return operand.type.lanes() > 1
          ? graph.unary(op, operand)
          : graph.not(graph.convert(Type.Scalar.BOOL, operand));
    }
    Value promoted = graph.convert(Types.promoted(operand.type), operand);
    return op == Operator.PLUS ? promoted : graph.unary(op, promoted);
  }

  Operand binary(Operator op, Operand left, Operand right, Position at) {
    if (left instanceof Operand.Numeric a && right instanceof Operand.Numeric b) {
      return new Operand.Numeric(binary(op, a.value(), b.value()));
    }
    if (left instanceof Operand.Numeric && op == Operator.ADD) {
      return binary(op, right, left, at);
    }
    Operand.Address address = pointer(left, at);
    if (right instanceof Operand.Numeric step && (op == Operator.ADD || op == Operator.SUBTRACT)) {
      return addresses.plus(
          address,
          op == Operator.ADD
              ? step.value()
              : graph.unary(Operator.NEGATE, graph.index(step.value())),
          at);
    }
    if (!Paths.isLike(address, right)) {
      throw new Obstacle(at, "it compares pointers to different objects");
    }
    Value result = graph.binary(op, address.offset(), Paths.varying(right));
    return new Operand.Numeric(
        op == Operator.SUBTRACT
            ? graph.with(Operator.DIVIDE, result, addresses.stride(address, at))
            : result);
  }

  private Value binary(Operator op, Value a, Value b) {
    boolean logical =
        a.type == Type.Scalar.BOOL && b.type == a.type && (op == Operator.AND || op == Operator.OR);
    Type type =
        logical ? a.type : op.isShift() ? Types.promoted(a.type) : Types.common(a.type, b.type);
    Value right =
        b.type.lanes() > 1 && !b.type.equals(type)
            ? graph.call(type, "convert_" + Printer.type(type), List.of(b))
            : graph.convert(type, b);
    return graph.binary(op, graph.convert(type, a), right);
  }
}
