package dev.sluice.internal.compiler.ir;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.source.Position;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes {@link Value}s. It folds integer constants, and moves an added constant outermost. It never
 * changes floating-point arithmetic.
 */
public final class Graph {
  /** All that tells two values apart. */
  record Key(
      Value.Kind kind,
      Type type,
      @Nullable Operator op,
      long bits,
      String text,
      List<Value> operands) {}

  private static final Set<Operator> COMMUTING =
      EnumSet.of(
          Operator.ADD,
          Operator.MULTIPLY,
          Operator.AND,
          Operator.OR,
          Operator.XOR,
          Operator.EQUAL,
          Operator.NOT_EQUAL);

  private final Map<Key, Value> made = new HashMap<>();
  private int count;
  private long operations;

  /** Returns how many operations were asked for, which measures the size of code. */
  public long operations() {
    return operations;
  }

  private Value make(
      Value.Kind kind,
      Type type,
      @Nullable Operator op,
      long bits,
      String text,
      List<Value> operands) {
    operations += operands.isEmpty() ? 0 : 1;
    return made.computeIfAbsent(
        new Key(kind, type, op, bits, text, List.copyOf(operands)),
        key -> new Value(count++, key, Position.GENERATED));
  }

  /**
   * Returns the type that values of a source type have: without typedefs, enums and {@code size_t}.
   */
  public static Type plain(Type type) {
    Type.Scalar scalar = type.scalar();
    boolean kept = scalar.isFloating() || scalar == Type.Scalar.BOOL || scalar == Type.Scalar.VOID;
    return Type.of(
        kept ? scalar : Type.Scalar.integer(scalar.bytes(), scalar.isUnsigned()), type.lanes());
  }

  /** Returns an integer as a value of any type. */
  public Value constant(Type type, long bits) {
    Type.Scalar scalar = type.scalar();
    Value one =
        scalar.isFloating()
            ? literal(scalar, "((" + scalar.spelling() + ")" + bits + ")")
            : make(Value.Kind.CONSTANT, scalar, null, Integers.wrap(scalar, bits), "", List.of());
    return convert(type, one);
  }

  public Value wide(long bits) {
    return constant(Type.Scalar.LONG, bits);
  }

  public Value truth(boolean holds) {
    return constant(Type.Scalar.BOOL, holds ? 1 : 0);
  }

  public Value literal(Type type, String text) {
    return make(Value.Kind.LITERAL, type, null, 0, text, List.of());
  }

  public Value input(Type type, String name) {
    return make(Value.Kind.INPUT, type, null, 0, name, List.of());
  }

  public Value variable(Type type, String name, Position at) {
    operations++;
    return new Value(count++, new Key(Value.Kind.VARIABLE, type, null, 0, name, List.of()), at);
  }

  public Value not(Value condition) {
    if (condition.isConstant()) {
      return truth(condition.bits == 0);
    }
    if (condition.op == Operator.NOT) {
      return condition.operand(0);
    }
    return condition.op != null && condition.op.isComparison() && condition.operand(0).isInteger()
        ? binary(condition.op.opposite(), condition.operand(0), condition.operand(1))
        : make(Value.Kind.OPERATION, Type.Scalar.BOOL, Operator.NOT, 0, "", List.of(condition));
  }

  public Value and(Value a, Value b) {
    return binary(Operator.AND, a, b);
  }

  public Value all(Collection<Value> conditions) {
    return conditions.stream().reduce(truth(true), this::and);
  }

  public Value add(Value a, Value b) {
    return binary(Operator.ADD, a, b);
  }

  /** Applies an operator to a value and a constant of its type. */
  public Value with(Operator op, Value a, long constant) {
    return binary(op, a, constant(a.type, constant));
  }

  /** Negates, complements, or applies {@code !} to a vector. */
  public Value unary(Operator op, Value a) {
    if (a.type == Type.Scalar.BOOL) {
      return not(a);
    }
    if (a.isInteger()) {
      return op == Operator.NEGATE
          ? binary(Operator.SUBTRACT, constant(a.type, 0), a)
          : with(Operator.XOR, a, -1);
    }
    return make(
        Value.Kind.OPERATION, op == Operator.NOT ? tested(a.type) : a.type, op, 0, "", List.of(a));
  }

  private static Type tested(Type operand) {
    return operand.lanes() == 1
        ? Type.Scalar.BOOL
        : Type.of(Type.Scalar.integer(operand.scalar().bytes(), false), operand.lanes());
  }

