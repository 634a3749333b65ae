package dev.sluice.internal.compiler.ir;

import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The integers that the host knows of a launch, by the names of their inputs: arguments, sizes and
 * the compute id.
 */
public record Inputs(Map<String, Long> values) implements Function<Value, @Nullable Interval> {
  @Override
  public @Nullable Interval apply(Value value) {
    Long known =
        value.kind == Value.Kind.INPUT && value.isInteger() ? values.get(value.text) : null;
    return known == null ? null : Interval.of(Integers.wrap(value.type.scalar(), known));
  }
}
