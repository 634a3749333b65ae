package dev.sluice.internal.compiler.stage;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.syntax.Quote;

/**
 * Counts the work of a serial stage, so that it stops after a while and the host can check
 * deadlines.
 */
final class Fuel {
  /** Loops that cost less than this spend no fuel of their own. */
  private static final long SMALL_LOOP = 4096;

  private static final int NODES_PER_FUEL = 32;

  /** What is left of it in this turn. */
  final Variable left = Variable.automatic("sluice_fuel", Type.Scalar.LONG);

  static boolean jumpsBack(Stmt code) {
    return !Jumps.backwardLabels(code).isEmpty();
  }

  static boolean isLongLoop(Node node) {
    return node instanceof Stmt.Loop loop && !isSmall(loop);
  }

  static boolean isSmall(Stmt.Loop loop) {
    return loop.all(Stmt.Loop.class).stream()
            .allMatch(
                part ->
                    (part.bodyFirst() && Constants.is(requireNonNull(part.condition()), 0))
                        || CountedLoop.of(part)
                            .filter(counted -> counted.trips().isPresent())
                            .isPresent())
        && CountedLoop.cost(loop) < SMALL_LOOP * 8;
  }

  Stmt spend(Node code) {
    return spend(code, Expr.number(0), Suspension.FUEL.at(code.at()));
  }

  Stmt spend(Node code, Expr least, Stmt stop) {
    return Quote.stmt(code.at(), "if (($0 -= $1) < $2) { $3 }", left, price(code), least, stop);
  }

  static long price(Node code) {
    return 1 + Math.min(CountedLoop.cost(code), SMALL_LOOP * 8) / NODES_PER_FUEL;
  }
}
