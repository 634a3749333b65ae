package dev.sluice.internal.lower;

import dev.sluice.internal.analysis.Uses;
import dev.sluice.internal.lang.Builtins;
import dev.sluice.internal.lang.Expr;
import dev.sluice.internal.lang.Node;
import dev.sluice.internal.lang.Rewriter;
import dev.sluice.internal.lang.Types;
import java.util.List;

/**
 * Answers the work-item functions from a {@code sluice_item}, for code that the driver does not run
 * as its own range.
 */
final class VirtualItems {
  private VirtualItems() {}

  static boolean isQuestion(Node node) {
    return Uses.calls(node, Builtins.WORK_ITEM_FUNCTIONS::contains);
  }

  static Rewriter from(Expr place) {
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
