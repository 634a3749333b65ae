package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.IdentityHashMap;
import java.util.Set;

/** What each {@link ItemRun} of a program asks about its code, worked out once. Not thread-safe. */
final class CodeFacts {
  /**
   * What some code may do.
   *
   * @param meets whether it may wait for other work-items
   * @param leaves whether it may jump to somewhere else than its end
   */
  record Summary(Set<Variable> modified, boolean meets, boolean leaves, boolean hasGoto) {}

  final Unit unit;
  private final Set<String> meeting;
  private final IdentityHashMap<Node, Summary> summaries = new IdentityHashMap<>();
  private final IdentityHashMap<Routine, Set<Variable>> escaping = new IdentityHashMap<>();

  CodeFacts(Unit unit) {
    this.unit = unit;
    meeting = unit.reaching(CodeFacts::meets);
  }

  static boolean meets(Node node) {
    return node instanceof Expr.Call call
        && (call.builtIn().isBarrier()
            || call.builtIn().isCollective()
            || call.is(BuiltIn.Family.SUB_GROUP)
            || call.is(BuiltIn.GRID_BARRIER)
            || call.is(BuiltIn.WAIT_GROUP_EVENTS));
  }

  Set<Variable> escaping(Routine routine) {
    return escaping.computeIfAbsent(routine, key -> Uses.escaping(routine.body()));
  }

  Summary of(Node code) {
    return summaries.computeIfAbsent(
        code,
        key ->
            new Summary(
                Uses.modified(code),
                code.contains(node -> meets(node) || Uses.calls(node, meeting::contains)),
                code instanceof Stmt stmt
                    && (Jumps.breaks(stmt)
                        || Jumps.continues(stmt)
                        || Jumps.returns(stmt)
                        || Jumps.jumpsOut(stmt)),
                code.contains(Stmt.Goto.class::isInstance)));
  }
}
