package dev.sluice.internal.compiler.bounds;

import static dev.sluice.internal.compiler.bounds.Guards.after;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import dev.sluice.type.Diagnostic;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds, while the kernel runs, the extent of a pointer whose origin {@link CheckedBody} cannot
 * follow.
 */
final class PointerLookup {
  private final BoundsChecks pass;
  private final CheckedBody body;

  PointerLookup(BoundsChecks pass, CheckedBody body) {
    this.pass = pass;
    this.body = body;
  }

  /**
   * A pointer from memory, from a helper or from a number gets the extent of the buffer or variable
   * that it lies in.
   */
  CheckedBody.Pointer lookedUp(Expr expr) {
    Type type = Types.of(expr);
    if (type.isPointer()
        && type.pointee().space() != Space.GLOBAL
        && type.pointee().space() != Space.CONSTANT
        && body.canList()
        && (type.pointee().space() != Space.NONE || body.keepsSpaces())) {
      return amongObjects(expr, type);
    }
    if (!type.isPointer() || type.pointee().space() != Space.GLOBAL || body.isInBlock()) {
      return expr instanceof Expr.Literal
          ? new CheckedBody.Pointer(expr, Extent.ANY)
          : unknown(body.expr(expr));
    }
    pass.table.looksUpPointers = true;
    List<Expr> steps = new ArrayList<>();
    Expr value = body.held(body.expr(expr), type, steps);
    Expr entry =
        body.held(
            Generated.call(
                "sluice_buffer_of", List.of(value, pass.buffers.ref(), pass.slot.ref()), expr.at()),
            pass.buffers.type().pointee().unqualified(),
            steps);
    return new CheckedBody.Pointer(
        after(steps, value),
        new Extent(
            Quote.expr(expr.at(), "($0)$1.start", type.unqualified(), entry),
            Quote.expr(expr.at(), "$0.bytes", entry),
            Quote.expr(expr.at(), "$0.name", entry)));
  }

  private CheckedBody.Pointer amongObjects(Expr expr, Type type) {
    pass.needsObjects = true;
    pass.table.looksUpPointers = true;
    Position at = expr.at();
    List<Expr> steps = new ArrayList<>();
    Expr value = body.held(body.expr(expr), type, steps);
    Expr entry =
        body.held(
            Quote.expr(
                at,
                "sluice_object_of((ulong)$0, $1, $2, $3)",
                value,
                ObjectList.spaceOf(value),
                pass.objects,
                pass.slot),
            pass.objects.type().pointee().unqualified(),
            steps);
    Type bytes = Extent.reaching(Type.Scalar.CHAR, type);
    return new CheckedBody.Pointer(
        after(steps, value),
        new Extent(
            Quote.expr(at, "($0)$1 - ((ulong)$1 - $2.start)", bytes, value, entry),
            Quote.expr(at, "$0.bytes", entry),
            Quote.expr(at, "$0.name", entry)));
  }

  CheckedBody.Pointer unknown(Expr pointer) {
    pass.table.warn(
        pointer
            .at()
            .diagnostic(
                Diagnostic.Severity.WARNING,
                "accesses through this pointer are not checked, as Sluice cannot tell what it"
                    + " points into",
                "keep the pointer in a variable or a parameter whose address is not taken"));
    return new CheckedBody.Pointer(pointer, Extent.ANY);
  }
}
