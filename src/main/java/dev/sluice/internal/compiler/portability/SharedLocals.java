package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.BarrierPlaces;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.List;
import java.util.Set;

/**
 * Keeps local variables shared. PoCL's optimiser gives each work-item its own copy of one that
 * every work-item stores to before it loads it, such as a flag that all of them clear. It spares a
 * variable with a volatile access, and drops this access once it knows the size of a group.
 *
 * <pre>
 * local int flag;    =>    local int flag;
 *                          if (get_local_size(0) == 0) *(volatile local char *)&amp;flag = 0;
 * </pre>
 */
public final class SharedLocals extends Rewriter {
  private SharedLocals() {}

  /** Returns the same unit if it has no barrier. */
  public static Unit kept(Unit unit) {
    Set<String> meeting = unit.reaching(BarrierPlaces::isBarrier);
    return meeting.isEmpty()
        ? unit
        : unit.mapRoutines(
            routine ->
                meeting.contains(routine.name()) ? new SharedLocals().routine(routine) : routine);
  }

  @Override
  public Expr expr(Expr expr) {
    return expr;
  }

  @Override
  public Stmt stmt(Stmt stmt) {
    if (!(stmt instanceof Stmt.Declare local) || local.variable().type().space() != Space.LOCAL) {
      return stmt.map(this);
    }
    Stmt access =
        Quote.stmt(
            stmt.at(),
            "if (get_local_size(0) == 0) *(volatile __local char *)&$0 = 0;",
            local.variable());
    return new Stmt.Several(List.of(stmt, access), stmt.at());
  }
}
