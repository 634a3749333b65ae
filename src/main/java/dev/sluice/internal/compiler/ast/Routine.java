package dev.sluice.internal.compiler.ast;

import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A kernel or a helper function. A prototype has no body.
 *
 * @param specifiers {@code static}, {@code inline} and {@code extern}, as far as the source has
 *     them
 */
public record Routine(
    String name,
    Type result,
    List<Variable> parameters,
    boolean variadic,
    Stmt.@Nullable Block definition,
    boolean isKernel,
    Set<String> specifiers,
    List<Attribute> attributes,
    Position at)
    implements Unit.Item {
  /** A pass may read or write through a parameter that it adds, and may pass null for it. */
  private static final Set<String> PROMISES = Set.of("const", "pure", "nonnull");

  public static Routine kernel(String name, List<Variable> parameters, Stmt body, Position at) {
    return new Routine(
        name,
        Type.Scalar.VOID,
        List.copyOf(parameters),
        false,
        body.asBlock(),
        true,
        Set.of(),
        List.of(),
        at);
  }

  public static Routine helper(
      String name, Type result, List<Variable> parameters, Stmt body, Position at) {
    return new Routine(
        name,
        result,
        List.copyOf(parameters),
        false,
        body.asBlock(),
        false,
        Set.of(),
        List.of(),
        at);
  }

  /** Returns the body, which is empty for a prototype. */
  public Stmt.Block body() {
    return definition == null ? new Stmt.Block(List.of(), at) : definition;
  }

  public Routine withBody(Stmt body) {
    return new Routine(
        name,
        result,
        parameters,
        variadic,
        definition == null ? null : body.asBlock(),
        isKernel,
        specifiers,
        attributes,
        at);
  }

  /** Drops the {@link #PROMISES} if parameters come or go. */
  public Routine withSignature(String newName, Type newResult, List<Variable> newParameters) {
    return new Routine(
        newName,
        newResult,
        List.copyOf(newParameters),
        variadic,
        definition,
        isKernel,
        specifiers,
        newParameters.size() == parameters.size()
            ? attributes
            : attributes.stream().filter(own -> !PROMISES.contains(own.name())).toList(),
        at);
  }

  public Routine withAttributes(List<Attribute> kept) {
    return new Routine(
        name, result, parameters, variadic, definition, isKernel, specifiers, kept, at);
  }

  public Routine alwaysInlined() {
    return withAttributes(List.of(new Attribute("always_inline", List.of())));
  }

  public Routine asStatic() {
    return new Routine(
        name, result, parameters, variadic, definition, isKernel, Set.of("static"), attributes, at);
  }

  public Routine defined(Stmt.Block body) {
    return new Routine(
        name, result, parameters, variadic, body, isKernel, specifiers, attributes, at);
  }

  /** Returns it as a kernel if an earlier declaration is one, and with that one's attributes. */
  public Routine inheriting(Routine earlier) {
    List<Attribute> all = new ArrayList<>(attributes);
    earlier.attributes.stream().filter(old -> attribute(old.name()).isEmpty()).forEach(all::add);
    return new Routine(
        name,
        result,
        parameters,
        variadic,
        definition,
        isKernel || earlier.isKernel,
        specifiers,
        all,
        at);
  }

  public Routine prototype() {
    return new Routine(
        name, result, parameters, variadic, null, isKernel, specifiers, attributes, at);
  }

  public Optional<Attribute> attribute(String attributeName) {
    return Attribute.find(attributes, attributeName);
  }
}
