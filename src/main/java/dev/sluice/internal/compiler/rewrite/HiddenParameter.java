package dev.sluice.internal.compiler.rewrite;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.List;
import java.util.Set;

/**
 * Passes a value that the source does not mention from each kernel down to the helpers that need
 * it.
 */
public final class HiddenParameter {
  private HiddenParameter() {}

  /** Gives the parameter to each routine that uses it, directly or through a call. */
  public static Unit pass(Unit unit, Variable parameter) {
    Set<String> needing =
        unit.reaching(node -> node instanceof Expr.Ref ref && ref.variable() == parameter);
    Rewriter calls =
        Rewriter.bottomUp(
            expr ->
                expr instanceof Expr.Call call && Uses.calls(call, needing::contains)
                    ? call.with(
                        call.name(), Generated.concat(call.arguments(), List.of(parameter.ref())))
                    : expr);
    return unit.mapRoutines(
        routine ->
            needing.contains(routine.name())
                ? routine
                    .withSignature(
                        routine.name(),
                        routine.result(),
                        Generated.concat(routine.parameters(), List.of(parameter)))
                    .withBody(calls.block(routine.body()))
                : routine);
  }
}
