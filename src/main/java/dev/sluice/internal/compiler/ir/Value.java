package dev.sluice.internal.compiler.ir;

import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.source.Position;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A number, a truth value or a vector in the normal form. Only a {@link Graph} makes values, and it
 * makes each computation once, so equal computations are the same object. Immutable.
 */
public final class Value {
  /** How a value comes about. */
  public enum Kind {
    /** An integer or a truth value, in {@code bits}. */
    CONSTANT,
    /** Another constant, as {@code text} spells it. */
    LITERAL,
    /** A parameter, a size or an id, which the code around the form declares as {@code text}. */
    INPUT,
    /** What an {@link Effect} gives: a loaded value, a loop's state or its result. */
    VARIABLE,
    OPERATION,
    CONVERSION,
    /** Of a truth value and two alternatives. */
    SELECTION,
    /** Of the pure function {@code text}. */
    CALL,
    /** Of its components. */
    VECTOR,
    /** The component number {@code bits} of a vector. */
    LANE
  }

  public final Kind kind;
  public final Type type;
  public final @Nullable Operator op;
  public final long bits;
  public final String text;
  public final List<Value> operands;

  /** Where the source declares a variable. */
  public final Position at;

  /** Grows in the order in which a graph makes its values. */
  public final int number;

  Value(int number, Graph.Key key, Position at) {
    this.number = number;
    this.at = at;
    kind = key.kind();
    type = key.type();
    op = key.op();
    bits = key.bits();
    text = key.text();
    operands = key.operands();
  }

  public Value operand(int index) {
    return operands.get(index);
  }

  public boolean isConstant() {
    return kind == Kind.CONSTANT;
  }

  public boolean is(long constant) {
    return kind == Kind.CONSTANT && bits == constant;
  }

  /** Returns whether it is one integer or truth value. */
  public boolean isInteger() {
    return type instanceof Type.Scalar scalar && !scalar.isFloating();
  }

  /** Returns whether it applies an operator to something and a constant. */
  public boolean isWithConstant(Operator wanted) {
    return op == wanted && operands.size() == 2 && operand(1).isConstant();
  }

  /** Returns the constant that it adds to its {@link #base}. */
  public long addend() {
    return isConstant() ? bits : isWithConstant(Operator.ADD) ? operand(1).bits : 0;
  }

  /** Returns it without its {@link #addend}, or null if it is constant. */
  public @Nullable Value base() {
    return isConstant() ? null : isWithConstant(Operator.ADD) ? operand(0) : this;
  }

  /** Returns how many of its lowest bits are sure to be zero. */
  public int trailingZeros() {
    return trailingZeros(8);
  }

  private int trailingZeros(int depth) {
    if (isConstant()) {
      return Long.numberOfTrailingZeros(bits);
    }
    if (depth == 0 || !isInteger() || operands.isEmpty() || !operand(0).isInteger()) {
      return 0;
    }
    int first = operand(kind == Kind.SELECTION ? 1 : 0).trailingZeros(depth - 1);
    if (kind == Kind.CONVERSION) {
      return first;
    }
    int last = operands.size() == 1 ? 0 : operand(operands.size() - 1).trailingZeros(depth - 1);
    if (op == null) {
      return kind == Kind.SELECTION ? Math.min(first, last) : 0;
    }
    return switch (op) {
      case ADD, SUBTRACT, OR, XOR, REMAINDER -> Math.min(first, last);
      case MULTIPLY -> Math.min(64, first + last);
      case AND -> Math.max(first, last);
      case SHIFT_LEFT ->
          (int) Math.min(64, first + (operand(1).isConstant() ? operand(1).bits : 0));
      default -> 0;
    };
  }

  /** Returns the truth values that all hold exactly where this one does. */
  public List<Value> conjuncts() {
    Set<Value> found = new LinkedHashSet<>();
    visit(
        found,
        new HashSet<>(),
        value -> value.op != Operator.AND || value.type != Type.Scalar.BOOL);
    found.removeIf(value -> value.is(1));
    return List.copyOf(found);
  }

  /** Returns the inputs and variables from which some values are computed. */
  public static Set<Value> leaves(Collection<Value> values) {
    Set<Value> found = new LinkedHashSet<>();
    Set<Value> seen = new HashSet<>();
    values.forEach(
        root ->
            root.visit(
                found, seen, value -> value.kind == Kind.INPUT || value.kind == Kind.VARIABLE));
    return found;
  }

  public Set<Value> leaves() {
    return leaves(List.of(this));
  }

  /** Returns some values with all that they are computed from. */
  public static Set<Value> closure(Collection<Value> values) {
    Set<Value> seen = new LinkedHashSet<>();
    values.forEach(root -> root.visit(new HashSet<>(), seen, value -> false));
    return seen;
  }

  private void visit(Set<Value> found, Set<Value> seen, Predicate<Value> wanted) {
    if (!seen.add(this)) {
      return;
    }
    if (wanted.test(this)) {
      found.add(this);
    } else {
      operands.forEach(operand -> operand.visit(found, seen, wanted));
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return number;
  }

  @Override
  public String toString() {
    return isConstant() ? Long.toString(bits) : operands.isEmpty() ? text : kind + "#" + number;
  }
}
