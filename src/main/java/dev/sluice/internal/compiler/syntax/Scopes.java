package dev.sluice.internal.compiler.syntax;

import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Token;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The names that are visible while parsing, and the top-level items so far. */
final class Scopes {
  /** OpenCL reserves these. Intel's compiler lets a program define them, and NVIDIA's does not. */
  private static final Pattern RESERVED = Pattern.compile("bool(2|3|4|8|16)|quad(2|3|4|8|16)?");

  /**
   * A name means a {@link Variable}, a {@link Type.Alias}, a {@link Routine} or, in a {@link
   * Quote}, what is spliced in.
   */
  private final Deque<Map<String, Object>> scopes = new ArrayDeque<>(List.of(new HashMap<>()));

  private final Map<Variable, Map<String, Object>> parameterLists = new HashMap<>();
  private final Set<String> sourceWords = new HashSet<>();
  private int renamed;
  final List<Unit.Item> items = new ArrayList<>();

  Scopes(List<Token> tokens) {
    tokens.forEach(token -> sourceWords.add(token.text()));
  }

  <T> T inner(Supplier<T> parse) {
    scopes.push(new HashMap<>());
    T result = parse.get();
    scopes.pop();
    return result;
  }

  /** Declares a parameter in the present scope, which is that of its list. */
  Variable parameter(Variable parameter) {
    define(parameter.name(), parameter);
    parameterLists.put(parameter, scopes.element());
    return parameter;
  }

  /** Lets a body see its parameters, and the types and constants that their list defines. */
  void reopen(List<Variable> parameters) {
    parameters.stream().findFirst().map(parameterLists::get).ifPresent(scopes.element()::putAll);
    parameters.forEach(parameter -> define(parameter.name(), parameter));
  }

  boolean atTop() {
    return scopes.size() == 1;
  }

  void define(String name, Object meaning) {
    scopes.element().put(name, meaning);
  }

  @Nullable Object here(String name) {
    return scopes.element().get(name);
  }

  @Nullable Object find(String name) {
    for (Map<String, Object> scope : scopes) {
      Object meaning = scope.get(name);
      if (meaning != null) {
        return meaning;
      }
    }
    return null;
  }

  /**
   * Returns the name under which a type or enum constant of this scope can stand at the top level.
   */
  String hoisted(String name) {
    return atTop() && !RESERVED.matcher(name).matches() ? name : fresh(name);
  }

  String fresh(String stem) {
    String name;
    do {
      name = stem + "_" + ++renamed;
    } while (sourceWords.contains(name));
    return name;
  }

  void replace(Object old, Object meaning) {
    scopes.element().replaceAll((name, known) -> known.equals(old) ? meaning : known);
  }
}
