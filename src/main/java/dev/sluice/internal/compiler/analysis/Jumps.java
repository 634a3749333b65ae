package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Questions about how control leaves statements. */
public final class Jumps {
  private Jumps() {}

  /** Returns whether a loop's body has a {@code break} of its own. */
  public static boolean breaks(Stmt body) {
    return own(
        body, Stmt.Break.class, node -> node instanceof Stmt.Loop || node instanceof Stmt.Switch);
  }

  /** Returns whether a loop's body has a {@code continue} of its own. */
  public static boolean continues(Stmt body) {
    return own(body, Stmt.Continue.class, node -> node instanceof Stmt.Loop);
  }

  public static boolean returns(Stmt code) {
    return own(code, Stmt.Return.class, node -> node instanceof Expr.Closure);
  }

  /** Returns whether a switch around the code has a {@code case} in it. */
  public static boolean isEnteredByCase(Stmt code) {
    return own(code, Stmt.Case.class, node -> node instanceof Stmt.Switch);
  }

  private static boolean own(Stmt code, Class<? extends Stmt> kind, Predicate<Node> captures) {
    boolean[] found = {false};
    code.descend(
        node -> {
          found[0] |= kind.isInstance(node);
          return !captures.test(node);
        });
    return found[0];
  }

  /** Returns whether a {@code goto} leaves the code. */
  public static boolean jumpsOut(Stmt code) {
    Set<String> labels =
        code.all(Stmt.Label.class).stream().map(Stmt.Label::name).collect(Collectors.toSet());
    return code.all(Stmt.Goto.class).stream().anyMatch(jump -> !labels.contains(jump.label()));
  }

  /** Returns the labels that a later {@code goto} jumps back to. */
  public static Set<String> backwardLabels(Stmt code) {
    Set<String> seen = new HashSet<>();
    Set<String> found = new HashSet<>();
    code.walk(
        node -> {
          if (node instanceof Stmt.Label label) {
            seen.add(label.name());
          }
          if (node instanceof Stmt.Goto jump && seen.contains(jump.label())) {
            found.add(jump.label());
          }
        });
    return found;
  }

  /** Returns whether a kernel comes to a loop that it can never leave. */
  public static boolean isEndless(Unit unit, Routine kernel) {
    return neverEnds(unit, kernel, 0);
  }

  private static boolean neverEnds(Unit unit, Routine routine, int calls) {
    Set<String> targets =
        routine.body().all(Stmt.Goto.class).stream()
            .map(Stmt.Goto::label)
            .collect(Collectors.toSet());
    return !returns(routine.body()) && neverEnds(unit, routine.body(), targets, calls);
  }

  private static boolean neverEnds(Unit unit, Stmt stmt, Set<String> targets, int calls) {
    if (stmt instanceof Stmt.Block block) {
      for (int i = block.statements().size() - 1; i >= 0; i--) {
        Stmt part = block.statements().get(i);
        if (neverEnds(unit, part, targets, calls)) {
          return true;
        }
        // A goto may pass all that stands before its label.
        if (part.contains(
            node -> node instanceof Stmt.Label label && targets.contains(label.name()))) {
          break;
        }
      }
      return false;
    }
    if (stmt instanceof Stmt.Evaluate evaluate
        && evaluate.expr() instanceof Expr.Call call
        && calls < 8) {
      return unit.routine(call.name())
          .filter(callee -> neverEnds(unit, callee, calls + 1))
          .isPresent();
    }
    return stmt instanceof Stmt.Loop loop
        && Constants.alwaysTrue(loop.condition())
        && !breaks(loop.body())
        && !jumpsOut(loop.body());
  }
}
