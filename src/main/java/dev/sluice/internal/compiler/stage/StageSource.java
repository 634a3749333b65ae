package dev.sluice.internal.compiler.stage;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.coroutine.CompoundLiterals;
import dev.sluice.internal.compiler.coroutine.Residents;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Contraction;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Settles what the language leaves open in a channel program, so that all forms of a stage give the
 * same bits.
 */
public final class StageSource {
  private StageSource() {}

  public static Unit prepare(Unit unit, DeviceModel device) {
    Set<String> inStages =
        new ChannelGraph(unit)
            .kernels().stream()
                .flatMap(kernel -> unit.reachableFrom(unit.routine(kernel).orElseThrow()).stream())
                .map(Routine::name)
                .collect(Collectors.toSet());
    return Contraction.explicit(
        unit.mapRoutines(
            routine ->
                inStages.contains(routine.name())
                    ? startingAtZero(CompoundLiterals.named(routine))
                    : routine),
        !device.runsOnHost());
  }

  /**
   * Gives small variables a zero initialiser. Large ones lie in the stage's frame, which starts as
   * zeros.
   */
  private static Routine startingAtZero(Routine routine) {
    return new Rewriter() {
      @Override
      public Stmt stmt(Stmt stmt) {
        if (!(stmt instanceof Stmt.Declare declare) || declare.initial() != null) {
          return stmt.map(this);
        }
        Variable variable = declare.variable();
        Type type = variable.type();
        boolean plain =
            type.innermost().isStruct() || type.innermost().scalar() != Type.Scalar.VOID;
        if (!plain
            || !variable.isPerCall()
            || type.space() == Space.LOCAL
            || Residents.isLarge(variable)
            || Layout.of(type).map(Layout::size).orElse(0L) == 0) {
          return stmt;
        }
        Expr zero = Expr.number(0);
        return new Stmt.Declare(
            variable,
            type.isArray() || type.isStruct() ? new Expr.Braces(List.of(zero), stmt.at()) : zero,
            stmt.at());
      }
    }.routine(routine);
  }
}
