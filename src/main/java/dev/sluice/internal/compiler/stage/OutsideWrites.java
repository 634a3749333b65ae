package dev.sluice.internal.compiler.stage;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Effects;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.List;
import java.util.stream.Stream;

/**
 * Makes a stage report its writes to buffers and program-scope variables. A stage that polls is
 * stuck only if it changes nothing, and the host sees only the changes of its own variables.
 *
 * <pre>
 * y[0]++   =&gt;   (turn-&gt;wrote = 1, y[0]++)
 * </pre>
 */
final class OutsideWrites {
  private final Unit unit;
  private final ChannelGraph channels;
  private final Routine kernel;
  private final Effects effects;

  OutsideWrites(Unit unit, ChannelGraph channels, Routine kernel) {
    this.unit = unit;
    this.channels = channels;
    this.kernel = kernel;
    effects = new Effects(unit, kernel);
  }

  /** Returns the bodies of the user's routines that have such writes, and so must be inlined. */
  List<Stmt.Block> helperBodies() {
    return unit.reachableFrom(kernel).stream()
        .filter(OutsideWrites::isTheUsers)
        .map(Routine::body)
        .filter(body -> body.all(Expr.class).stream().anyMatch(this::writes))
        .toList();
  }

  /** Takes the kernel's body, in which those helpers are inlined. */
  Stmt.Block noted(Stmt.Block body, Variable turn) {
    return Rewriter.bottomUp(
            expr -> writes(expr) ? Quote.expr(expr.at(), "($0->wrote = 1, $1)", turn, expr) : expr)
        .block(body);
  }

  private static boolean isTheUsers(Routine routine) {
    return !routine.name().startsWith("sluice_");
  }

  /** A built-in function, or one of Sluice's own, may write through any pointer that it gets. */
  private boolean writes(Expr expr) {
    Stream<Expr> pointers =
        expr instanceof Expr.Call call
                && !channels.isCall(call)
                && unit.callees(call).stream().noneMatch(OutsideWrites::isTheUsers)
            ? call.arguments().stream()
                .filter(
                    argument ->
                        Types.isAddress(Types.of(argument))
                            && !Types.of(argument).pointee().has("const"))
            : expr.written().stream()
                .map(target -> new Expr.Unary(Operator.ADDRESS, target, target.at()));
    return pointers.anyMatch(effects::mayLeadOutside);
  }
}
