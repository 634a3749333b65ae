package dev.sluice.internal.compiler.syntax;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Space;
import java.util.Set;

/**
 * Decides whether fields are printed with their const. Passes assign whole structs, which a const
 * field forbids. It stays where the driver must refuse a write to something const. Where the driver
 * chooses an overload, a cast of the argument brings it back.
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

  /** Returns whether the driver must be told that an argument points to something const. */
  boolean hidesConst(Expr.Call call, Expr argument) {
    Type type = unit.callees(call).size() > 1 ? Types.of(argument) : Type.UNKNOWN;
    return Types.isAddress(type)
        && type.pointee().innermost().has("const")
        && argument.contains(
            node -> node instanceof Expr.Member field && Types.of(field).innermost().has("const"));
  }

  private boolean isNeeded() {
    return unit.routines().stream()
        .flatMap(routine -> routine.body().all(Expr.class).stream())
        .flatMap(expr -> expr.written().stream())
        .anyMatch(target -> Types.of(target).has("const"));
  }
}
