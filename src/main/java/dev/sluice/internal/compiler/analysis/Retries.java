package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the pipe calls that a loop repeats until they succeed. */
public final class Retries {
  private final Unit unit;
  private final Set<String> holders;
  private final Set<Position> retried = new HashSet<>();

  /** Returns the places of the calls whose result decides whether a loop ends. */
  public static Set<Position> in(Unit unit) {
    Retries self = new Retries(unit);
    for (Routine routine : unit.routines()) {
      if (self.holders.contains(routine.name())) {
        routine.body().all(Stmt.Loop.class).forEach(self::examine);
        if (!Jumps.backwardLabels(routine.body()).isEmpty()) {
          self.mark(routine.body());
        }
      }
    }
    return self.retried;
  }

  private Retries(Unit unit) {
    this.unit = unit;
    holders = unit.reaching(Retries::canFail);
  }

  /** Returns whether a node is a pipe call that fails when the pipe is full or empty. */
  public static boolean canFail(Node node) {
    return node instanceof Expr.Call call
        && call.arguments().size() == 2
        && (call.is(BuiltIn.READ_PIPE)
            || call.is(BuiltIn.WRITE_PIPE)
            || call.builtIn().reservesPackets());
  }

  /**
   * Grows the set of expressions that decide the exit, through assignments and the branches around
   * them.
   */
  private void examine(Stmt.Loop loop) {
    List<Expr> deciding = new ArrayList<>();
    Set<Variable> variables = new HashSet<>();
    int before = -1;
    while (variables.size() > before) {
      before = variables.size();
      deciding.clear();
      Optional.ofNullable(loop.condition()).ifPresent(deciding::add);
      loop.walk(
          node -> {
            if (node instanceof Stmt.Declare declare
                && declare.initial() != null
                && variables.contains(declare.variable())) {
              deciding.add(declare.initial());
            }
            if (node instanceof Expr.Assign assign
                && Uses.root(assign.target()).filter(variables::contains).isPresent()) {
              deciding.add(assign.value());
            }
            if (node instanceof Expr.Call call
                && !Collections.disjoint(Uses.escaping(call), variables)
                && holders.contains(call.name())) {
              deciding.add(call);
            }
            if (node instanceof Stmt.If branch
                && Stream.of(branch.then(), branch.otherwise())
                    .anyMatch(
                        side ->
                            leaves(side)
                                || !Collections.disjoint(Uses.modified(side), variables))) {
              deciding.add(branch.condition());
            }
            if (node instanceof Stmt.Switch choice && leaves(choice.body())) {
              deciding.add(choice.value());
            }
          });
      deciding.forEach(expr -> variables.addAll(expr.variables()));
    }
    deciding.forEach(this::mark);
  }

  private static boolean leaves(Stmt code) {
    return Jumps.breaks(code)
        || Jumps.continues(code)
        || Jumps.returns(code)
        || Jumps.jumpsOut(code);
  }

  private void mark(Node code) {
    for (Expr.Call call : code.all(Expr.Call.class)) {
      if (canFail(call)) {
        retried.add(call.at());
      }
      if (holders.contains(call.name())) {
        unit.callees(call).stream()
            .flatMap(callee -> unit.reachableFrom(callee).stream())
            .flatMap(routine -> routine.body().all(Expr.Call.class).stream())
            .filter(Retries::canFail)
            .forEach(inner -> retried.add(inner.at()));
      }
    }
  }
}
