package dev.sluice.internal.compiler.loop;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A stage as code before, a nest of counted loops, and code after. An autorun kernel has no levels,
 * and runs for as long as it has input.
 */
public record LoopNest(
    List<Stmt> prologue, List<Level> levels, Stmt.Block body, Stmt.Block epilogue) {
  /** A loop of the nest, and the declarations between it and the next. */
  public record Level(CountedLoop loop, List<Stmt> declarations) {}

  static LoopNest of(Routine kernel, ChannelGraph channels, int mostLevels) {
    List<Stmt> statements = flattened(kernel.body());
    int first =
        (int) statements.stream().takeWhile(stmt -> !stmt.contains(channels::isCall)).count();
    Stmt.Block nothing = Stmt.nothing().asBlock();
    boolean autorun = ChannelGraph.isAutorun(kernel);
    if (first == statements.size()
        || !(statements.get(first) instanceof Stmt.Loop found)
        || (autorun && first < statements.size() - 1)) {
      if (autorun && !Jumps.isEndless(new Unit(List.of()), kernel)) {
        return new LoopNest(List.of(), List.of(), kernel.body(), nothing);
      }
      throw new Obstacle(
          first == statements.size() ? kernel.at() : statements.get(first).at(),
          "it uses a channel outside its one loop");
    }
    List<Stmt> prologue = new ArrayList<>(statements.subList(0, first));
    Stmt.Loop loop = found.withBody(withoutContinues(flattened(found.body())));
    if (autorun) {
      if (!loop.start().isEmpty()
          || loop.step() != null
          || !Constants.alwaysTrue(loop.condition())) {
        throw new Obstacle(loop.at(), "an autorun kernel counts its iterations");
      }
      return new LoopNest(prologue, List.of(), loop.body(), nothing);
    }
    loop = withOneCounter(loop, prologue);
    List<Level> levels = new ArrayList<>();
    while (true) {
      Position at = loop.at();
      CountedLoop counted =
          CountedLoop.of(loop)
              .orElseThrow(() -> new Obstacle(at, "the loop is not a plain counted one"));
      List<Stmt> inner = flattened(loop.body());
      List<Stmt> declarations =
          inner.stream()
              .takeWhile(
                  stmt ->
                      stmt instanceof Stmt.Declare declare
                          && (declare.initial() == null || Uses.isArithmetic(declare.initial())))
              .toList();
      if (levels.size() + 1 == mostLevels
          || declarations.size() != inner.size() - 1
          || !(inner.get(inner.size() - 1) instanceof Stmt.Loop next)
          || !next.contains(channels::isCall)
          || CountedLoop.of(next).isEmpty()) {
        levels.add(new Level(counted, List.of()));
        return new LoopNest(
            prologue,
            levels,
            withoutContinues(inner),
            Stmt.of(statements.subList(first + 1, statements.size())).asBlock());
      }
      levels.add(new Level(counted, declarations));
      loop = next;
    }
  }

  /** Turns {@code if (c) continue; rest} into {@code if (!c) rest}. */
  private static Stmt.Block withoutContinues(List<Stmt> body) {
    for (int i = 0; i < body.size(); i++) {
      if (body.get(i) instanceof Stmt.If skip
          && skip.otherwise().statements().isEmpty()
          && flattened(skip.then()).size() == 1
          && flattened(skip.then()).get(0) instanceof Stmt.Continue) {
        return Quote.stmt(
                skip.at(),
                "$0 if (!$1) $2",
                Stmt.of(body.subList(0, i)),
                skip.condition(),
                withoutContinues(body.subList(i + 1, body.size())))
            .asBlock();
      }
    }
    return Stmt.of(body).asBlock();
  }

  /**
   * Leaves only the tested variable in the loop's head, and brings its start and step there if they
   * stand elsewhere.
   */
  private static Stmt.Loop withOneCounter(Stmt.Loop loop, List<Stmt> prologue) {
    if (CountedLoop.of(loop).isPresent()
        || loop.bodyFirst()
        || Jumps.continues(loop.body())
        || !(loop.condition() instanceof Expr.Binary test)
        || !(test.left() instanceof Expr.Ref tested)) {
      return loop;
    }
    Variable counter = tested.variable();
    loop.start().forEach(start -> prologue.addAll(flattened(start)));
    List<Stmt> body = new ArrayList<>(flattened(loop.body()));
    body.addAll(loop.step() == null ? List.of() : commaParts(loop.step()));
    Stmt step = last(body, counter);
    Expr initial = Uses.assigned(last(prologue, counter), counter);
    if (initial == null
        || !(step instanceof Stmt.Evaluate stepping)
        || Uses.escaping(Stmt.of(prologue)).contains(counter)
        || !Collections.disjoint(initial.variables(), Uses.modified(Stmt.of(prologue)))) {
      return loop;
    }
    body.remove(body.lastIndexOf(step));
    return new Stmt.Loop(
        Quote.stmt(loop.at(), "$0 = $1;", counter, initial).asBlock().statements(),
        test,
        stepping.expr(),
        Stmt.of(body).asBlock(),
        false,
        List.of(),
        loop.at());
  }

  private static @Nullable Stmt last(List<Stmt> code, Variable variable) {
    return code.stream()
        .filter(
            stmt -> stmt.variables().contains(variable) || Uses.declared(stmt).contains(variable))
        .reduce((a, b) -> b)
        .orElse(null);
  }

  private static List<Stmt> commaParts(Expr expr) {
    return expr instanceof Expr.Binary comma && comma.spelling().equals(",")
        ? Stream.concat(commaParts(comma.left()).stream(), commaParts(comma.right()).stream())
            .toList()
        : List.of(new Stmt.Evaluate(expr));
  }

  /** Returns the statements of nested blocks in a row, without pragmas and fences. */
  static List<Stmt> flattened(Stmt stmt) {
    if (stmt instanceof Stmt.Block || stmt instanceof Stmt.Several) {
      return stmt.asBlock().statements().stream()
          .flatMap(part -> flattened(part).stream())
          .toList();
    }
    boolean idle =
        stmt instanceof Stmt.Pragma
            || (stmt instanceof Stmt.Evaluate evaluate && evaluate.expr().is(BuiltIn.MEM_FENCE));
    return idle
        ? List.of()
        : stmt instanceof Stmt.Evaluate both && both.expr() instanceof Expr.Binary
            ? commaParts(both.expr())
            : List.of(stmt);
  }

  LoopNest with(List<Stmt> newPrologue, Stmt newBody) {
    return new LoopNest(newPrologue, levels, newBody.asBlock(), epilogue);
  }

  List<CountedLoop> loops() {
    return levels.stream().map(Level::loop).toList();
  }

  /** Returns all that each work-item runs. */
  Stmt.Block repeated() {
    List<Stmt> all = new ArrayList<>(prologue);
    levels.forEach(level -> all.addAll(level.declarations));
    all.add(body);
    return Stmt.of(all).asBlock();
  }
}
