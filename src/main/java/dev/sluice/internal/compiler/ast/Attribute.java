package dev.sluice.internal.compiler.ast;

import java.util.List;
import java.util.Optional;

/** One entry of an {@code __attribute__((...))}, named without surrounding underscores. */
public record Attribute(String name, List<Expr> arguments) {
  public static Optional<Attribute> find(List<Attribute> attributes, String name) {
    return attributes.stream().filter(attribute -> attribute.name.equals(name)).findFirst();
  }

  /**
   * Returns the value of an argument that must be an integer constant, or a default where it is
   * left out.
   */
  public long integer(int index, long otherwise) {
    if (index >= arguments.size()) {
      return otherwise;
    }
    Expr argument = arguments.get(index);
    return Constants.value(argument)
        .orElseThrow(
            () -> argument.at().error("the attribute '" + name + "' needs an integer constant"));
  }
}
