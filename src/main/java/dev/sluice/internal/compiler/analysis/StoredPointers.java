package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;

/**
 * Finds the kernels that may get a pointer to a buffer in another way than as an argument: out of
 * memory, out of a number, or from a channel. It judges by types alone, so it also counts a private
 * array of pointers.
 */
public final class StoredPointers {
  private StoredPointers() {}

  public static boolean areFollowedBy(Unit unit, Routine kernel) {
    return unit.reaches(kernel, node -> node instanceof Expr expr && mayGiveOne(unit, expr));
  }

  private static boolean mayGiveOne(Unit unit, Expr expr) {
    if (expr instanceof Expr.Ref ref) {
      return Uses.isProgramVariable(ref.variable()) && mayLeadToBuffer(expr);
    }
    if (expr instanceof Expr.Cast cast) {
      return mayLeadToBuffer(cast)
          && !Types.isAddress(Types.of(cast.operand()))
          && !(cast.operand() instanceof Expr.Literal literal && literal.text().equals("0"));
    }
    if (expr instanceof Expr.Call call) {
      return unit.isBuiltIn(call) && !call.is(BuiltIn.Family.SPACE) && mayLeadToBuffer(call);
    }
    if (expr instanceof Expr.Unary unary && unary.op() == Operator.ADDRESS) {
      // Any bytes may be written to a pointer whose address is known.
      return mayLeadToBuffer(unary.operand());
    }
    return Uses.isObject(expr) && mayLeadToBuffer(expr);
  }

  private static boolean mayLeadToBuffer(Expr value) {
    Type type = Types.of(value);
    return type.isPointer()
        && type.pointee().space() != Space.LOCAL
        && type.pointee().space() != Space.PRIVATE;
  }
}