  /** Applies an operator to two values of one type. Comparing scalars gives a truth value. */
  public Value binary(Operator op, Value a, Value b) {
    Type type = op.isComparison() || op.isLazy() ? tested(a.type) : a.type;
    if (a.isConstant() && b.isConstant()) {
      return constant(type, Integers.apply(op, a.type.scalar(), a.bits, b.bits));
    }
    if (a.isInteger() && COMMUTING.contains(op) && a.isConstant()) {
      return binary(op, b, a);
    }
    Value simpler =
        !a.isInteger() ? null : b.isConstant() ? withConstant(op, a, b) : withVariable(op, a, b);
    return simpler != null ? simpler : make(Value.Kind.OPERATION, type, op, 0, "", List.of(a, b));
  }

  private @Nullable Value withConstant(Operator op, Value a, Value b) {
    Value ones = constant(a.type, -1);
    boolean adds = a.isWithConstant(Operator.ADD);
    long shift = b.bits & (8L * a.type.scalar().bytes() - 1);
    return switch (op) {
      case ADD -> b.is(0) ? a : adds ? with(op, a.operand(0), a.addend() + b.bits) : null;
      case SUBTRACT -> with(Operator.ADD, a, -b.bits);
      case MULTIPLY ->
          b.is(0)
              ? b
              : b.is(1)
                  ? a
                  : adds
                      ? with(Operator.ADD, binary(op, a.operand(0), b), a.addend() * b.bits)
                      : a.isWithConstant(op)
                          ? with(op, a.operand(0), a.operand(1).bits * b.bits)
                          : null;
      case DIVIDE -> b.is(1) ? a : null;
      case REMAINDER -> b.is(1) ? constant(a.type, 0) : null;
      case AND -> b.is(0) ? b : b.equals(ones) ? a : null;
      case OR -> b.is(0) ? a : b.equals(ones) ? b : null;
      case XOR -> b.is(0) ? a : null;
      case SHIFT_LEFT, SHIFT_RIGHT -> shift == 0 ? a : shift != b.bits ? with(op, a, shift) : null;
      case EQUAL, NOT_EQUAL ->
          a.kind == Value.Kind.CONVERSION
                  && a.operand(0).type == Type.Scalar.BOOL
                  && (b.is(0) || b.is(1))
              ? (b.is(1) == (op == Operator.EQUAL) ? a.operand(0) : not(a.operand(0)))
              : null;
      default -> null;
    };
  }

  private @Nullable Value withVariable(Operator op, Value a, Value b) {
    boolean logical = op == Operator.AND || op == Operator.OR;
    if (a.equals(b)) {
      return logical
          ? a
          : op == Operator.SUBTRACT || op == Operator.XOR
              ? constant(a.type, 0)
              : op.isComparison() ? truth(Integers.apply(op, Type.Scalar.INT, 0, 0) != 0) : null;
    }
    if (logical && a.type == Type.Scalar.BOOL && not(a).equals(b)) {
      return truth(op == Operator.OR);
    }
    if ((op == Operator.ADD || op == Operator.SUBTRACT)
        && !a.isConstant()
        && (a.addend() != 0 || b.addend() != 0)) {
      return with(
          Operator.ADD,
          binary(op, requireNonNull(a.base()), requireNonNull(b.base())),
          op == Operator.ADD ? a.addend() + b.addend() : a.addend() - b.addend());
    }
    return null;
  }

  /** Converts as C does. A scalar becomes a vector of copies. */
  public Value convert(Type type, Value a) {
    if (a.type.equals(type)) {
      return a;
    }
    if (type.lanes() > 1) {
      return vector(type, Collections.nCopies(type.lanes(), convert(type.scalar(), a)));
    }
    if (type == Type.Scalar.BOOL) {
      return with(Operator.NOT_EQUAL, a, 0);
    }
    if (a.isConstant() && (type.isIntegral() || a.is(0))) {
      return constant(type, a.bits);
    }
    if (a.kind == Value.Kind.CONVERSION
        && a.isInteger()
        && a.operand(0).isInteger()
        && type.isIntegral()) {
      Type.Scalar first = a.operand(0).type.scalar();
      Type.Scalar middle = a.type.scalar();
      boolean lossless =
          first == Type.Scalar.BOOL
              || (first.bytes() < middle.bytes() && (first.isUnsigned() || !middle.isUnsigned()));
      if (lossless || type.scalar().bytes() <= middle.bytes()) {
        return convert(type, a.operand(0));
      }
    }
    return make(Value.Kind.CONVERSION, type, null, 0, "", List.of(a));
  }

  /** Converts an index to {@code long}, and keeps its added constant outermost. */
  public Value index(Value a) {
    Type.Scalar type = a.type.scalar();
    if (a.kind == Value.Kind.CONVERSION && type.bytes() == 8 && a.operand(0).isInteger()) {
      return index(a.operand(0));
    }
    if (a.isWithConstant(Operator.ADD) || a.isWithConstant(Operator.OR)) {
      long added = a.operand(1).bits;
      boolean carries =
          added < 0 || 64 - Long.numberOfLeadingZeros(added) > a.operand(0).trailingZeros();
      if (!carries || (a.op == Operator.ADD && type.bytes() == 8)) {
        return with(Operator.ADD, index(a.operand(0)), added);
      }
    }
    return convert(Type.Scalar.LONG, a);
  }

