package dev.sluice.internal.compiler.rewrite;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.preprocess.Preprocessor;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.Parser;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Adds OpenCL C that Sluice ships or generates to a user's unit, and drops what that leaves unused.
 */
public final class Library {
  private Library() {}

  /** Puts items after the unit's types and extensions, and before its variables and routines. */
  public static Unit addFirst(Unit unit, List<? extends Unit.Item> library) {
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
  public static Unit pruned(Unit unit) {
    Set<String> used =
        unit.reachableFrom(
            Stmt.of(
                Generated.<Stmt>concat(
                    unit.kernels().stream().map(Routine::body).toList(),
                    unit.all(Stmt.Declare.class))));
    unit.kernels().forEach(kernel -> used.add(kernel.name()));
    return unit.without(item -> item instanceof Routine routine && !used.contains(routine.name()));
  }

  /** Prunes like {@link #pruned}, but keeps the shipped routines, which a later pass may call. */
  public static Unit prunedOfOwn(Unit unit) {
    Set<Unit.Item> kept = Collections.newSetFromMap(new IdentityHashMap<>());
    kept.addAll(pruned(unit).items());
    return unit.without(
        item ->
            !kept.contains(item)
                && !(item instanceof Routine routine && routine.at().file().isShipped()));
  }

  /** Returns the parameters through which a routine reaches global memory. */
  public static List<Variable> buffers(List<Variable> parameters) {
    return parameters.stream()
        .filter(
            parameter ->
                parameter.type().isPointer()
                    && (parameter.type().pointee().space() == Space.GLOBAL
                        || parameter.type().pointee().space() == Space.CONSTANT))
        .toList();
  }

  public static boolean isLocalPointer(Variable parameter) {
    return parameter.type().isPointer() && parameter.type().pointee().space() == Space.LOCAL;
  }

  /** Returns a shipped kernel with its call of {@code sluice_dispatch} replaced. */
  public static Stmt.Block dispatching(Routine template, Function<Expr.Call, Expr> call) {
    return Rewriter.bottomUp(
            expr ->
                Uses.calls(expr, "sluice_dispatch"::equals) ? call.apply((Expr.Call) expr) : expr)
        .block(template.body());
  }

  /** Parses OpenCL C that Sluice ships. */
  public static Unit shipped(String name, Map<String, String> defines) {
    return Parser.parse(Preprocessor.run(SourceFile.shipped(name), defines, List.of()).tokens());
  }

  /** Returns a unit without its channels, and without some routines. */
  public static Unit withoutChannels(Unit unit, Predicate<String> dropped) {
    return unit.without(
        item ->
            (item instanceof Routine routine && dropped.test(routine.name()))
                || (item instanceof Stmt.Declare global
                    && ChannelCall.isConduit(global.variable().type()))
                || (item instanceof Unit.Definition definition
                    && ChannelCall.isConduit(definition.type())));
  }
}
