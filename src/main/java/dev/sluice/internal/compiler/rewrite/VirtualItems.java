package dev.sluice.internal.compiler.rewrite;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Types;
import java.util.List;

/**
 * Answers the work-item functions from a {@code sluice_item}, for code that the driver does not run
 * as its own range.
 */
public final class VirtualItems {
  private VirtualItems() {}

  public static boolean isQuestion(Node node) {
    return node.is(BuiltIn.Family.WORK_ITEM);
  }

  public static Rewriter from(Expr place) {
    return Rewriter.bottomUp(
        expr ->
            expr instanceof Expr.Call call && isQuestion(call)
                ? new Expr.Call(
                    "sluice_" + call.name(),
                    Generated.concat(List.of(place), call.arguments()),
                    Types.of(call),
                    call.at())
                : expr);
  }
}
