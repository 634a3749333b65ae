package dev.sluice.internal.compiler.ir;

import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.source.Position;
import java.util.List;

/**
 * How a {@link Value} comes about. Every operation is pure and total, so a value may be computed
 * anywhere after its variables, also where the source would not have computed it.
 *
 * <p>Integer arithmetic wraps. A shift takes its count modulo the width. A division by zero, and
 * that of the least integer by -1, divides by one. Floating-point operations are the device's, and
 * are never regrouped.
 */
public sealed interface Op {
  /** One method for each kind of operation, so that the compiler finds a forgotten one. */
  interface Visitor<R> {
    R constant(Constant op);

    R literal(Literal op);

    R given(Given op);

    R variable(Variable op);

    R unary(Unary op);

    R binary(Binary op);

    R convert(Convert op);

    R select(Select op);

    R call(Call op);

    R vector(Vector op);

    R lane(Lane op);
  }

  <R> R accept(Visitor<R> visitor);

  default List<Value> operands() {
    return List.of();
  }

  /** An integer or a truth value, sign- or zero-extended as its type says. */
  record Constant(long bits) implements Op {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.constant(this);
    }
  }

  /** A floating-point constant, as OpenCL C spells it. */
  record Literal(String text) implements Op {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.literal(this);
    }
  }

  /** A number that stays the same while a work-item runs. */
  record Given(Input input) implements Op {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.given(this);
    }
  }

  /**
   * What one {@link Effect} defines: a loaded value, a loop's state or its result. The serial
   * number tells it from all others.
   */
  record Variable(String name, Position at, long serial) implements Op {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.variable(this);
    }
  }

  /** The negation of a truth value, or an operator of C on a floating-point number or a vector. */
  record Unary(Operator operator, Value operand) implements Op {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.unary(this);
    }

    @Override
    public List<Value> operands() {
      return List.of(operand);
    }
  }

  /**
   * An operator on two values of one type. Comparing scalars gives a truth value, and comparing
   * vectors gives -1 or 0 in each lane.
   */
  record Binary(Operator operator, Value left, Value right) implements Op {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.binary(this);
    }

    @Override
    public List<Value> operands() {
      return List.of(left, right);
    }
  }

  /** C's conversion of a scalar to a type other than {@code bool}. */
  record Convert(Value operand) implements Op {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.convert(this);
    }

    @Override
    public List<Value> operands() {
      return List.of(operand);
    }
  }

  /** One of two values, by a truth value. */
  record Select(Value condition, Value then, Value otherwise) implements Op {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.select(this);
    }

    @Override
    public List<Value> operands() {
      return List.of(condition, then, otherwise);
    }
  }

  /** A built-in function whose result depends on its arguments alone. */
  record Call(String function, List<Value> operands) implements Op {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.call(this);
    }
  }

  /** A vector of scalars. */
  record Vector(List<Value> operands) implements Op {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.vector(this);
    }
  }

  /** One component of a vector. */
  record Lane(Value vector, int lane) implements Op {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.lane(this);
    }

    @Override
    public List<Value> operands() {
      return List.of(vector);
    }
  }
}
