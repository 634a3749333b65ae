package dev.sluice.internal.compiler.transform;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Substitution;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Contraction;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns scalars that are computed alike into the lanes of vectors, with the same bits. A vector of
 * truth values has -1 or 0 in each {@code int}. A lane needs the variables of all its neighbours,
 * so one object serves one place in the code. Not thread-safe.
 */
final class Lanes {
  private static final Set<Operator> EXACT_OPERATORS =
      EnumSet.of(
          Operator.ADD,
          Operator.SUBTRACT,
          Operator.MULTIPLY,
          Operator.NEGATE,
          Operator.AND,
          Operator.OR,
          Operator.XOR,
          Operator.SHIFT_LEFT,
          Operator.SHIFT_RIGHT);

  private static final Set<String> EXACT_FUNCTIONS =
      Set.of(Contraction.FUNCTION, "fma", "fabs", "fmin", "fmax", "min", "max", "clamp");

  /** Scalars of one kind can be the lanes of one operation. */
  private record Kind(Object operation, List<Type> operands) {}

  private final Map<List<Value>, Value> packed = new HashMap<>();

  /** For each scalar that a vector holds, its lane there. */
  private final Map<Value, Value> places = new HashMap<>();

  private final Substitution scalars = new Substitution(this::extracted);

  /** Says that the first lanes of a vector hold some scalars. */
  void place(List<Value> lanes, Value vector) {
    IntStream.range(0, lanes.size()).forEach(i -> places.put(lanes.get(i), vector.lane(i)));
  }

  /** Returns a value that uses the vectors which have been made so far. */
  Value reusing(Value value) {
    return scalars.apply(value);
  }

  private @Nullable Value extracted(Value scalar) {
    Value lane = places.get(scalar);
    return lane == null ? null : lane.as(scalar.type);
  }

  /** Takes as many scalars of one type as a vector can have. */
  Value pack(List<Value> lanes) {
    Value result = packed.get(lanes);
    if (result == null) {
      List<Value> alike = mostAlike(lanes);
      result =
          alike.size() > 1 && 2 * alike.size() >= Set.copyOf(lanes).size()
              ? together(lanes, alike)
              : Value.vector(lanes.stream().map(this::laneOf).toList());
      packed.put(lanes, result);
    }
    return result;
  }

  /**
   * The lanes that are not alike, such as the cells at the edge of a row, are put in afterwards.
   */
  private Value together(List<Value> lanes, List<Value> alike) {
    Value vector =
        operation(lanes.stream().map(lane -> alike.contains(lane) ? lane : alike.get(0)).toList());
    alike.forEach(lane -> places.put(lane, vector.lane(lanes.indexOf(lane))));
    return Value.vector(
        IntStream.range(0, lanes.size())
            .mapToObj(i -> alike.contains(lanes.get(i)) ? vector.lane(i) : laneOf(lanes.get(i)))
            .toList());
  }

  private Value laneOf(Value scalar) {
    Value lane = places.get(scalar);
    return lane != null
        ? lane
        : scalar.type == BOOL
            ? reusing(scalar).select(Value.of(INT, -1), Value.of(INT, 0))
            : reusing(scalar);
  }

  private List<Value> mostAlike(List<Value> lanes) {
    return lanes.stream()
        .distinct()
        .filter(lane -> !places.containsKey(lane) && isExactInAVector(lane))
        .collect(Collectors.groupingBy(Lanes::kindOf, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .max(Comparator.comparingInt(List::size))
        .orElse(List.of());
  }

  private static Kind kindOf(Value value) {
    Operator operator = value.operator();
    return new Kind(
        value.op instanceof Op.Call call
            ? call.function()
            : operator != null ? operator : value.op.getClass(),
        value.operands.stream().map(operand -> operand.type).toList());
  }

  /** C computes with narrower integers as ints, and with their vectors as they are. */
  private static boolean isExactInAVector(Value value) {
    if (value.type == Type.Scalar.HALF
        || value.operands.stream()
            .anyMatch(operand -> operand.type.lanes() > 1 || operand.type == Type.Scalar.HALF)) {
      return false;
    }
    if (value.op instanceof Op.Call call) {
      return EXACT_FUNCTIONS.contains(call.function())
          && value.operands.stream().allMatch(operand -> operand.type.equals(value.type));
    }
    Operator operator = value.operator();
    if (operator == null) {
      return value.op instanceof Op.Select
          || (value.op instanceof Op.Convert convert && convert.operand().isInteger());
    }
    return value.operand(0).type == BOOL
        ? operator == Operator.AND || operator == Operator.OR || operator == Operator.NOT
        : operator.isComparison()
            || (EXACT_OPERATORS.contains(operator) && value.type.scalar().bytes() >= Integer.BYTES);
  }

  private Value operation(List<Value> lanes) {
    Value first = lanes.get(0);
    IntFunction<List<Value>> column =
        place -> lanes.stream().map(own -> own.operand(place)).toList();
    if (first.op instanceof Op.Select select && Set.copyOf(column.apply(0)).size() == 1) {
      return reusing(select.condition()).select(pack(column.apply(1)), pack(column.apply(2)));
    }
    List<Value> operands =
        IntStream.range(0, first.operands.size()).mapToObj(column).map(this::pack).toList();
    Value head = operands.get(0);
    if (first.op instanceof Op.Select) {
      Type type = operands.get(1).type;
      Value mask = converted(Type.Scalar.integer(type.scalar().bytes(), false), head);
      return Value.call(type, "select", List.of(operands.get(2), operands.get(1), mask));
    }
    if (first.op instanceof Op.Convert convert) {
      return converted(
          first.type.scalar(), convert.operand().type == BOOL ? head.apply(Operator.AND, 1) : head);
    }
    if (first.op instanceof Op.Call call) {
      return Value.call(head.type, call.function(), operands);
    }
    Value result = Substitution.withOperands(first, operands);
    return first.type == BOOL ? converted(INT, result) : result;
  }

  private static Value converted(Type.Scalar scalar, Value vector) {
    int count = vector.type.lanes();
    return vector.type.scalar() == scalar
        ? vector
        : Value.call(
            Type.of(scalar, count), "convert_" + scalar.spelling() + count, List.of(vector));
  }
}
