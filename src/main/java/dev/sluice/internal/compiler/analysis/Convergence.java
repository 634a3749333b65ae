package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Proves that all work-items of a group reach certain calls together. A value is uniform if it
 * follows from the kernel's arguments and the group's place alone. Whatever is loaded, or comes
 * from a helper, counts as varying.
 */
public final class Convergence {
  private final Unit unit;
  private final Predicate<Node> wanted;
  private final Set<String> holders;
  private final Set<Variable> varying = new HashSet<>();

  /** The loops, switches and bodies in which some work-items may jump and others not. */
  private final Set<Node> split = Collections.newSetFromMap(new IdentityHashMap<>());

  private final Set<String> entered = new HashSet<>();
  private boolean proven = true;

  private Convergence(Unit unit, Predicate<Node> wanted) {
    this.unit = unit;
    this.wanted = wanted;
    holders = unit.reaching(wanted);
  }

  public static boolean holds(Unit unit, Routine kernel, Predicate<Node> wanted) {
    Convergence proof = new Convergence(unit, wanted);
    int before;
    do {
      before = proof.varying.size() + proof.split.size();
      proof.routine(kernel, false);
    } while (proof.proven && proof.varying.size() + proof.split.size() > before);
    return proof.proven;
  }

  private void routine(Routine routine, boolean apart) {
    if (entered.add(routine.name())) {
      varying.addAll(Uses.escaping(routine.body()));
      new Walk(apart).stmt(routine.body());
      entered.remove(routine.name());
    }
  }

  private boolean varies(Expr value) {
    return !Uses.isArithmetic(value)
        || value.contains(
            node ->
                (node instanceof Expr.Ref ref && varying.contains(ref.variable()))
                    || node.is(BuiltIn.GET_GLOBAL_ID)
                    || node.is(BuiltIn.GET_LOCAL_ID)
                    || node.is(BuiltIn.GET_GLOBAL_LINEAR_ID)
                    || node.is(BuiltIn.GET_LOCAL_LINEAR_ID));
  }

  /** One visit of a routine's body, in source order. */
  private final class Walk extends Rewriter {
    private final Deque<Stmt> around = new ArrayDeque<>();

    /** Whether a varying condition governs this place. */
    private boolean apart;

    /** Whether some work-items may have left for good. */
    private boolean left;

    Walk(boolean apart) {
      this.apart = apart;
    }

    private boolean isApart() {
      return apart || left || around.stream().anyMatch(split::contains);
    }

    @Override
    public Stmt stmt(Stmt stmt) {
      if (stmt instanceof Stmt.Declare declare
          && declare.initial() != null
          && varies(declare.initial())) {
        varying.add(declare.variable());
      }
      if (isApart() && (stmt instanceof Stmt.Break || stmt instanceof Stmt.Continue)) {
        around.stream()
            .filter(outer -> stmt instanceof Stmt.Break || outer instanceof Stmt.Loop)
            .findFirst()
            .ifPresent(split::add);
      } else if (isApart() && (stmt instanceof Stmt.Return || stmt instanceof Stmt.Goto)) {
        split.addAll(around);
        left = true;
        // A jump backwards parts the work-items in code that was already visited.
        proven &= stmt instanceof Stmt.Return;
      }
      Expr condition =
          stmt instanceof Stmt.If branch
              ? branch.condition()
              : stmt instanceof Stmt.Loop loop
                  ? loop.condition()
                  : stmt instanceof Stmt.Switch choice ? choice.value() : null;
      boolean outer = apart;
      if (stmt instanceof Stmt.If branch) {
        expr(branch.condition());
        apart |= varies(branch.condition());
        stmt(branch.then());
        stmt(branch.otherwise());
      } else if (stmt instanceof Stmt.Loop || stmt instanceof Stmt.Switch) {
        apart |= condition != null && varies(condition);
        around.push(stmt);
        stmt.map(this);
        around.pop();
      } else {
        stmt.map(this);
      }
      apart = outer;
      return stmt;
    }

    @Override
    public Expr expr(Expr expr) {
      proven &= !(wanted.test(expr) && isApart());
      expr.written()
          .flatMap(Uses::root)
          .filter(
              variable ->
                  isApart()
                      || varies(expr.written().get())
                      || (expr instanceof Expr.Assign assign && varies(assign.value())))
          .ifPresent(varying::add);
      if (expr instanceof Expr.Call call && holders.contains(call.name())) {
        for (Routine callee : unit.callees(call)) {
          IntStream.range(0, Math.min(call.arguments().size(), callee.parameters().size()))
              .filter(i -> varies(call.argument(i)))
              .forEach(i -> varying.add(callee.parameters().get(i)));
          Convergence.this.routine(callee, isApart());
        }
      }
      boolean outer = apart;
      apart |=
          expr instanceof Expr.Conditional choice
              ? varies(choice.condition())
              : expr instanceof Expr.Binary pair && pair.op().isLazy() && varies(pair.left());
      expr.map(this);
      apart = outer;
      return expr;
    }
  }
}
