package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import java.util.Collections;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/** A loop that steps one integer by a constant towards a bound, and changes neither in its body. */
public record CountedLoop(
    Variable counter, Expr start, Operator comparison, Expr bound, long stride) {
  public static Optional<CountedLoop> of(Stmt.Loop loop) {
    if (loop.start().size() != 1
        || loop.step() == null
        || !(loop.condition() instanceof Expr.Binary test)
        || !(test.left() instanceof Expr.Ref ref)) {
      return Optional.empty();
    }
    Variable counter = ref.variable();
    Expr start = Uses.assigned(loop.start().get(0), counter);
    long stride = stride(loop.step(), counter);
    boolean towards =
        test.op() == Operator.NOT_EQUAL
            ? Math.abs(stride) == 1
            : (stride > 0
                    ? Set.of(Operator.LESS, Operator.LESS_EQUAL)
                    : Set.of(Operator.GREATER, Operator.GREATER_EQUAL))
                .contains(test.op());
    if (start == null
        || stride == 0
        || !towards
        || !counter.type().isIntegral()
        || !Types.of(test.right()).isIntegral()) {
      return Optional.empty();
    }
    Set<Variable> modified = Uses.modified(loop.body());
    boolean steady =
        !modified.contains(counter)
            && Collections.disjoint(modified, test.right().variables())
            && !test.right().variables().contains(counter);
    return steady && Uses.isArithmetic(test.right()) && Uses.isArithmetic(start)
        ? Optional.of(new CountedLoop(counter, start, test.op(), test.right(), stride))
        : Optional.empty();
  }

  /**
   * Returns whether a loop steps a variable by a constant, and ends when that passes some value.
   * Unlike {@link #of}, this is no proof that the loop ends.
   */
  public static boolean stepsTowardsABound(Stmt.Loop loop) {
    Expr step = loop.step();
    return step != null && loop.condition() != null && bounds(loop.condition(), step);
  }

  private static boolean bounds(Expr condition, Expr step) {
    if (!(condition instanceof Expr.Binary test)) {
      return false;
    }
    return switch (test.op()) {
      case BOTH -> bounds(test.left(), step) || bounds(test.right(), step);
      case LESS, LESS_EQUAL, GREATER, GREATER_EQUAL ->
          test.left() instanceof Expr.Ref ref && stride(step, ref.variable()) != 0;
      default -> false;
    };
  }

  /** Returns what an expression adds to a counter, or 0 if it does anything else. */
  static long stride(Expr step, Variable counter) {
    if (step instanceof Expr.Step once && once.target().refersTo(counter)) {
      return once.op() == Operator.ADD ? 1 : -1;
    }
    if (!(step instanceof Expr.Assign assign) || !assign.target().refersTo(counter)) {
      return 0;
    }
    boolean spelledOut =
        assign.op() == Operator.ASSIGN
            && assign.value() instanceof Expr.Binary sum
            && sum.left().refersTo(counter);
    Operator op = spelledOut ? ((Expr.Binary) assign.value()).op() : assign.op();
    long amount =
        Constants.value(spelledOut ? ((Expr.Binary) assign.value()).right() : assign.value())
            .orElse(0);
    return op == Operator.ADD ? amount : op == Operator.SUBTRACT ? -amount : 0;
  }

  /** Returns the number of iterations of a loop with constant ends. */
  public OptionalLong trips() {
    return trips(UnaryOperator.identity());
  }

  public OptionalLong first(UnaryOperator<Expr> known) {
    return Constants.value(new Expr.Cast(counter.type(), known.apply(start), start.at()));
  }

  /**
   * Returns the number of iterations once known values are put in, unless the counter would wrap
   * round.
   */
  public OptionalLong trips(UnaryOperator<Expr> known) {
    OptionalLong from = first(known);
    OptionalLong to = Constants.value(known.apply(bound));
    long far = 1L << 60;
    if (from.isEmpty()
        || to.isEmpty()
        || LongStream.of(from.getAsLong(), to.getAsLong(), stride)
            .anyMatch(value -> value > far || value < -far)) {
      return OptionalLong.empty();
    }
    long distance =
        (to.getAsLong() - from.getAsLong()) * Long.signum(stride)
            + (comparison == Operator.LESS_EQUAL || comparison == Operator.GREATER_EQUAL ? 1 : 0);
    long trips = Math.max(0, Math.floorDiv(distance + Math.abs(stride) - 1, Math.abs(stride)));
    long last = from.getAsLong() + trips * stride;
    boolean unsigned = Types.common(counter.type(), Types.of(bound)).scalar().isUnsigned();
    boolean wraps =
        !Constants.is(new Expr.Cast(counter.type(), Expr.number(last), start.at()), last)
            || (unsigned
                && LongStream.of(from.getAsLong(), to.getAsLong(), last)
                    .anyMatch(value -> value < 0))
            || (comparison == Operator.NOT_EQUAL && distance < 0);
    return wraps ? OptionalLong.empty() : OptionalLong.of(trips);
  }

  /** Returns about how many nodes the code evaluates, counting a loop that is not constant once. */
  public static long cost(Node code) {
    long[] cost = {0};
    code.descend(
        node -> {
          boolean loops = node instanceof Stmt.Loop;
          cost[0] +=
              node instanceof Stmt.Loop loop
                  ? Math.min(of(loop).map(counted -> counted.trips().orElse(1)).orElse(1L), 1 << 20)
                      * (1 + cost(loop.body()))
                  : 1;
          cost[0] = Math.min(cost[0], 1L << 40);
          return !loops;
        });
    return cost[0];
  }
}
