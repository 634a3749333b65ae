package dev.sluice.internal.compiler.normal;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Answers the work-item functions, from the number of a group and of a work-item in it. Both count
 * with x fastest.
 */
final class Items {
  private static final Type SIZE = Type.Scalar.ULONG;
  private final Shape shape;
  private Value group;
  private Value member;
  private @Nullable Value number;

  Items(Shape shape) {
    this.shape = shape;
    boolean real = shape.mode() == Shape.Mode.GROUP;
    group = real ? Shape.GROUP.value() : constant(0);
    member = real ? Shape.MEMBER.value().as(SIZE) : constant(0);
  }

  static boolean isKnownAtLaunch(Value leaf) {
    return leaf.op instanceof Op.Given given
        && !given.input().equals(Shape.GROUP)
        && !given.input().equals(Shape.MEMBER);
  }

  /** Makes the answers those of the work-item that comes at a place in the order. */
  void become(Value place) {
    number = place;
    group = place.apply(Operator.DIVIDE, shape.groupItems());
    member = place.apply(Operator.REMAINDER, shape.groupItems());
  }

  Value count() {
    return size(0).times(size(1)).times(size(2));
  }

  private Value constant(long value) {
    return Value.of(SIZE, value);
  }

  private Value ofLaunch(Input.Quantity quantity, int d, long otherwise) {
    return shape.mode() == Shape.Mode.SINGLE || d >= shape.dimensions()
        ? constant(otherwise)
        : new Input.OfLaunch(quantity, d).value();
  }

  private Value size(int d) {
    return ofLaunch(Input.Quantity.SIZE, d, 1);
  }

  private Value groupSize(int d) {
    return constant(shape.group().get(d));
  }

  private Value groups(int d) {
    return size(d).apply(Operator.DIVIDE, groupSize(d));
  }

  private Value coordinate(Value whole, int d, IntFunction<Value> radix) {
    Value rest = whole;
    for (int lower = 0; lower < d; lower++) {
      rest = rest.apply(Operator.DIVIDE, radix.apply(lower));
    }
    return d >= shape.dimensions()
        ? constant(0)
        : d == shape.dimensions() - 1 ? rest : rest.apply(Operator.REMAINDER, radix.apply(d));
  }

  private Value fromOrigin(int d) {
    return number != null && shape.groupItems() == shape.group().get(0)
        ? coordinate(number, d, this::size)
        : coordinate(group, d, this::groups)
            .times(groupSize(d))
            .plus(coordinate(member, d, this::groupSize));
  }

  Value answer(BuiltIn question, int d) {
    return switch (question) {
      case GET_COMPUTE_ID -> new Input.OfLaunch(Input.Quantity.UNIT, d).value();
      case GET_WORK_DIM -> constant(shape.dimensions());
      case GET_GLOBAL_SIZE -> size(d);
      case GET_GLOBAL_OFFSET -> ofLaunch(Input.Quantity.OFFSET, d, 0);
      case GET_GLOBAL_ID -> fromOrigin(d).plus(ofLaunch(Input.Quantity.OFFSET, d, 0));
      case GET_LOCAL_ID -> coordinate(member, d, this::groupSize);
      case GET_NUM_GROUPS -> groups(d);
      case GET_GROUP_ID -> coordinate(group, d, this::groups);
      case GET_LOCAL_LINEAR_ID -> member;
      case GET_GLOBAL_LINEAR_ID ->
          fromOrigin(0).plus(size(0).times(fromOrigin(1).plus(size(1).times(fromOrigin(2)))));
      default -> groupSize(d);
    };
  }
}
