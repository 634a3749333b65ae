package dev.sluice.internal.compiler.loop;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Solves linear expressions over a loop nest, for the arguments of one launch: whether iterations
 * touch disjoint elements of a buffer, and in which of them a comparison holds.
 */
final class Footprint {
  /** A constant plus a multiple of each counter. */
  private record Linear(long constant, Map<Variable, Long> factors) {
    Linear plus(Linear other, long times) {
      Map<Variable, Long> sum = new HashMap<>(factors);
      other.factors.forEach(
          (counter, factor) ->
              sum.merge(counter, Math.multiplyExact(factor, times), Math::addExact));
      return new Linear(Math.addExact(constant, Math.multiplyExact(other.constant, times)), sum);
    }
  }

  /** The values that a counter takes. */
  private record Span(long first, long stride, long trips) {}

  private static final Linear ZERO = new Linear(0, Map.of());

  private final Map<Variable, Span> spans = new HashMap<>();
  private final List<Variable> outer;
  private boolean smallAndWrapping;
  private final UnaryOperator<Expr> known;

  Footprint(List<CountedLoop> nest, List<CountedLoop> inner, UnaryOperator<Expr> known) {
    this.known = known;
    outer = nest.stream().map(CountedLoop::counter).toList();
    Stream.concat(nest.stream(), inner.stream())
        .forEach(
            loop ->
                loop.trips(known)
                    .ifPresent(
                        trips ->
                            spans.put(
                                loop.counter(),
                                new Span(
                                    loop.first(known).orElseThrow(),
                                    loop.stride(),
                                    Math.max(1, trips)))));
  }

  /** Returns those of some iterations in which a comparison holds. */
  Iterations where(Iterations some, Expr comparison) {
    Expr.Binary test = (Expr.Binary) known.apply(comparison);
    OptionalLong constant = Constants.value(test);
    if (constant.isPresent()) {
      return constant.getAsLong() != 0 ? some : some.within(0, 0, 0);
    }
    if (test.spelling().equals("!=")) {
      Iterations below =
          where(
              some,
              new Expr.Binary(
                  requireNonNull(Operator.infix("<")), test.left(), test.right(), test.at()));
      Iterations above =
          where(
              some,
              new Expr.Binary(
                  requireNonNull(Operator.infix(">")), test.left(), test.right(), test.at()));
      if (below.count() > 0 && above.count() > 0) {
        throw Rate.conditional(test.at());
      }
      return below.count() > 0 ? below : above;
    }
    try {
      Type common = Types.common(Types.of(test.left()), Types.of(test.right()));
      Linear difference =
          linear(new Expr.Cast(common, test.left(), test.at()))
              .plus(linear(new Expr.Cast(common, test.right(), test.at())), -1);
      if (difference.factors.size() != 1 || !outer.containsAll(difference.factors.keySet())) {
        throw Rate.conditional(test.at());
      }
      Variable counter = difference.factors.keySet().iterator().next();
      long factor = requireNonNull(difference.factors.get(counter));
      long atFirst =
          Math.addExact(difference.constant, Math.multiplyExact(factor, span(counter).first));
      long slope = Math.multiplyExact(factor, span(counter).stride);
      long strict = test.spelling().length() == 1 ? 1 : 0;
      Iterations result =
          test.spelling().startsWith("<")
              ? some
              : nonNegative(some, outer.indexOf(counter), atFirst - strict, slope);
      return test.spelling().startsWith(">")
          ? result
          : nonNegative(result, outer.indexOf(counter), -atFirst - strict, -slope);
    } catch (ArithmeticException e) {
      throw Rate.conditional(test.at());
    }
  }

  /** Keeps the iterations k of a level in which {@code atFirst + slope * k >= 0}. */
  private static Iterations nonNegative(Iterations some, int level, long atFirst, long slope) {
    return slope > 0
        ? some.within(level, -Math.floorDiv(atFirst, slope), Long.MAX_VALUE)
        : some.within(
            level,
            0,
            slope < 0 ? Math.floorDiv(atFirst, -slope) + 1 : atFirst >= 0 ? Long.MAX_VALUE : 0);
  }

