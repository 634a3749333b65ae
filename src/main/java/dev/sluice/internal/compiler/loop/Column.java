package dev.sluice.internal.compiler.loop;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.Collections;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The index that comes round once a row, by which a loop addresses its line buffers. A loop has at
 * most one.
 */
final class Column implements Predicate<Expr> {
  private final LoopNest nest;
  private final UnaryOperator<Expr> spelledOut;
  private final Map<Variable, Expr> periods;
  private final Set<Variable> modified;
  private @Nullable Expr chosen;
  private Function<UnaryOperator<Expr>, OptionalLong> length = known -> OptionalLong.of(1);

  /**
   * {@code periods} are those of the counters that wrap round, and that change only after their
   * last use as an index.
   */
  Column(
      LoopNest nest,
      UnaryOperator<Expr> spelledOut,
      Map<Variable, Expr> periods,
      Set<Variable> modified) {
    this.nest = nest;
    this.spelledOut = spelledOut;
    this.periods = periods;
    this.modified = modified;
  }

  @Override
  public boolean test(Expr given) {
    Expr index = spelledOut.apply(given);
    while (index instanceof Expr.Cast cast
        && cast.type().isIntegral()
        && cast.type().scalar().bytes() >= 4) {
      index = cast.operand();
    }
    if (nest.levels().isEmpty()) {
      return false;
    }
    CountedLoop inner = nest.loops().get(nest.levels().size() - 1);
    if (index instanceof Expr.Binary masked
        && masked.spelling().equals("&")
        && Long.bitCount(Constants.value(masked.right()).orElse(-1) + 1) == 1) {
      index =
          new Expr.Binary(
              requireNonNull(Operator.infix("%")),
              masked.left(),
              Expr.number(Constants.value(masked.right()).orElseThrow() + 1),
              masked.at());
    }
    if (chosen != null) {
      return Reduction.isSame(index, chosen);
    }
    Expr period =
        index instanceof Expr.Ref ref
            ? periods.get(ref.variable())
            : index instanceof Expr.Binary rest
                    && rest.spelling().equals("%")
                    && rest.left().refersTo(inner.counter())
                    && nest.levels().size() == 1
                    && inner.stride() == 1
                    && Constants.value(inner.start()).orElse(-1) >= 0
                    && Collections.disjoint(rest.right().variables(), modified)
                ? rest.right()
                : null;
    if (period != null) {
      length = known -> Constants.value(known.apply(period));
    } else if (index.refersTo(inner.counter())) {
      length = inner::trips;
    } else {
      return false;
    }
    chosen = index;
    return true;
  }

  /** Returns the iterations of a row, which is 1 if there is no line buffer. */
  OptionalLong length(UnaryOperator<Expr> known) {
    return length.apply(known);
  }
}
