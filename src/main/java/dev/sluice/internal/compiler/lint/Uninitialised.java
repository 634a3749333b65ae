package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/**
 * Warns of a private variable that is read where nothing can have set it. An update such as {@code
 * sum += v} sets nothing, as it reads first. Used for one routine.
 */
final class Uninitialised {
  private final Mistakes out;

  /** The variables that have been declared without a value, and that nothing has set since. */
  private final Set<Variable> unset = new HashSet<>();

  private Uninitialised(Mistakes out) {
    this.out = out;
  }

  static void check(Routine routine, Mistakes out) {
    if (routine
            .body()
            .contains(node -> node instanceof Stmt.Declare declare && isCandidate(declare))
        && !routine.body().contains(Stmt.Goto.class::isInstance)) {
      routine.body().descend(new Uninitialised(out)::visit);
    }
  }

  private static boolean isCandidate(Stmt.Declare declare) {
    Variable variable = declare.variable();
    Type leaf = variable.type().innermost();
    return declare.initial() == null
        && variable.isPerCall()
        && variable.type().space() != Space.LOCAL
        && (leaf.isStruct() || leaf.isPointer() || leaf.scalar() != Type.Scalar.VOID);
  }

  private boolean visit(Node node) {
    if (node instanceof Stmt.Declare declare && isCandidate(declare)) {
      unset.add(declare.variable());
    } else if (unset.isEmpty()) {
      return node instanceof Stmt;
    } else if (node instanceof Stmt.Loop loop) {
      // A later iteration sees what any statement of the loop has set.
      loop.walk(part -> set(part).ifPresent(unset::remove));
      unset.removeAll(Uses.escaping(loop));
    } else if (node instanceof Expr expr) {
      statement(expr);
      return false;
    }
    return true;
  }

  private void statement(Expr expr) {
    unset.removeAll(Uses.escaping(expr));
    expr.walk(part -> set(part).ifPresent(unset::remove));
    expr.descend(
        part -> {
          if (part instanceof Expr.Ref ref && unset.remove(ref.variable())) {
            out.warn(
                ref.at(),
                "'" + ref.variable().name() + "' is read, but nothing has set it",
                "its value is then undefined; give it one where it is declared, at "
                    + ref.variable().at());
          }
          return !(part instanceof Expr.ValueQuery)
              && !(part instanceof Expr.Cast cast && cast.type().isVoid());
        });
  }

  /** Returns the variable to which an assignment gives a value that does not come from its own. */
  private static Optional<Variable> set(Node node) {
    return node instanceof Expr.Assign assign && assign.op() == Operator.ASSIGN
        ? Uses.root(assign.target())
            .filter(
                variable ->
                    !(assign.target() instanceof Expr.Ref
                        && assign.value() instanceof Expr.Binary
                        && assign.value().variables().contains(variable)))
        : Optional.empty();
  }
}
