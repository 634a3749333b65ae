package dev.sluice.internal.compiler.facts;

import dev.sluice.internal.compiler.analysis.Integers;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The integers that the host knows of a stage's launch.
 *
 * @param arguments by their positions. Of a floating-point one, it has only the {@link #kind}, and
 *     of local memory the bytes
 * @param size the range in three dimensions
 * @param unit the compute id
 */
public record Inputs(
    Map<Integer, Long> arguments, List<Long> size, List<Long> offset, List<Long> unit)
    implements Function<Value, @Nullable Interval> {
  private static final Pattern ZERO_OR_ONE =
      Pattern.compile("(?:\\(\\(\\w+\\))?([01])(?:\\)|\\.0*[fF]?)");

  /** One work-item with no arguments. */
  public static final Inputs NONE =
      new Inputs(Map.of(), List.of(1L, 1L, 1L), List.of(0L, 0L, 0L), List.of(0L, 0L, 0L));

  /**
   * Returns 0 or 1 for such a number, and 2 for one that is clearly neither. Code often tests for
   * those two, and no more is kept so that other values share one analysis.
   */
  public static OptionalLong kind(double number) {
    return number == 0 || number == 1
        ? OptionalLong.of((long) number)
        : Math.abs(number) < Float.MIN_NORMAL || Double.isNaN(number)
            ? OptionalLong.empty()
            : OptionalLong.of(2);
  }

  public Inputs forUnit(List<Long> id) {
    return new Inputs(arguments, size, offset, id);
  }

  public long items() {
    return size.get(0) * size.get(1) * size.get(2);
  }

  public OptionalLong of(Input input) {
    Long known =
        input instanceof Input.Argument argument
            ? arguments.get(argument.index())
            : !(input instanceof Input.OfLaunch own)
                ? null
                : switch (own.quantity()) {
                  case SIZE -> size.get(own.dimension());
                  case OFFSET -> offset.get(own.dimension());
                  case UNIT -> unit.get(own.dimension());
                  case GROUP, MEMBER -> null;
                };
    return known == null || !input.value().isInteger()
        ? OptionalLong.empty()
        : OptionalLong.of(Integers.wrap(input.type().scalar(), known));
  }

  @Override
  public @Nullable Interval apply(Value value) {
    if (value.op instanceof Op.Binary test
        && value.isInteger()
        && (test.operator() == Operator.EQUAL || test.operator() == Operator.NOT_EQUAL)) {
      long left = kindOf(test.left());
      long right = kindOf(test.right());
      return Math.min(left, right) < 0 || left + right == 4
          ? null
          : Interval.of((left == right) == (test.operator() == Operator.EQUAL) ? 1 : 0);
    }
    OptionalLong known =
        value.op instanceof Op.Given given ? of(given.input()) : OptionalLong.empty();
    return known.isEmpty() ? null : Interval.of(known.getAsLong());
  }

  /** Returns -1 if it does not know. */
  private long kindOf(Value value) {
    if (value.type != Type.Scalar.FLOAT && value.type != Type.Scalar.DOUBLE) {
      return -1;
    }
    if (value.op instanceof Op.Convert widened && widened.operand().type == Type.Scalar.FLOAT) {
      return kindOf(widened.operand());
    }
    Matcher literal = ZERO_OR_ONE.matcher(value.op instanceof Op.Literal own ? own.text() : "");
    return value.op instanceof Op.Convert own && (own.operand().is(0) || own.operand().is(1))
        ? own.operand().bits()
        : literal.matches()
            ? Long.parseLong(literal.group(1))
            : value.input() instanceof Input.Argument argument
                ? arguments.getOrDefault(argument.index(), -1L)
                : -1;
  }

  /** Returns what is known of the inputs of some work-items of any group. */
  public Function<Value, @Nullable Interval> forMembers(Shape shape, Interval members) {
    return value ->
        Shape.MEMBER.equals(value.input())
            ? members
            : Shape.GROUP.equals(value.input())
                ? new Interval(0, (items() - 1) / shape.groupItems())
                : apply(value);
  }
}
