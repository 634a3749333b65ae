package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.stream.Stream;

/** Makes each work-item a sub-group, which the specification allows. */
public final class SubGroups {

  private static final String ITEMS = "(get_local_size(0) * get_local_size(1) * get_local_size(2))";

  private SubGroups() {}

  public static boolean isCall(Node node) {
    return Uses.calls(
        node,
        name ->
            name.contains("sub_group") && !name.startsWith("intel_") && !name.endsWith("_pipe"));
  }

  public static Unit lower(Unit unit) {
    return Rewriter.bottomUp(
            expr ->
                isCall(expr) && unit.isBuiltIn((Expr.Call) expr)
                    ? subGroup((Expr.Call) expr)
                    : expr)
        .unit(unit);
  }

  private static Expr subGroup(Expr.Call call) {
    Position at = call.at();
    String name = call.name();
    return switch (name) {
      case "get_sub_group_size", "get_max_sub_group_size" -> Quote.expr(at, "1u");
      case "get_num_sub_groups", "get_enqueued_num_sub_groups" -> Quote.expr(at, "(uint)" + ITEMS);
      case "get_sub_group_id" -> Quote.expr(at, "(uint)$0", WorkGroupFunctions.localLinearId(at));
      case "get_sub_group_local_id" -> Quote.expr(at, "0u");
      case "sub_group_barrier" -> Lifting.VOID;
      case "sub_group_any", "sub_group_all" -> Quote.expr(at, "!!$0", call.argument(0));
      default -> {
        if (name.startsWith("sub_group_scan_exclusive_")) {
          yield Quote.expr(
              at,
              "((void)$0, ($1)"
                  + WorkGroupFunctions.identity(
                      WorkGroupFunctions.operation(call), WorkGroupFunctions.scalar(call))
                  + ")",
              call.argument(0),
              WorkGroupFunctions.scalar(call));
        }
        yield Stream.of("broadcast", "reduce_", "scan_inclusive_")
                .anyMatch(rest -> name.startsWith("sub_group_" + rest))
            ? call.argument(0)
            : call;
      }
    };
  }
}
