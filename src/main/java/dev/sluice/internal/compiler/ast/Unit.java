package dev.sluice.internal.compiler.ast;

import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * A translation unit. Every type is defined at its top level, wherever the source defined it.
 * Immutable.
 */
public final class Unit {
  /** What stands at the top level. */
  public sealed interface Item permits Routine, Definition, Stmt.Declare, Stmt.Pragma {}

  /** A typedef, or a struct, union or enum with or without its members. */
  public record Definition(Type type, boolean forward, Position at) implements Item {}

  private final List<Item> items;
  private final Map<String, List<Routine>> byName = new HashMap<>();

  public Unit(List<? extends Item> items) {
    this.items = List.copyOf(items);
    routines()
        .forEach(
            routine ->
                byName.computeIfAbsent(routine.name(), name -> new ArrayList<>()).add(routine));
  }

  public List<Item> items() {
    return items;
  }

  public <T extends Item> List<T> all(Class<T> kind) {
    return items.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  /** Returns the kernels and helpers that have a body. */
  public List<Routine> routines() {
    return all(Routine.class).stream().filter(routine -> routine.definition() != null).toList();
  }

  public List<Routine> kernels() {
    return routines().stream().filter(Routine::isKernel).toList();
  }

  public Optional<Routine> routine(String name) {
    return byName.getOrDefault(name, List.of()).stream().findFirst();
  }

  /**
   * Returns the definitions that a call may mean: none for a built-in, and several only for
   * overloads.
   */
  public List<Routine> callees(Expr.Call call) {
    List<Routine> named = isBuiltIn(call) ? List.of() : byName.getOrDefault(call.name(), List.of());
    return named.size() < 2
        ? named
        : named.stream()
            .filter(routine -> routine.parameters().size() == call.arguments().size())
            .toList();
  }

  /**
   * Returns the definition that a call certainly means. The parser gives each overload a name of
   * its own, unless it must leave the choice to the driver, and then the call has no result type.
   */
  public Optional<Routine> callee(Expr.Call call) {
    List<Routine> callees = callees(call);
    return callees.size() == 1
            && (!call.result().equals(Type.UNKNOWN) || call.name().startsWith("sluice_"))
        ? Optional.of(callees.get(0))
        : Optional.empty();
  }

  public boolean isBuiltIn(Expr.Call call) {
    return call.builtIn() != BuiltIn.NONE || !byName.containsKey(call.name());
  }

  /** Returns a routine and all that it calls, directly or not, each once. */
  public List<Routine> reachableFrom(Routine root) {
    List<Routine> found = new ArrayList<>(List.of(root));
    Set<String> called = reachableFrom(root.body());
    called.remove(root.name());
    called.forEach(name -> found.addAll(byName.getOrDefault(name, List.of())));
    return found;
  }

  /** Returns the names of the functions that some code calls, directly or not. */
  public Set<String> reachableFrom(Node code) {
    return Graphs.reachable(
        calledBy(code),
        name ->
            byName.getOrDefault(name, List.of()).stream()
                .flatMap(routine -> calledBy(routine.body()).stream())
                .toList());
  }

  private static List<String> calledBy(Node code) {
    return code.all(Expr.Call.class).stream()
        .filter(call -> call.builtIn() == BuiltIn.NONE)
        .map(Expr.Call::name)
        .toList();
  }

  /** Returns whether a routine, or one that it calls, holds a wanted node. */
  public boolean reaches(Routine root, Predicate<Node> wanted) {
    return reachableFrom(root).stream().anyMatch(routine -> routine.body().contains(wanted));
  }

  /** Returns the names of the routines that hold a wanted node, or call one that does. */
  public Set<String> reaching(Predicate<Node> wanted) {
    Map<String, List<String>> callers = new HashMap<>();
    List<String> holders = new ArrayList<>();
    for (Routine routine : routines()) {
      calledBy(routine.body())
          .forEach(
              callee ->
                  callers.computeIfAbsent(callee, name -> new ArrayList<>()).add(routine.name()));
      if (routine.body().contains(wanted)) {
        holders.add(routine.name());
      }
    }
    return Graphs.reachable(holders, name -> callers.getOrDefault(name, List.of()));
  }

  public Unit with(List<? extends Item> before, List<? extends Item> after) {
    return new Unit(Stream.of(before, items, after).<Item>flatMap(List::stream).toList());
  }

  public Unit without(Predicate<Item> dropped) {
    return new Unit(items.stream().filter(dropped.negate()).toList());
  }

  /** Returns this unit with each routine, prototypes too, replaced. */
  public Unit mapRoutines(UnaryOperator<Routine> change) {
    return new Unit(
        items.stream()
            .map(item -> item instanceof Routine routine ? change.apply(routine) : item)
            .toList());
  }
}
