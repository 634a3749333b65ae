package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * An integer expression as a sum of products, so that equal terms cancel. What is no sum or product
 * is a factor by itself, known by its text. Overflow is ignored, as this serves warnings only.
 *
 * @param terms for each product, as its sorted factors, its coefficient
 * @param factors the expression behind each factor's text
 */
record Polynomial(Map<List<String>, Long> terms, Map<String, Expr> factors) {
  private static final int MOST_TERMS = 32;

  /** {@code known} may give another expression for a variable or a call. */
  static Polynomial of(Expr expr, Function<Expr, Optional<Expr>> known) {
    Map<String, Expr> factors = new HashMap<>();
    return new Polynomial(terms(expr, known, factors), factors);
  }

  private static Map<List<String>, Long> terms(
      Expr expr, Function<Expr, Optional<Expr>> known, Map<String, Expr> factors) {
    OptionalLong constant = Constants.value(expr);
    Optional<Expr> other =
        expr instanceof Expr.Cast cast && cast.type().isIntegral()
            ? Optional.of(cast.operand())
            : known.apply(expr);
    Map<List<String>, Long> sum = new HashMap<>();
    if (constant.isPresent()) {
      sum.put(List.of(), constant.getAsLong());
    } else if (other.isPresent()) {
      return terms(other.get(), known, factors);
    } else if (expr instanceof Expr.Binary pair
        && (pair.op() == Operator.ADD || pair.op() == Operator.SUBTRACT)) {
      sum.putAll(terms(pair.left(), known, factors));
      terms(pair.right(), known, factors)
          .forEach(
              (term, times) ->
                  sum.merge(term, pair.op() == Operator.ADD ? times : -times, Long::sum));
    } else if (expr instanceof Expr.Binary pair
        && pair.op() == Operator.SHIFT_LEFT
        && Constants.value(pair.right()).isPresent()) {
      terms(pair.left(), known, factors)
          .forEach(
              (term, times) -> sum.put(term, times << Constants.value(pair.right()).orElseThrow()));
    } else if (expr instanceof Expr.Binary pair && pair.op() == Operator.MULTIPLY) {
      Map<List<String>, Long> right = terms(pair.right(), known, factors);
      terms(pair.left(), known, factors)
          .forEach(
              (term, times) ->
                  right.forEach(
                      (second, more) ->
                          sum.merge(
                              Stream.concat(term.stream(), second.stream()).sorted().toList(),
                              times * more,
                              Long::sum)));
    } else {
      return factor(expr, factors);
    }
    sum.values().removeIf(times -> times == 0);
    return sum.size() > MOST_TERMS ? factor(expr, factors) : sum;
  }

  private static Map<List<String>, Long> factor(Expr expr, Map<String, Expr> factors) {
    factors.put(Printer.expr(expr), expr);
    return Map.of(List.of(Printer.expr(expr)), 1L);
  }

  /** Returns the factors of a term. */
  List<Expr> parts(List<String> term) {
    return term.stream().map(text -> Objects.requireNonNull(factors.get(text))).toList();
  }
}
