package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.BarrierPlaces;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.Map;

/**
 * Keeps each barrier apart from the branch after it. PoCL takes a branch that directly follows a
 * barrier for one that all work-items take alike, and the optimiser may move all that stood between
 * them, the test included. The spacer of pocl_spacer.cl stays in its place, and makes no code.
 *
 * <pre>
 * barrier(...);              barrier(...), sluice_spacer();
 * if (me == 0) f();          if (me == 0) f();
 * </pre>
 */
public final class BarrierSpacers {
  private static final String SPACER = "sluice_spacer";

  private BarrierSpacers() {}

  /** Returns the same unit if it has no barrier. */
  public static Unit apply(Unit unit) {
    if (unit.reaching(BarrierPlaces::isBarrier).isEmpty()) {
      return unit;
    }
    Rewriter pass =
        Rewriter.bottomUp(
            expr ->
                BarrierPlaces.isBarrier(expr)
                    ? Quote.expr(expr.at(), "($0, " + SPACER + "())", expr)
                    : expr);
    Unit spaced = unit.mapRoutines(pass::routine);
    return unit.all(Routine.class).stream().anyMatch(routine -> routine.name().equals(SPACER))
        ? spaced
        : Library.addFirst(spaced, Library.shipped("pocl_spacer.cl", Map.of()).items());
  }
}
