package dev.sluice.internal.lower;

import dev.sluice.internal.lang.Expr;
import dev.sluice.internal.lang.Rewriter;
import dev.sluice.internal.lang.Unit;
import dev.sluice.internal.lang.Variable;
import java.util.List;
import java.util.Set;

/**
 * Passes a value that the source does not mention from each kernel down to the helpers that need
 * it.
 */
final class HiddenParameter {
  private HiddenParameter() {}

  /** Gives the parameter to each routine that uses it, directly or through a call. */
  static Unit pass(Unit unit, Variable parameter) {
    Set<String> needing =
        unit.reaching(node -> node instanceof Expr.Ref ref && ref.variable() == parameter);
    Rewriter calls =
        Rewriter.bottomUp(
            expr ->
                expr instanceof Expr.Call call && needing.contains(call.name())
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