  public Value select(Value condition, Value then, Value otherwise) {
    if (condition.isConstant() || then.equals(otherwise)) {
      return condition.is(0) ? otherwise : then;
    }
    if (condition.op == Operator.NOT) {
      return select(condition.operand(0), otherwise, then);
    }
    if (then.kind == Value.Kind.SELECTION && then.operand(0).equals(condition)) {
      return select(condition, then.operand(1), otherwise);
    }
    if (otherwise.kind == Value.Kind.SELECTION && otherwise.operand(0).equals(condition)) {
      return select(condition, then, otherwise.operand(2));
    }
    if (then.type == Type.Scalar.BOOL && (then.isConstant() || otherwise.isConstant())) {
      return binary(Operator.OR, and(condition, then), and(not(condition), otherwise));
    }
    Operator op = condition.op;
    boolean less = op == Operator.LESS || op == Operator.LESS_EQUAL;
    if (then.isInteger()
        && (less || op == Operator.GREATER || op == Operator.GREATER_EQUAL)
        && condition.operands.containsAll(List.of(then, otherwise))) {
      return call(
          then.type,
          less == condition.operand(0).equals(then) ? "min" : "max",
          List.of(then, otherwise));
    }
    return make(Value.Kind.SELECTION, then.type, null, 0, "", List.of(condition, then, otherwise));
  }

  public Value call(Type type, String function, List<Value> arguments) {
    BuiltIn known = BuiltIn.named(function);
    if ((known == BuiltIn.MIN || known == BuiltIn.MAX)
        && arguments.size() == 2
        && arguments.stream().allMatch(Value::isConstant)) {
      return arguments.get(
          binary(Operator.LESS, arguments.get(0), arguments.get(1)).is(1) == (known == BuiltIn.MIN)
              ? 0
              : 1);
    }
    return make(Value.Kind.CALL, type, null, 0, function, arguments);
  }

  public Value vector(Type type, List<Value> lanes) {
    Value first = lanes.get(0);
    if (lanes.size() == 1) {
      return first;
    }
    boolean whole =
        first.kind == Value.Kind.LANE
            && first.operand(0).type.equals(type)
            && IntStream.range(0, lanes.size())
                .allMatch(
                    i ->
                        lanes.get(i).kind == Value.Kind.LANE
                            && lanes.get(i).bits == i
                            && lanes.get(i).operands.equals(first.operands));
    return whole ? first.operand(0) : make(Value.Kind.VECTOR, type, null, 0, "", lanes);
  }

  public Value lane(Value vector, int lane) {
    return vector.type.lanes() == 1
        ? vector
        : vector.kind == Value.Kind.VECTOR
            ? vector.operand(lane)
            : make(Value.Kind.LANE, vector.type.scalar(), null, lane, "", List.of(vector));
  }

  /** Returns the same computation on other operands. The value may be another graph's. */
  public Value rebuilt(Value value, List<Value> operands) {
    return switch (value.kind) {
      case CONSTANT -> constant(value.type, value.bits);
      case LITERAL -> literal(value.type, value.text);
      case INPUT -> input(value.type, value.text);
      case VARIABLE -> value;
      case OPERATION ->
          operands.size() == 1
              ? unary(requireNonNull(value.op), operands.get(0))
              : binary(requireNonNull(value.op), operands.get(0), operands.get(1));
      case CONVERSION -> convert(value.type, operands.get(0));
      case SELECTION -> select(operands.get(0), operands.get(1), operands.get(2));
      case CALL -> call(value.type, value.text, operands);
      case VECTOR -> vector(value.type, operands);
      case LANE -> lane(operands.get(0), (int) value.bits);
    };
  }

  /**
   * Returns a function that rebuilds values, with what a rule gives in the place of each part for
   * which that is not null.
   */
  public UnaryOperator<Value> substitution(Function<Value, @Nullable Value> rule) {
    Map<Value, Value> done = new HashMap<>();
    return new UnaryOperator<>() {
      @Override
      public Value apply(Value value) {
        Value result = done.get(value);
        if (result == null) {
          result = rule.apply(value);
          result = result != null ? result : parts(value);
          done.put(value, result);
        }
        return result;
      }

      /** An alternative that is not chosen is not looked at, as a rule may have effects. */
      private Value parts(Value value) {
        Value first = value.operands.isEmpty() ? value : apply(value.operand(0));
        return value.kind == Value.Kind.SELECTION && first.isConstant()
            ? apply(value.operand(first.is(0) ? 2 : 1))
            : rebuilt(value, value.operands.stream().map(this).toList());
      }
    };
  }
}
