package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.language.Operator;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Follows the flags of barriers back through variables and the parameters of helpers. */
final class GlobalFences {
  private static final Set<String> OTHER_FLAGS =
      Set.of("CLK_LOCAL_MEM_FENCE", "CLK_IMAGE_MEM_FENCE", "CLK_CHANNEL_MEM_FENCE");

  /** All that each variable is given, for those that never change. */
  private final Map<Variable, List<Expr>> values = new HashMap<>();

  GlobalFences(Unit unit) {
    List<Node> code =
        Stream.<Node>concat(
                unit.all(Stmt.Declare.class).stream(), unit.routines().stream().map(Routine::body))
            .toList();
    code.forEach(part -> part.walk(node -> note(unit, node)));
    code.forEach(part -> values.keySet().removeAll(Uses.modified(part)));
    // A program's variable can also change under the name of another declaration.
    values.keySet().removeIf(Uses::isProgramVariable);
  }

  private void note(Unit unit, Node node) {
    if (node instanceof Stmt.Declare declare && declare.initial() != null) {
      values.put(declare.variable(), List.of(declare.initial()));
    } else if (node instanceof Expr.Call call) {
      for (Routine callee : unit.callees(call)) {
        int known = Math.min(callee.parameters().size(), call.arguments().size());
        for (int i = 0; i < known && !callee.isKernel(); i++) {
          values
              .computeIfAbsent(callee.parameters().get(i), parameter -> new ArrayList<>())
              .add(call.argument(i));
        }
      }
    }
  }

  /** Returns whether some flags are sure to lack the global fence. */
  boolean isNeverIn(Expr flags) {
    return Graphs.<Expr>reachable(List.of(flags), this::sources).stream()
        .filter(part -> sources(part).isEmpty())
        .allMatch(
            part ->
                part instanceof Expr.Name name
                    ? OTHER_FLAGS.contains(name.text())
                    : Constants.is(part, 0));
  }

  /** Returns the expressions from which one takes all its bits, or none if they are not known. */
  private List<Expr> sources(Expr flags) {
    if (flags instanceof Expr.Ref ref) {
      return values.getOrDefault(ref.variable(), List.of());
    }
    if (flags instanceof Expr.Cast cast) {
      return List.of(cast.operand());
    }
    if (flags instanceof Expr.Conditional choice) {
      return List.of(choice.then(), choice.otherwise());
    }
    return flags instanceof Expr.Binary pair && pair.op() == Operator.OR
        ? List.of(pair.left(), pair.right())
        : List.of();
  }
}
