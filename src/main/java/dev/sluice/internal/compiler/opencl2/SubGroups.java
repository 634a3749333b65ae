package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;

/** Makes each work-item a sub-group, which the specification allows. */
public final class SubGroups {

  private static final String ITEMS = "(get_local_size(0) * get_local_size(1) * get_local_size(2))";

  private SubGroups() {}

  public static boolean isCall(Node node) {
    return node.is(BuiltIn.Family.SUB_GROUP);
  }

  public static Unit lower(Unit unit) {
    return Rewriter.bottomUp(expr -> isCall(expr) ? subGroup((Expr.Call) expr) : expr).unit(unit);
  }

  private static Expr subGroup(Expr.Call call) {
    Position at = call.at();

    return switch (call.builtIn()) {
      case GET_SUB_GROUP_SIZE, GET_MAX_SUB_GROUP_SIZE -> Quote.expr(at, "1u");
      case GET_NUM_SUB_GROUPS, GET_ENQUEUED_NUM_SUB_GROUPS -> Quote.expr(at, "(uint)" + ITEMS);
      case GET_SUB_GROUP_ID -> Quote.expr(at, "(uint)$0", WorkGroupFunctions.localLinearId(at));
      case GET_SUB_GROUP_LOCAL_ID -> Quote.expr(at, "0u");
      case SUB_GROUP_BARRIER -> Lifting.VOID;
      case SUB_GROUP_ANY, SUB_GROUP_ALL -> Quote.expr(at, "!!$0", call.argument(0));
      case SUB_GROUP_SCAN_EXCLUSIVE ->
          Quote.expr(
              at,
              "((void)$0, ($1)"
                  + WorkGroupFunctions.identity(
                      WorkGroupFunctions.operation(call), WorkGroupFunctions.scalar(call))
                  + ")",
              call.argument(0),
              WorkGroupFunctions.scalar(call));
      case SUB_GROUP_BROADCAST, SUB_GROUP_REDUCE, SUB_GROUP_SCAN_INCLUSIVE -> call.argument(0);
      default -> call;
    };
  }
}