  void requireDisjoint(Variable buffer, List<Expr.Index> accesses) {
    List<Long> steps = null;
    long low = Long.MAX_VALUE;
    long high = Long.MIN_VALUE;
    for (Expr.Index access : accesses) {
      Linear index;
      try {
        index = index(known.apply(access.index()));
      } catch (ArithmeticException e) {
        throw overlap(buffer, access);
      }
      List<Long> own =
          outer.stream()
              .map(counter -> index.factors.getOrDefault(counter, 0L) * span(counter).stride)
              .toList();
      if (steps != null && !steps.equals(own)) {
        throw overlap(buffer, access);
      }
      steps = own;
      low = Math.min(low, extreme(index, false, false));
      high = Math.max(high, extreme(index, true, false));
    }
    // Each level must step over all that the levels with smaller steps cover.
    long covered = high - low + 1;
    List<Long> found = steps == null ? List.of() : steps;
    for (int level :
        IntStream.range(0, found.size())
            .boxed()
            .sorted(Comparator.comparing(i -> Math.abs(found.get(i))))
            .toList()) {
      long trips = span(outer.get(level)).trips;
      if (trips > 1 && Math.abs(found.get(level)) < covered) {
        throw overlap(buffer, accesses.get(0));
      }
      covered += Math.abs(found.get(level)) * (trips - 1);
    }
  }

  private static Obstacle overlap(Variable buffer, Expr access) {
    return new Obstacle(
        access.at(),
        "two iterations may use the same element of '" + buffer.name() + "', which is written");
  }

  private Span span(Variable counter) {
    return requireNonNull(spans.get(counter));
  }

  /** Returns the largest or smallest value, over all iterations or within the first. */
  private long extreme(Linear form, boolean largest, boolean overAll) {
    long value = form.constant;
    for (Map.Entry<Variable, Long> term : form.factors.entrySet()) {
      Span span = span(term.getKey());
      long first = Math.multiplyExact(term.getValue(), span.first);
      long last =
          !overAll && outer.contains(term.getKey())
              ? first
              : Math.multiplyExact(term.getValue(), span.first + span.stride * (span.trips - 1));
      value = Math.addExact(value, largest ? Math.max(first, last) : Math.min(first, last));
    }
    return value;
  }

  /**
   * An unsigned {@code i - 1} wraps round where a guard skips it. That makes no two indexes equal,
   * as long as all are small.
   */
  private Linear index(Expr expr) {
    try {
      return linear(expr);
    } catch (ArithmeticException e) {
      smallAndWrapping = true;
      return linear(expr);
    } finally {
      smallAndWrapping = false;
    }
  }

  /** Throws an {@link ArithmeticException} if the expression is not linear, or could wrap round. */
  private Linear linear(Expr expr) {
    OptionalLong constant = Constants.value(expr);
    Linear form =
        constant.isPresent() ? new Linear(constant.getAsLong(), Map.of()) : compound(expr);
    Type type = Types.of(expr);
    for (boolean largest : new boolean[] {false, true}) {
      long value = extreme(form, largest, true);
      if (smallAndWrapping
          ? Math.abs(value) >= 1 << 30 || !type.isIntegral() || type.scalar().bytes() < 4
          : !Constants.is(new Expr.Cast(type, Expr.number(value), expr.at()), value)
              || (value < 0 && type.scalar().isUnsigned())) {
        throw new ArithmeticException();
      }
    }
    return form;
  }

  private Linear compound(Expr expr) {
    if (expr instanceof Expr.Ref ref && spans.containsKey(ref.variable())) {
      return new Linear(0, Map.of(ref.variable(), 1L));
    }
    if (expr instanceof Expr.Cast cast) {
      return linear(cast.operand());
    }
    if (expr instanceof Expr.Binary binary) {
      Linear left = linear(binary.left());
      Linear right = linear(binary.right());
      if (binary.spelling().equals("+") || binary.spelling().equals("-")) {
        return left.plus(right, binary.spelling().equals("+") ? 1 : -1);
      }
      if (binary.spelling().equals("*") && (left.factors.isEmpty() || right.factors.isEmpty())) {
        return left.factors.isEmpty()
            ? ZERO.plus(right, left.constant)
            : ZERO.plus(left, right.constant);
      }
      if (binary.spelling().equals("<<")
          && right.factors.isEmpty()
          && right.constant >= 0
          && right.constant < 31) {
        return ZERO.plus(left, 1L << right.constant);
      }
    }
    throw new ArithmeticException();
  }
}
