package dev.sluice.internal.compiler.stage;

import dev.sluice.internal.compiler.analysis.BarrierPlaces;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.rewrite.Pace;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Makes a stage count the cycles of an ideal pipeline. An iteration owes its loop's interval, less
 * what the loops inside it spend, and pays at its end. A work-item owes one cycle in the same way.
 *
 * <pre>
 * for (...) body;   becomes   for (...) { owed = 1; body; write_channel_intel(clock, owed); }
 * </pre>
 *
 * <p>A payment is a write to a channel that does not exist, so that it keeps its place among the
 * real calls when {@link ShiftRegisters} rewrites the stage.
 */
final class Ticks extends Rewriter {
  private static final Variable CLOCK =
      new Variable(
          "sluice_clock",
          new Type.Channel(Type.Scalar.LONG),
          Variable.Kind.PROGRAM,
          List.of(),
          Position.GENERATED);

  /** The work-item, or a loop that the code is in. */
  private record Level(Variable owed, Stmt code) {}

  private final List<Level> levels = new ArrayList<>();
  private final ChannelGraph channels;
  private final Routine kernel;
  private final Set<String> backward;
  private int labels;

  private Ticks(ChannelGraph channels, Routine kernel, Stmt body) {
    this.channels = channels;
    this.kernel = kernel;
    backward = Jumps.backwardLabels(body);
  }

  static Routine counted(Unit unit, ChannelGraph channels, Routine kernel) {
    Stmt.Block body =
        Lifting.inline(
            unit,
            kernel.body(),
            node ->
                channels.isCall(node) || (node instanceof Stmt.Loop loop && Pace.staysALoop(loop)));
    Ticks ticks = new Ticks(channels, kernel, body);
    Stmt start = new Stmt.Declare(ticks.enter(body), Expr.number(1));
    return kernel.withBody(
        Stmt.of(
            Generated.concat(
                List.of(start),
                ticks.block(body).statements(),
                List.of(ticks.pay(0, kernel.at())))));
  }

  static boolean isTick(Expr.Call call) {
    return call.argument(0).refersTo(CLOCK);
  }

  /** A compiler cannot unroll a loop whole if a kernel's argument ends it. */
  private Pace pace(Stmt.Loop loop) {
    Pace asked = Pace.of(loop);
    Expr condition = loop.condition();
    return asked.isUnrolledWhole()
            && condition != null
            && !Collections.disjoint(condition.variables(), kernel.parameters())
            && CountedLoop.of(loop).isPresent()
        ? new Pace(asked.interval(), 1)
        : asked;
  }

  private boolean takesCycles(Node node) {
    return node instanceof Stmt.Loop loop
        && !BarrierPlaces.runsOnce(loop)
        && !pace(loop).isUnrolledWhole();
  }

  private Variable enter(Stmt code) {
    Variable owed = Variable.automatic("sluice_owed", Type.Scalar.LONG);
    levels.add(new Level(owed, code));
    return owed;
  }

  /** Spends cycles, which count for so many of the outer levels. */
  private Stmt spend(Expr cycles, int outer, Position at) {
    List<Stmt> parts = new ArrayList<>();
    for (Level level : levels.subList(0, outer)) {
      parts.add(Quote.stmt(at, "$0 = $0 > $1 ? $0 - $1 : 0;", level.owed, cycles));
    }
    parts.add(Quote.stmt(at, "write_channel_intel($0, $1);", CLOCK, cycles));
    return Stmt.of(parts);
  }

  private Stmt pay(int level, Position at) {
    Variable owed = levels.get(level).owed;
    return Quote.stmt(at, "$0 $1 = 0;", spend(owed.ref(), level, at), owed);
  }

  /** Returns a jump after the payments of the levels that it leaves. */
  private Stmt leaving(Stmt jump, Predicate<Node> isTarget) {
    List<Stmt> parts = new ArrayList<>();
    for (int level = levels.size() - 1;
        level >= 0 && !levels.get(level).code.contains(isTarget);
        level--) {
      parts.add(pay(level, jump.at()));
    }
    parts.add(jump);
    return Stmt.of(parts);
  }

  @Override
  public Stmt stmt(Stmt stmt) {
    if (stmt instanceof Stmt.Return) {
      return leaving(stmt, node -> false);
    }
    if (stmt instanceof Stmt.Goto jump) {
      return Stmt.of(
          List.of(
              backward.contains(jump.label())
                  ? spend(Expr.number(1), levels.size(), jump.at())
                  : Stmt.nothing(),
              leaving(
                  jump,
                  node -> node instanceof Stmt.Label label && label.name().equals(jump.label()))));
    }
    return takesCycles(stmt) ? loop((Stmt.Loop) stmt) : stmt.map(this);
  }

  @Override
  public Expr expr(Expr expr) {
    return expr instanceof Expr.Closure ? expr : expr.map(this);
  }

  private Stmt loop(Stmt.Loop loop) {
    Pace pace = pace(loop);
    Position at = loop.at();
    OptionalLong trips = CountedLoop.of(loop).map(CountedLoop::trips).orElse(OptionalLong.empty());
    if (trips.isPresent() && pace.lanes() > 1 && trips.getAsLong() <= pace.lanes()) {
      return loop.map(this);
    }
    // A loop that pays at once stays as it is, and may still be seen to shift an array.
    if (trips.isPresent()
        && !Jumps.breaks(loop.body())
        && !loop.body()
            .contains(
                node ->
                    channels.isCall(node)
                        || takesCycles(node)
                        || node instanceof Stmt.Goto
                        || node instanceof Stmt.Return)) {
      return Stmt.of(
          List.of(loop, spend(Expr.number(pace.cycles(trips.getAsLong())), levels.size(), at)));
    }
    Variable owed = enter(loop.body());
    Stmt.Block body = block(loop.body());
    Stmt pay = pay(levels.size() - 1, at);
    levels.remove(levels.size() - 1);
    Stmt declare = new Stmt.Declare(owed, Expr.number(pace.interval()));
    Stmt owe = Quote.stmt(at, "$0 = $1;", owed, pace.interval());
    if (pace.lanes() == 1) {
      Stmt each = Stmt.of(List.of(owe, Lifting.followedBy(body, pay, "sluice_pay" + ++labels)));
      return Jumps.breaks(body)
          ? Quote.stmt(
              at, "{ $0 $1 = 0; $2 $3 }", declare, owed, loop.withBody(each.asBlock()), pay)
          : Quote.stmt(at, "{ $0 $1 }", declare, loop.withBody(each.asBlock()));
    }
    // The lane runs from 1 to the number of lanes in the first pass, and on from there in later
    // ones.
    Variable lane = Variable.automatic("sluice_lane", Type.Scalar.LONG);
    Stmt each =
        Quote.stmt(
            at,
            "if ($0 == $1 || $0 == 2 * $1) { $2 $3 $0 = $1; } $0++; $4",
            lane,
            pace.lanes(),
            pay,
            owe,
            body);
    return Quote.stmt(
        at,
        "{ $0 $1 $2 if ($3 > $4) { $5 } }",
        declare,
        new Stmt.Declare(lane, Expr.number(0)),
        loop.withBody(each.asBlock()),
        lane,
        pace.lanes(),
        pay);
  }
}
