package dev.sluice.internal.compiler.coroutine;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Comes back to a suspend point through the code's own loops and branches, skipping statements
 * while the resume variable is set. It is slower than a jump, which crashes PoCL in a kernel with
 * barriers.
 */
final class Reentry {
  private final Variable resume;
  private final UnaryOperator<Stmt> site;
  private final UnaryOperator<Stmt.Declare> bare;

  /** The number of the next site. */
  private int next = 1;

  private int labels;

  /**
   * {@code site} replaces each marker, in source order, and {@code bare} each declaration that has
   * no initialiser.
   */
  Reentry(Variable resume, UnaryOperator<Stmt> site, UnaryOperator<Stmt.Declare> bare) {
    this.resume = resume;
    this.site = site;
    this.bare = bare;
  }

  Stmt.Block block(Stmt.Block block) {
    List<Stmt> statements = block.statements();
    List<Boolean> holds =
        statements.stream().map(stmt -> stmt.contains(Suspension::isMarker)).toList();
    int last = holds.lastIndexOf(true);
    List<Stmt> result = new ArrayList<>();
    List<Stmt> skipped = new ArrayList<>();
    for (int i = 0; i <= last; i++) {
      Stmt stmt = statements.get(i);
      if ((holds.get(i) || stmt instanceof Stmt.Label) && !skipped.isEmpty()) {
        Quote.stmt(Position.GENERATED, "if (!$0) $1", resume, Stmt.of(skipped).asBlock())
            .addTo(result);
        skipped.clear();
      }
      if (stmt instanceof Stmt.Label) {
        // A resumption passes it too, or a loop that a goto closes would have two entries.
        result.add(stmt);
      } else if (holds.get(i)) {
        Stmt entered = enter(stmt);
        (i == last
                ? entered
                : Quote.stmt(stmt.at(), "if ($0 < $1) $2", resume, next, entered.asBlock()))
            .addTo(result);
      } else if (stmt instanceof Stmt.Declare declare) {
        declaration(declare, result, skipped);
      } else {
        skipped.add(stmt);
      }
    }
    result.addAll(statements.subList(last + 1, statements.size()));
    return new Stmt.Block(result, block.at());
  }

  /** The variable stays visible after the statements that a resumption skips. */
  private void declaration(Stmt.Declare declare, List<Stmt> result, List<Stmt> skipped) {
    Variable variable = declare.variable();
    if (variable.constant().isPresent() || declare.initial() == null) {
      result.add(bare.apply(declare));
    } else {
      result.add(new Stmt.Declare(variable, null, declare.at()));
      // Only for a large variable does the space matter, and that moves into the frame.
      Residents.initialisation(
              variable.ref(), Space.GLOBAL, variable, declare.initial(), declare.at())
          .addTo(skipped);
    }
  }

  private Stmt enter(Stmt stmt) {
    if (stmt instanceof Stmt.Block block) {
      return block(block);
    }
    if (stmt instanceof Stmt.If branch) {
      Stmt.Block then = block(branch.then());
      Expr condition =
          Quote.expr(branch.at(), "$0 ? $0 < $1 : !!$2", resume, next, branch.condition());
      return new Stmt.If(condition, then, block(branch.otherwise()), branch.at());
    }
    if (stmt instanceof Stmt.Loop loop) {
      Expr condition =
          loop.condition() == null || loop.bodyFirst()
              ? loop.condition()
              : Quote.expr(loop.at(), "$0 || $1", resume, loop.condition());
      return new Stmt.Loop(
          List.of(),
          condition,
          loop.step(),
          block(loop.body()),
          loop.bodyFirst(),
          List.of(),
          loop.at());
    }
    if (stmt instanceof Stmt.Switch choice) {
      return enterSwitch(choice);
    }
    next++;
    return site.apply(stmt);
  }

  /** The cases become labels, so that a resumption can walk through the body from its top. */
  private Stmt enterSwitch(Stmt.Switch choice) {
    List<Stmt> dispatch = new ArrayList<>();
    Stmt.Block labelled = labelled(choice, () -> "sluice_case_" + ++labels, dispatch);
    return Quote.stmt(
        choice.at(),
        "switch (0) { default: if (!$0) { $1 break; } $2 }",
        resume,
        new Stmt.Switch(choice.value(), Stmt.of(dispatch).asBlock(), choice.at()),
        block(labelled));
  }

  /** Returns a switch's body with labels for cases, and adds each case and its jump to a list. */
  static Stmt.Block labelled(Stmt.Switch choice, Supplier<String> names, List<Stmt> dispatch) {
    return new Rewriter() {
      @Override
      public Stmt stmt(Stmt stmt) {
        if (stmt instanceof Stmt.Case label) {
          String name = names.get();
          dispatch.addAll(List.of(label, new Stmt.Goto(name, label.at())));
          return new Stmt.Label(name, label.at());
        }
        return stmt instanceof Stmt.Switch || Suspension.isMarker(stmt) ? stmt : stmt.map(this);
      }
    }.block(choice.body());
  }
}
