package dev.sluice.internal.compiler.coroutine;

import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the variables that may be needed after each suspend point: those in scope that are
 * mentioned later, or in a loop around both.
 */
public final class Liveness {
  /** A variable in scope, with the number of loops that were open at its declaration. */
  private record Visible(Variable variable, int loops) {}

  /** A suspend point, with the start of each loop around it. */
  private record Point(Stmt marker, int step, List<Visible> scope, List<Integer> loopStarts) {}

  private final Map<Variable, Integer> lastUse = new HashMap<>();
  private final List<Point> points = new ArrayList<>();
  private final List<Visible> scope = new ArrayList<>();
  private final List<Integer> loopStarts = new ArrayList<>();
  private final boolean jumpsBack;
  private int step;

  /** The variables that may hold a value at a suspend point before their declaration. */
  final Set<Variable> bypassed = new LinkedHashSet<>();

  public Liveness(Stmt.Block code) {
    jumpsBack = !Jumps.backwardLabels(code).isEmpty();
    if (jumpsBack) {
      code.walk(
          node -> {
            if (node instanceof Stmt.Block block && block.contains(Suspension::isMarker)) {
              findBypassed(block.statements());
            }
          });
    }
    new Rewriter() {
      @Override
      public Expr expr(Expr expr) {
        if (expr instanceof Expr.Ref ref) {
          lastUse.put(ref.variable(), ++step);
        }
        return expr.map(this);
      }

      @Override
      public Stmt stmt(Stmt stmt) {
        int outer = scope.size();
        if (Suspension.isMarker(stmt)) {
          points.add(new Point(stmt, ++step, List.copyOf(scope), List.copyOf(loopStarts)));
        }
        if (stmt instanceof Stmt.Loop loop) {
          // What the start declares lives through all iterations.
          loop.start().forEach(this::stmt);
          loopStarts.add(++step);
          optional(loop.condition());
          block(loop.body());
          optional(loop.step());
          loopStarts.remove(loopStarts.size() - 1);
        } else {
          stmt.map(this);
        }
        scope.subList(outer, scope.size()).clear();
        if (stmt instanceof Stmt.Declare declare) {
          scope.add(new Visible(declare.variable(), loopStarts.size()));
        }
        return stmt;
      }
    }.stmt(code);
  }

  /**
   * A variable lives as long as its block. It keeps its value while one jump goes back before its
   * declaration, and another forward past it.
   */
  private void findBypassed(List<Stmt> statements) {
    for (int i = 0; i < statements.size(); i++) {
      if (statements.get(i) instanceof Stmt.Declare declare
          && declare.variable().constant().isEmpty()) {
        Stmt after = Stmt.of(statements.subList(i + 1, statements.size()));
        Set<String> targets =
            after.all(Stmt.Goto.class).stream().map(Stmt.Goto::label).collect(Collectors.toSet());
        if ((after.contains(Stmt.Label.class::isInstance) || Jumps.isEnteredByCase(after))
            && Stmt.of(statements.subList(0, i))
                .contains(
                    node -> node instanceof Stmt.Label label && targets.contains(label.name()))) {
          bypassed.add(declare.variable());
        }
      }
    }
  }

  public void forEach(BiConsumer<Stmt, List<Variable>> action) {
    for (Point point : points) {
      Stream<Variable> inScope =
          point.scope.stream()
              .filter(
                  visible -> {
                    int from =
                        jumpsBack
                            ? 0
                            : visible.loops < point.loopStarts.size()
                                ? point.loopStarts.get(visible.loops)
                                : point.step;
                    return lastUse.getOrDefault(visible.variable, 0) > from;
                  })
              .map(Visible::variable);
      action.accept(point.marker, Stream.concat(inScope, bypassed.stream()).distinct().toList());
    }
  }
}
