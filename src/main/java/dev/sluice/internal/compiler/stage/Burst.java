package dev.sluice.internal.compiler.stage;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.coroutine.GroupCalls;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs as many iterations of a short channel loop as its rings are sure to allow, with no test at
 * each call. It stands at the top of the loop's body, which then takes the iteration that may have
 * to wait. A loop that polls the host has a burst while that ring is empty.
 */
final class Burst extends ChannelRule {
  private static final long LARGEST_BODY = 200;
  private static final long MOST_ITERATIONS = 4_096;

  private final ChannelGraph channels;
  private final Function<ChannelCall, @Nullable CachedEnd> ends;
  private final Predicate<ChannelCall> isQuiet;

  /** {@code isQuiet} tells the polls whose rings get no element during a stage's turn. */
  Burst(
      ChannelGraph channels,
      Function<ChannelCall, @Nullable CachedEnd> ends,
      Predicate<ChannelCall> isQuiet) {
    this.isQuiet = isQuiet;
    this.channels = channels;
    this.ends = ends;
  }

  /**
   * Returns the burst of a loop, or nothing. It runs only if {@code alone}, and spends so much fuel
   * for each iteration.
   */
  Stmt of(Stmt.Loop loop, Expr alone, Variable fuel, long price) {
    List<ChannelCall> calls =
        loop.body().all(Expr.Call.class).stream()
            .filter(channels::isCall)
            .map(ChannelCall::of)
            .toList();
    if (!isPlain(loop)
        || calls.stream().noneMatch(ChannelCall::blocking)
        || calls.stream()
            .anyMatch(
                call -> !(call.blocking() || isQuiet.test(call)) || ends.apply(call) == null)) {
      return Stmt.nothing();
    }
    Map<CachedEnd, Integer> counts = new LinkedHashMap<>();
    calls.stream()
        .filter(ChannelCall::blocking)
        .forEach(call -> counts.merge(requireNonNull(ends.apply(call)), 1, Integer::sum));
    Position at = loop.at();
    Expr sure = Expr.number(MOST_ITERATIONS);
    for (Map.Entry<CachedEnd, Integer> count : counts.entrySet()) {
      sure =
          Quote.expr(
              at,
              "min((long)$0, (long)($1 - $2) / $3)",
              sure,
              count.getKey().limit(),
              count.getKey().next(),
              count.getValue());
    }
    for (ChannelCall poll : calls.stream().filter(call -> !call.blocking()).toList()) {
      CachedEnd end = requireNonNull(ends.apply(poll));
      sure = Quote.expr(at, "$0 < $1 ? 0 : $2", end.next(), end.limit(), sure);
    }
    Variable left = Variable.automatic("sluice_left", Type.Scalar.LONG);
    return Quote.stmt(
        at,
        "{ $0 if ($2 && $1 > 1) { $3 -= $1 * $4; for (; $1 > 0; $1--) { $5 $6 if (!$7) break; } $3"
            + " += $1 * $4; if ($1 > 0) break; } }",
        new Stmt.Declare(left, sure),
        left,
        alone,
        fuel,
        price,
        Lifting.replace(Rewriter.withFreshVariables().block(loop.body()), channels::isCall, this),
        loop.step() == null ? Stmt.nothing() : new Stmt.Evaluate(loop.step()),
        Objects.requireNonNullElse(loop.condition(), Expr.number(1)));
  }

  /**
   * Returns whether a loop is short, runs straight through, and can stop only at the channel calls
   * of its body.
   */
  private boolean isPlain(Stmt.Loop loop) {
    return CountedLoop.cost(loop.body()) <= LARGEST_BODY
        && !Jumps.breaks(loop.body())
        && !Jumps.continues(loop.body())
        && Stream.of(loop.condition(), loop.step())
            .filter(Objects::nonNull)
            .noneMatch(
                head ->
                    head.contains(
                        node ->
                            channels.isCall(node)
                                || GroupCalls.needsInlining(node)
                                || node instanceof Expr.Statements))
        && !loop.body()
            .contains(
                node ->
                    node instanceof Stmt.Loop
                        || node instanceof Stmt.Label
                        || node instanceof Stmt.Goto
                        || node instanceof Stmt.Case
                        || GroupCalls.needsInlining(node)
                        || (node instanceof Stmt.Declare declare
                            && (declare.variable().type().isArray()
                                || declare.variable().type().space() == Space.LOCAL)));
  }

  @Override
  protected void transfer(ChannelCall call, Expr value, Expr moved, Lifting.Output out) {
    Position at = call.call().at();
    if (!call.blocking()) {
      out.emit(Quote.stmt(at, "$0 = false;", moved));
      return;
    }
    out.emit(
        Quote.stmt(
            at,
            call.writes() ? "$0 = $1;" : "$1 = $0;",
            requireNonNull(ends.apply(call)).slot(at),
            value));
  }
}
