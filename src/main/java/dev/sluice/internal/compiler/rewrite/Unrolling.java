package dev.sluice.internal.compiler.rewrite;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.Predicate;

/**
 * Unrolls some loops with constant ends, so that the indexes and conditions in them become
 * constants.
 */
public final class Unrolling extends Rewriter {
  private final Predicate<Stmt.Loop> wanted;
  private final long mostTrips;
  private final Map<Variable, Expr> constants = new HashMap<>();
  private long nodesLeft;

  /** {@code wanted} is asked once for each loop, in the order of the source. */
  public Unrolling(Predicate<Stmt.Loop> wanted, long mostTrips, long mostNodes) {
    this.wanted = wanted;
    this.mostTrips = mostTrips;
    nodesLeft = mostNodes;
  }

  @Override
  public Expr expr(Expr expr) {
    return constants.isEmpty() ? expr : substituting(constants).expr(expr);
  }

  @Override
  public Stmt stmt(Stmt stmt) {
    if (stmt instanceof Stmt.Block block) {
      noteConstants(block);
    }
    if (stmt instanceof Stmt.If branch
        && Constants.value(expr(branch.condition())).isPresent()
        && !branch.contains(node -> node instanceof Stmt.Label || node instanceof Stmt.Case)) {
      return stmt(Constants.is(expr(branch.condition()), 0) ? branch.otherwise() : branch.then());
    }
    if (!(stmt instanceof Stmt.Loop loop)) {
      return stmt.map(this);
    }
    CountedLoop counted = wanted.test(loop) ? CountedLoop.of(loop).orElse(null) : null;
    long trips = counted == null ? -1 : counted.trips(this::expr).orElse(-1);
    long nodes = counted == null ? 1 : loop.body().all(Node.class).size();
    if (counted == null
        || trips < 0
        || trips > Math.min(mostTrips, nodesLeft / nodes)
        || Jumps.breaks(loop.body())
        || Jumps.continues(loop.body())
        || loop.contains(Stmt.Label.class::isInstance)) {
      return loop.map(this).withHints(List.of());
    }
    nodesLeft -= trips * nodes;
    long first = counted.first(this::expr).orElseThrow();
    LongFunction<Expr> value =
        i ->
            new Expr.Cast(
                counted.counter().type(), Expr.number(first + i * counted.stride()), loop.at());
    List<Stmt> parts = new ArrayList<>();
    for (long i = 0; i < trips; i++) {
      parts.add(
          stmt(
              withFreshVariables()
                  .stmt(
                      substituting(Map.of(counted.counter(), value.apply(i))).block(loop.body()))));
    }
    if (!(loop.start().get(0) instanceof Stmt.Declare)) {
      parts.add(Quote.stmt(loop.at(), "$0 = $1;", counted.counter(), value.apply(trips)));
    }
    return Stmt.of(parts).asBlock();
  }

  private void noteConstants(Stmt.Block block) {
    Set<Variable> modified = null;
    for (Stmt part : block.statements()) {
      if (part instanceof Stmt.Declare declare
          && declare.initial() != null
          && declare.variable().kind() == Variable.Kind.AUTOMATIC) {
        OptionalLong value =
            Constants.value(
                new Expr.Cast(declare.variable().type(), expr(declare.initial()), declare.at()));
        modified = modified == null && value.isPresent() ? changedOrAddressed(block) : modified;
        if (value.isPresent() && !requireNonNull(modified).contains(declare.variable())) {
          constants.put(
              declare.variable(),
              new Expr.Cast(
                  declare.variable().type().unqualified(),
                  Expr.number(value.getAsLong()),
                  declare.at()));
        }
      }
    }
  }

  private static Set<Variable> changedOrAddressed(Stmt code) {
    Set<Variable> found = Uses.modified(code);
    found.addAll(Uses.escaping(code));
    return found;
  }

  /** Returns a rewriter whose copies declare variables of their own. */
  public static Rewriter withFreshVariables() {
    return new Rewriter() {
      @Override
      protected Variable declared(Variable variable) {
        return variable.copy(variable.type(), variable.kind());
      }
    };
  }
}
