package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.language.Operator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** Leaves out the code that constants keep from running, as an FPGA compiler does. */
final class LiveParts {
  private LiveParts() {}

  /** Returns the parts of a node that may run, if some other part cannot. */
  static Optional<List<? extends Node>> of(Node node) {
    if (node instanceof Expr.ValueQuery) {
      return Optional.of(List.of());
    }
    if (node instanceof Expr.Conditional choice) {
      return chosen(choice.condition(), choice.then(), choice.otherwise()).map(List::of);
    }
    if (node instanceof Expr.Binary pair && pair.op().isLazy()) {
      OptionalLong left = Constants.value(pair.left());
      boolean isDecided =
          left.isPresent()
              && (left.getAsLong() != 0) == (pair.op() == Operator.EITHER)
              && Types.of(pair) == Type.Scalar.INT;
      return isDecided ? Optional.of(List.of()) : Optional.empty();
    }
    if (node instanceof Stmt.If branch) {
      return chosen(branch.condition(), branch.then(), branch.otherwise()).map(List::of);
    }
    if (node instanceof Stmt.Switch choice) {
      return fromCase(choice).map(LiveParts::untilJump);
    }
    if (node instanceof Stmt.Loop loop) {
      return neverStarts(loop) ? Optional.of(loop.start()) : Optional.empty();
    }
    if (node instanceof Stmt.Block block) {
      List<Stmt> live = untilJump(block.statements());
      return live.size() < block.statements().size() && !isEntered(block)
          ? Optional.of(live)
          : Optional.empty();
    }
    return Optional.empty();
  }

  private static <T extends Node> Optional<T> chosen(Expr condition, T then, T otherwise) {
    OptionalLong value = Constants.value(condition);
    return value.isEmpty() || isEntered(value.getAsLong() == 0 ? then : otherwise)
        ? Optional.empty()
        : Optional.of(value.getAsLong() == 0 ? otherwise : then);
  }

  private static boolean neverStarts(Stmt.Loop loop) {
    Expr condition = loop.condition();
    return condition != null
        && !loop.bodyFirst()
        && (Constants.is(condition, 0)
            || CountedLoop.of(loop).filter(counted -> counted.trips().orElse(1) == 0).isPresent())
        && !isEntered(loop.body());
  }

  /** Returns whether a jump from outside may lead into some code. */
  private static boolean isEntered(Node code) {
    return code.contains(Stmt.Label.class::isInstance)
        || (code instanceof Stmt stmt && Jumps.isEnteredByCase(stmt));
  }

  /** Returns the statements from the case that a constant selects. */
  private static Optional<List<Stmt>> fromCase(Stmt.Switch choice) {
    List<Stmt> body = choice.body().statements();
    OptionalLong value = Constants.value(choice.value());
    if (value.isEmpty()
        || body.stream().anyMatch(stmt -> !(stmt instanceof Stmt.Case) && isEntered(stmt))) {
      return Optional.empty();
    }
    int start = body.size();
    for (int i = 0; i < body.size(); i++) {
      if (body.get(i) instanceof Stmt.Case label) {
        OptionalLong own = label.value() == null ? value : Constants.value(label.value());
        // Where the low bits alone agree, the conversion of the label decides.
        if (own.isEmpty()
            || (!own.equals(value) && (int) own.getAsLong() == (int) value.getAsLong())) {
          return Optional.empty();
        }
        start = own.equals(value) && (label.value() != null || start == body.size()) ? i : start;
      }
    }
    return Optional.of(body.subList(start, body.size()));
  }

  private static List<Stmt> untilJump(List<Stmt> statements) {
    for (int i = 0; i < statements.size(); i++) {
      if (jumps(statements.get(i))) {
        return statements.subList(0, i + 1);
      }
    }
    return statements;
  }

  /** Returns whether control never passes from a statement without labels to the next. */
  private static boolean jumps(Stmt stmt) {
    if (stmt instanceof Stmt.If branch) {
      return chosen(branch.condition(), branch.then(), branch.otherwise())
          .filter(LiveParts::jumps)
          .isPresent();
    }
    return stmt instanceof Stmt.Block block
        ? block.statements().stream().anyMatch(LiveParts::jumps)
        : stmt instanceof Stmt.Return
            || stmt instanceof Stmt.Break
            || stmt instanceof Stmt.Continue;
  }
}
