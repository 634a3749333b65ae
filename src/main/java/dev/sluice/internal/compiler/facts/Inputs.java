package dev.sluice.internal.compiler.facts;

import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Integers;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Value;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The integers that the host knows of a stage's launch.
 *
 * @param arguments by their positions
 * @param size the range in three dimensions
 * @param unit the compute id
 */
public record Inputs(
    Map<Integer, Long> arguments, List<Long> size, List<Long> offset, List<Long> unit)
    implements Function<Value, @Nullable Interval> {
  /** One work-item with no arguments. */
  public static final Inputs NONE =
      new Inputs(Map.of(), List.of(1L, 1L, 1L), List.of(0L, 0L, 0L), List.of(0L, 0L, 0L));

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
    OptionalLong known =
        value.op instanceof Op.Given given ? of(given.input()) : OptionalLong.empty();
    return known.isEmpty() ? null : Interval.of(known.getAsLong());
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
