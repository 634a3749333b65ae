package dev.sluice.internal.compiler.stage;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.rewrite.Pace;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.List;
import java.util.Set;

/** Makes loops spend fuel, and the work-items of a group go through a channel loop in step. */
final class StageLoops extends Rewriter {
  private final Set<String> backward;
  private final StageFunction stage;
  private final Fuel fuel;
  private int labels;

  StageLoops(StageFunction stage, Set<String> backward) {
    this.stage = stage;
    fuel = stage.fuel;
    this.backward = backward;
  }

  @Override
  public Stmt stmt(Stmt original) {
    if (original instanceof Stmt.Label label && backward.contains(label.name())) {
      return Stmt.of(List.of(label, fuel.spend(label)));
    }
    if (original instanceof Stmt.Pragma pragma && !pragma.text().startsWith("OPENCL")) {
      return Stmt.nothing();
    }
    if (!(original instanceof Stmt.Loop before)) {
      return original.map(this);
    }
    Stmt.Loop loop = before.map(this);
    Position at = loop.at();
    Stmt burst =
        Fuel.isSmall(before)
            ? Stmt.nothing()
            : new Burst(stage.channels, stage::cached, stage::isQuiet)
                .of(
                    loop,
                    Quote.expr(at, stage.logs ? "!$0 && !$1->log" : "!$0", stage.many, stage.turn),
                    fuel.left,
                    Fuel.price(before.body()));
    if (stage.single
        || !before.contains(stage::isTransfer)
        || !Pace.staysALoop(before)
        || isOverLanes(before)) {
      return loop.withBody(
              Stmt.of(
                      List.of(
                          Fuel.isSmall(before) ? Stmt.nothing() : fuel.spend(before.body()),
                          burst,
                          loop.body()))
                  .asBlock())
          .withHints(List.of());
    }
    Stmt inStep = Quote.stmt(at, "if ($0) { $1 }", stage.many, Suspension.ITERATION.at(at));
    // One test serves both reasons to stop, as this is the hottest code of a stage.
    Stmt after =
        Fuel.isSmall(before)
            ? inStep
            : fuel.spend(
                before.body(),
                stage.reserve.ref(),
                Quote.stmt(
                    at,
                    "if ($0) { $1 } else { $2 }",
                    stage.many,
                    Suspension.ITERATION.at(at),
                    Suspension.FUEL.at(at)));
    return Stmt.of(
        List.of(
            inStep,
            loop.withBody(
                    Stmt.of(
                            List.of(
                                burst,
                                Lifting.followedBy(loop.body(), after, "sluice_step" + ++labels)))
                        .asBlock())
                .withHints(List.of())));
  }

  @Override
  public Expr expr(Expr expr) {
    return expr;
  }

  /**
   * Returns whether the number in its pragma unrolls a loop over the elements of channel arrays. On
   * a board it is no loop, and each work-item serves all its channels before the next. Going
   * through it in step gives the same streams, but needs depths that the board does not. So it
   * matters only where depths are measured.
   */
  private boolean isOverLanes(Stmt.Loop loop) {
    CountedLoop counted =
        stage.logs && stage.oneCallEach ? CountedLoop.of(loop).orElse(null) : null;
    return counted != null
        && counted.trips().orElse(Long.MAX_VALUE) <= Pace.of(loop).lanes()
        && loop.all(Expr.Call.class).stream()
            .filter(stage::isTransfer)
            .allMatch(
                call ->
                    ChannelCall.of(call).indexes().stream()
                        .anyMatch(index -> index.refersTo(counted.counter())));
  }
}
