package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.type.Diagnostic;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The rules of scope, jumps and calls that every tree keeps, whether a user wrote it or a pass made
 * it.
 */
public final class Validity extends Rewriter {
  private final Unit unit;
  private final List<Diagnostic> found = new ArrayList<>();
  private final Set<Variable> visible = new HashSet<>();
  private final Deque<Variable> declarations = new ArrayDeque<>();
  private final Deque<Node> enclosing = new ArrayDeque<>();

  private Validity(Unit unit) {
    this.unit = unit;
  }

  /** Returns an error for each broken rule. */
  public static List<Diagnostic> of(Unit unit) {
    Validity check = new Validity(unit);
    check.unit(unit);
    return check.found;
  }

  private void report(Position at, String message) {
    found.add(at.diagnostic(Diagnostic.Severity.ERROR, message));
  }

  @Override
  public Routine routine(Routine routine) {
    Set<String> labels = new HashSet<>();
    for (Stmt.Label label : routine.body().all(Stmt.Label.class)) {
      if (!labels.add(label.name()) && !routine.body().contains(Expr.Closure.class::isInstance)) {
        report(label.at(), "the label '" + label.name() + "' is defined twice");
      }
    }
    routine.body().all(Stmt.Goto.class).stream()
        .filter(jump -> !labels.contains(jump.label()))
        .forEach(jump -> report(jump.at(), "there is no label '" + jump.label() + "'"));
    inside(routine.body(), () -> super.routine(routine));
    return routine;
  }

  @Override
  protected Variable declared(Variable variable) {
    if (visible.add(variable)) {
      declarations.push(variable);
    }
    return variable;
  }

  private void inside(Node scope, Runnable visit) {
    int outer = declarations.size();
    enclosing.push(scope);
    visit.run();
    enclosing.pop();
    while (declarations.size() > outer) {
      visible.remove(declarations.pop());
    }
  }

  private boolean isInside(Class<? extends Stmt> kind) {
    return enclosing.stream()
        .takeWhile(node -> !(node instanceof Expr.Closure))
        .anyMatch(kind::isInstance);
  }

  @Override
  public Stmt stmt(Stmt stmt) {
    if (stmt instanceof Stmt.Break && !isInside(Stmt.Loop.class) && !isInside(Stmt.Switch.class)) {
      report(stmt.at(), "'break' stands outside any loop or switch");
    } else if (stmt instanceof Stmt.Continue && !isInside(Stmt.Loop.class)) {
      report(stmt.at(), "'continue' stands outside any loop");
    } else if (stmt instanceof Stmt.Case && !isInside(Stmt.Switch.class)) {
      report(stmt.at(), "this case stands outside any switch");
    }
    if (stmt instanceof Stmt.Block || stmt instanceof Stmt.Loop || stmt instanceof Stmt.Switch) {
      inside(stmt, () -> stmt.map(this));
    } else {
      stmt.map(this);
    }
    return stmt;
  }

  @Override
  public Expr expr(Expr expr) {
    if (expr instanceof Expr.Ref ref
        && ref.variable().isPerCall()
        && !visible.contains(ref.variable())) {
      report(ref.at(), "'" + ref.variable() + "' is used outside its scope");
    }
    if (expr instanceof Expr.Call call && !unit.isBuiltIn(call)) {
      unit.routine(call.name())
          .filter(
              callee ->
                  !callee.variadic()
                      && callee.attribute("overloadable").isEmpty()
                      && callee.parameters().size() != call.arguments().size())
          .ifPresent(
              callee ->
                  report(
                      call.at(),
                      "'"
                          + call.name()
                          + "' takes "
                          + callee.parameters().size()
                          + " arguments, but gets "
                          + call.arguments().size()));
    }
    if (expr instanceof Expr.Closure) {
      inside(expr, () -> expr.map(this));
    } else {
      expr.map(this);
    }
    return expr;
  }
}
