package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.compiler.syntax.Quote;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Recognises comparisons that mention the work-item's id, and still come out the same for a whole
 * work-group.
 */
final class Tiles {
  private final Routine kernel;
  private final Function<Expr, Optional<Expr>> known;
  private final Predicate<Expr> diverges;

  Tiles(Routine kernel, Function<Expr, Optional<Expr>> known, Predicate<Expr> diverges) {
    this.kernel = kernel;
    this.known = known;
    this.diverges = diverges;
  }

  /** Returns an index with the global id split into the group's start and the local id. */
  Polynomial polynomial(Expr value) {
    return Polynomial.of(
        value,
        part ->
            part.is(BuiltIn.GET_GLOBAL_ID)
                ? Optional.of(
                    Quote.expr(
                        part.at(),
                        "get_group_id($0) * get_local_size($0) + get_local_id($0)",
                        ((Expr.Call) part).argument(0)))
                : part.is(BuiltIn.GET_LOCAL_SIZE) && size(part) > 0
                    ? Optional.of(Expr.number(size(part)))
                    : known.apply(part));
  }

  /** Returns the required group size in the dimension that a call asks about, or 0. */
  private long size(Expr question) {
    long dimension = Constants.value(((Expr.Call) question).argument(0)).orElse(-1);
    return kernel
        .attribute("reqd_work_group_size")
        .filter(any -> dimension >= 0 && dimension < 3)
        .map(size -> size.integer((int) dimension, 1))
        .orElse(0L);
  }

  /**
   * The ids may cancel, as in {@code id + k < id + n}. Or all else may come in whole tiles that the
   * local id cannot cross, as in {@code 8 * group + local_id < n / 8 * 8} with groups of 8.
   */
  boolean isUniform(Expr.Binary comparison) {
    boolean reversed =
        comparison.op() == Operator.GREATER || comparison.op() == Operator.LESS_EQUAL;
    Polynomial difference =
        polynomial(
            new Expr.Binary(
                Operator.SUBTRACT,
                reversed ? comparison.right() : comparison.left(),
                reversed ? comparison.left() : comparison.right(),
                comparison.at()));
    Map<List<String>, Long> rest = new HashMap<>(difference.terms());
    List<List<String>> varying =
        rest.keySet().stream()
            .filter(term -> difference.parts(term).stream().anyMatch(diverges))
            .toList();
    if (varying.size() != 1
        || varying.get(0).size() != 1
        || comparison.op() == Operator.EQUAL
        || comparison.op() == Operator.NOT_EQUAL) {
      return varying.isEmpty();
    }
    Expr id = difference.parts(varying.get(0)).get(0);
    long times = Objects.requireNonNull(rest.remove(varying.get(0)));
    long constant = Objects.requireNonNullElse(rest.remove(List.<String>of()), 0L);
    if (!id.is(BuiltIn.GET_LOCAL_ID) || times < 0) {
      return false;
    }
    long tile =
        rest.values().stream()
            .map(BigInteger::valueOf)
            .reduce(BigInteger.ZERO, BigInteger::gcd)
            .longValue();
    if (size(id) > 0) {
      long last = constant + times * (size(id) - 1);
      return tile == 0
          ? constant < 0 == last < 0
          : Math.floorDiv(constant, tile) == Math.floorDiv(last, tile);
    }
    String size =
        Printer.expr(((Expr.Call) id).with("get_local_size", ((Expr.Call) id).arguments()));
    return constant == 0
        && tile % times == 0
        && rest.keySet().stream().allMatch(term -> term.contains(size));
  }
}
