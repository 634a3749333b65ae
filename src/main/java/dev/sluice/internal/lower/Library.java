package dev.sluice.internal.lower;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.analysis.Uses;
import dev.sluice.internal.lang.Expr;
import dev.sluice.internal.lang.Rewriter;
import dev.sluice.internal.lang.Routine;
import dev.sluice.internal.lang.Space;
import dev.sluice.internal.lang.Stmt;
import dev.sluice.internal.lang.Type;
import dev.sluice.internal.lang.Unit;
import dev.sluice.internal.lang.Variable;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Adds OpenCL C that Sluice ships or generates to a user's unit, and drops what that leaves unused.
 */
public final class Library {
  private Library() {}

  /** Puts items after the unit's types and extensions, and before its variables and routines. */
  static Unit addFirst(Unit unit, List<? extends Unit.Item> library) {
    Map<Boolean, List<Unit.Item>> parts =
        unit.items().stream()
            .collect(
                Collectors.partitioningBy(
                    item ->
                        item instanceof Unit.Definition
                            || (item instanceof Stmt.Pragma pragma
                                && pragma.text().startsWith("OPENCL EXTENSION")
                                && !pragma.text().endsWith("disable"))));
    return new Unit(library)
        .with(requireNonNull(parts.get(true)), requireNonNull(parts.get(false)));
  }

  /** Returns a typedef of a shipped unit. */
  public static Type type(Unit library, String name) {
    return library.all(Unit.Definition.class).stream()
        .map(Unit.Definition::type)
        .filter(type -> type instanceof Type.Alias alias && alias.name().equals(name))
        .findFirst()
        .orElseThrow();
  }

  /** Drops the routines that no kernel reaches, as they may use what a pass has taken away. */
  static Unit pruned(Unit unit) {
    Set<String> used =
        unit.kernels().stream()
            .flatMap(kernel -> unit.reachableFrom(kernel).stream())
            .map(Routine::name)
            .collect(Collectors.toSet());
    Set<String> called =
        unit.routines().stream()
            .filter(routine -> used.contains(routine.name()))
            .flatMap(routine -> routine.body().all(Expr.Call.class).stream())
            .map(Expr.Call::name)
            .collect(Collectors.toSet());
    return unit.without(
        item ->
            item instanceof Routine routine
                && !used.contains(routine.name())
                && !called.contains(routine.name()));
  }

  /** Returns the parameters through which a routine reaches global memory. */
  static List<Variable> buffers(List<Variable> parameters) {
    return parameters.stream()
        .filter(
            parameter ->
                parameter.type().isPointer()
                    && (parameter.type().pointee().space() == Space.GLOBAL
                        || parameter.type().pointee().space() == Space.CONSTANT))
        .toList();
  }

  static boolean isLocalPointer(Variable parameter) {
    return parameter.type().isPointer() && parameter.type().pointee().space() == Space.LOCAL;
  }

  /** Returns a shipped kernel with its call of {@code sluice_dispatch} replaced. */
  static Stmt.Block dispatching(Routine template, Function<Expr.Call, Expr> call) {
    return Rewriter.bottomUp(
            expr ->
                Uses.calls(expr, "sluice_dispatch"::equals) ? call.apply((Expr.Call) expr) : expr)
        .block(template.body());
  }
}
