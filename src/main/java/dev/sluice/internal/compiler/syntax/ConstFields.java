package dev.sluice.internal.compiler.syntax;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Space;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Decides whether fields are printed with their const. Passes assign whole structs, which a const
 * field forbids. It stays where the driver must refuse a write to something const, or must choose
 * an overload by it.
 */
final class ConstFields {
  private final Unit unit;

  ConstFields(Unit unit) {
    this.unit = unit;
  }

  Type printed(Type field) {
    Type leaf = field.innermost();
    return !leaf.has("const") || isNeeded()
        ? field
        : leaf.has("volatile")
            ? field.unqualified().qualified(Space.NONE, Set.of("volatile"))
            : field.unqualified();
  }

  private boolean isNeeded() {
    return unit.routines().stream()
        .flatMap(routine -> routine.body().all(Expr.class).stream())
        .anyMatch(
            expr ->
                expr.written().filter(target -> Types.of(target).has("const")).isPresent()
                    || (expr instanceof Expr.Call call && choosesBy(call)));
  }

  private boolean choosesBy(Expr.Call call) {
    List<Routine> overloads = unit.callees(call);
    return overloads.size() > 1
        && IntStream.range(0, call.arguments().size())
            .filter(i -> mayLeadToOne(call.argument(i)))
            .anyMatch(
                i ->
                    overloads.stream()
                            .map(own -> own.parameters().get(i).type().pointee().has("const"))
                            .distinct()
                            .count()
                        > 1);
  }

  private static boolean mayLeadToOne(Expr argument) {
    return Types.isAddress(Types.of(argument))
        && argument.contains(
            node -> node instanceof Expr.Member field && Types.of(field).has("const"));
  }
}
