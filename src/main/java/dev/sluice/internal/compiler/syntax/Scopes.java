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

  /** Parses with some variables in sight. What it defines still belongs to the present scope. */
  <T> T seeing(List<Variable> variables, Supplier<T> parse) {
    Map<String, Object> scope = scopes.element();
    Map<String, Object> hidden = new HashMap<>();
    for (Variable variable : variables) {
      Object before = scope.put(variable.name(), variable);
      if (before != null && !variables.contains(before)) {
        hidden.put(variable.name(), before);
      }
    }
    T result = parse.get();
    variables.forEach(variable -> scope.remove(variable.name()));
    scope.putAll(hidden);
    return result;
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
