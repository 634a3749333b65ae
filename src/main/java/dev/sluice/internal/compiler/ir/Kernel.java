package dev.sluice.internal.compiler.ir;

import dev.sluice.internal.compiler.ast.Layout;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * A kernel that Sluice has made. Each work-item of its range runs the body.
 *
 * @param groupItems the size that its work-groups must have, or 0
 */
public record Kernel(String name, long groupItems, List<Effect> body) {
  public Kernel withBody(List<Effect> other) {
    return new Kernel(name, groupItems, other);
  }

  /** Returns what the host passes, in order. That is what the body uses. */
  public List<Parameter> parameters() {
    return Stream.<Parameter>concat(
            Effects.storages(body).stream(),
            Value.leaves(Effects.uses(body)).stream().map(Value::input).filter(Objects::nonNull))
        .filter(Parameter::isPassed)
        .toList();
  }

  /** Returns the room that its parameters take, at most. */
  public long parameterBytes() {
    return parameters().stream()
        .mapToLong(
            parameter ->
                2
                        * Layout.roundUp(
                            parameter instanceof Input input
                                ? Storage.bytes(input.type())
                                : Math.max(8, ((Storage) parameter).size()),
                            8)
                    - 8)
        .sum();
  }
}
