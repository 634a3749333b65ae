package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Calls by which an earlier pass tells debug mode where the source had what that pass has moved.
 * {@link BoundsChecks} removes them.
 */
public final class Hints {
  private static final String BARRIER = "sluice_was_barrier";
  private static final String DECLARATION = "sluice_was_declaration";
  private static final String ADDED = "sluice_added_fences";

  private Hints() {}

  /** Returns what stands in the place of a barrier. */
  public static Stmt barrier(Expr.Call call) {
    return new Stmt.Evaluate(Generated.call(BARRIER, List.of(Shadows.fences(call)), call.at()));
  }

  /** Returns what stands in the place of a declaration without an initialiser. */
  public static Stmt declaration(Variable variable, Position at) {
    Expr unread = new Expr.ValueQuery(Operator.SIZE_OF, variable.ref(), at);
    return new Stmt.Evaluate(Generated.call(DECLARATION, List.of(unread), at));
  }

  /** Returns the argument of a barrier that the source lacks, and that so excuses no race. */
  public static Expr addedFences(Position at) {
    return Generated.call(ADDED, List.of(Shadows.allFences(at)), at);
  }

  static boolean isHint(Node node) {
    return Uses.calls(node, Set.of(BARRIER, DECLARATION, ADDED)::contains);
  }

  static Expr lowered(Expr.Call hint, @Nullable Shadows shadows) {
    Expr nothing = Quote.expr(hint.at(), "(void)0");
    if (hint.name().equals(ADDED)) {
      return hint.argument(0);
    }
    if (shadows == null) {
      return nothing;
    }
    return hint.name().equals(BARRIER)
        ? shadows.passing(hint.argument(0))
        : shadows.declared(hint.variables().iterator().next()).orElse(nothing);
  }
}
