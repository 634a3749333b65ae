package dev.sluice.internal.compiler.stage;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.portability.Portability;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Lifting;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Takes the channel calls out of each kernel in which constants keep all of them from running. Such
 * a kernel is no stage, so the driver gets it, and knows no channels.
 *
 * <pre>
 * if (0) y[0] = read_channel_intel(c);    =&gt;    if (0) y[0] = (int)0;
 * </pre>
 */
public final class DeadCalls {
  private DeadCalls() {}

  /** Returns the same unit if it has no such kernel. */
  public static Unit removed(Unit source) {
    ChannelGraph channels = new ChannelGraph(source);
    Set<String> ordinary =
        source.kernels().stream()
            .filter(kernel -> !channels.kernels().contains(kernel.name()))
            .filter(kernel -> source.reaches(kernel, channels::isCall))
            .map(Routine::name)
            .collect(Collectors.toSet());
    if (ordinary.isEmpty()) {
      return source;
    }
    Unit unit = Portability.forInlining(source);
    Rewriter zeros =
        Rewriter.bottomUp(
            expr -> channels.isCall(expr) ? Generated.zero(Types.of(expr), expr.at()) : expr);
    Rewriter inBlocks =
        Rewriter.bottomUp(
            expr ->
                expr instanceof Expr.Closure block
                    ? new Expr.Closure(
                        block.signature(),
                        Lifting.inline(unit, block.body(), channels::isCall),
                        block.at())
                    : expr);
    return unit.mapRoutines(
        routine ->
            ordinary.contains(routine.name()) && routine.definition() != null
                ? routine.withBody(
                    zeros.block(
                        inBlocks.block(Lifting.inline(unit, routine.body(), channels::isCall))))
                : routine);
  }
}
