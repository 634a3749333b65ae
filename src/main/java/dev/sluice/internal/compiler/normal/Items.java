package dev.sluice.internal.compiler.normal;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Value;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Answers the work-item functions, from the number of a group and of a work-item in it. Both count
 * with x fastest.
 */
final class Items {
  private static final Type SIZE = Type.Scalar.ULONG;
  private final Graph graph;
  private final Shape shape;
  private Value group;
  private Value member;
  private @Nullable Value number;

  Items(Graph graph, Shape shape) {
    this.graph = graph;
    this.shape = shape;
    boolean real = shape.mode() == Shape.Mode.GROUP;
    group = real ? graph.input(SIZE, Shape.GROUP) : constant(0);
    member = real ? graph.convert(SIZE, graph.input(Type.Scalar.UINT, Shape.ITEM)) : constant(0);
  }

  static boolean isKnownAtLaunch(Value leaf) {
    return leaf.kind == Value.Kind.INPUT
        && !leaf.text.equals(Shape.GROUP)
        && !leaf.text.equals(Shape.ITEM);
  }

  /** Makes the answers those of the work-item that comes at a place in the order. */
  void become(Value place) {
    number = place;
    group = graph.with(Operator.DIVIDE, place, shape.groupItems());
    member = graph.with(Operator.REMAINDER, place, shape.groupItems());
  }

  Value count() {
    return times(size(0), times(size(1), size(2)));
  }

  private Value constant(long value) {
    return graph.constant(SIZE, value);
  }

  private Value times(Value a, Value b) {
    return graph.binary(Operator.MULTIPLY, a, b);
  }

  private Value ofLaunch(String name, int d, long otherwise) {
    return shape.mode() == Shape.Mode.SINGLE || d >= shape.dimensions()
        ? constant(otherwise)
        : graph.input(SIZE, name + d);
  }

  private Value size(int d) {
    return ofLaunch(Shape.SIZE, d, 1);
  }

  private Value groupSize(int d) {
    return constant(shape.group().get(d));
  }

  private Value groups(int d) {
    return graph.binary(Operator.DIVIDE, size(d), groupSize(d));
  }

  private Value digit(Value whole, int d, IntFunction<Value> radix) {
    Value rest = whole;
    for (int lower = 0; lower < d; lower++) {
      rest = graph.binary(Operator.DIVIDE, rest, radix.apply(lower));
    }
    return d >= shape.dimensions()
        ? constant(0)
        : d == shape.dimensions() - 1
            ? rest
            : graph.binary(Operator.REMAINDER, rest, radix.apply(d));
  }

  private Value fromOrigin(int d) {
    return number != null && shape.groupItems() == shape.group().get(0)
        ? digit(number, d, this::size)
        : graph.add(
            times(digit(group, d, this::groups), groupSize(d)), digit(member, d, this::groupSize));
  }

  Value answer(BuiltIn question, int d) {
    return switch (question) {
      case GET_COMPUTE_ID -> graph.input(Type.Scalar.INT, Shape.UNIT + d);
      case GET_WORK_DIM -> constant(shape.dimensions());
      case GET_GLOBAL_SIZE -> size(d);
      case GET_GLOBAL_OFFSET -> ofLaunch(Shape.OFFSET, d, 0);
      case GET_GLOBAL_ID -> graph.add(fromOrigin(d), ofLaunch(Shape.OFFSET, d, 0));
      case GET_LOCAL_ID -> digit(member, d, this::groupSize);
      case GET_NUM_GROUPS -> groups(d);
      case GET_GROUP_ID -> digit(group, d, this::groups);
      case GET_LOCAL_LINEAR_ID -> member;
      case GET_GLOBAL_LINEAR_ID ->
          graph.add(
              fromOrigin(0),
              times(size(0), graph.add(fromOrigin(1), times(size(1), fromOrigin(2)))));
      default -> groupSize(d);
    };
  }
}
