package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import java.util.List;
import java.util.Set;

/**
 * Chooses the type in which a sub-group reduces or scans. A narrow integer becomes an int, unless
 * the device has overloads for it.
 */
public final class SubGroupOverloads {
  private SubGroupOverloads() {}

  public static Unit chosen(Unit unit, Set<String> extensions) {
    return Rewriter.bottomUp(
            expr ->
                expr instanceof Expr.Call call
                        && combines(call)
                        && isPromoted(Types.of(call.argument(0)), extensions)
                    ? call.with(
                        call.name(),
                        List.of(new Expr.Cast(Type.Scalar.INT, call.argument(0), call.at())))
                    : expr)
        .unit(unit);
  }

  private static boolean combines(Expr.Call call) {
    return call.arguments().size() == 1
        && (call.is(BuiltIn.SUB_GROUP_REDUCE)
            || call.is(BuiltIn.SUB_GROUP_SCAN_INCLUSIVE)
            || call.is(BuiltIn.SUB_GROUP_SCAN_EXCLUSIVE));
  }

  private static boolean isPromoted(Type type, Set<String> extensions) {
    return Types.promoted(type).equals(Type.Scalar.INT)
        && type.scalar() != Type.Scalar.INT
        && (type.scalar() == Type.Scalar.BOOL
            || !extensions.contains("cl_khr_subgroup_extended_types"));
  }
}
