package dev.sluice.internal.compiler.loop;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How often an iteration uses one end of a channel.
 *
 * @param count the calls outside inner loops
 * @param looped for each other call, the inner loops around it
 * @param guard comparisons of counters and arguments, all of which hold in the iterations that use
 *     it at all
 * @param tests the conditions that those come from, as the code has them, with their outcome then
 * @param at the first call
 */
public record Rate(
    int count,
    List<List<CountedLoop>> looped,
    List<Expr> guard,
    Map<Expr, Boolean> tests,
    Position at) {
  private static final int MOST_CALLS = 4_096;
  private static final Map<String, String> OPPOSITES =
      Map.of("<", ">=", ">=", "<", ">", "<=", "<=", ">", "==", "!=", "!=", "==");

  /** {@code known} spells a condition in counters and arguments, if it depends on no more. */
  static Map<End, Rate> in(Node code, ChannelGraph channels, Function<Expr, Optional<Expr>> known) {
    Map<End, Rate> total = new LinkedHashMap<>();
    List<Node> all = new ArrayList<>();
    code.descend(node -> node == code || !all.add(node));
    List<Map<End, Rate>> parts = new ArrayList<>();
    all.forEach(
        part -> parts.add(part.contains(channels::isCall) ? in(part, channels, known) : Map.of()));
    if (code instanceof Stmt.If || code instanceof Expr.Conditional) {
      Map<End, Rate> then = parts.get(1);
      Map<End, Rate> otherwise = parts.get(2);
      boolean alike =
          then.keySet().equals(otherwise.keySet())
              && then.entrySet().stream()
                  .allMatch(
                      entry ->
                          entry.getValue().isLike(requireNonNull(otherwise.get(entry.getKey()))));
      Supplier<Expr> condition =
          () -> known.apply((Expr) all.get(0)).orElseThrow(() -> conditional(code.at()));
      parts.set(1, alike ? then : guarded(then, (Expr) all.get(0), condition.get(), false));
      parts.set(2, alike ? Map.of() : guarded(otherwise, (Expr) all.get(0), condition.get(), true));
    } else if (code instanceof Stmt.Switch
        || (code instanceof Expr.Binary lazy
            && Set.of("&&", "||").contains(lazy.spelling())
            && !parts.get(1).isEmpty())) {
      throw conditional(code.at());
    } else if (code instanceof Stmt.Loop loop) {
      CountedLoop counted =
          CountedLoop.of(loop)
              .filter(any -> !Jumps.breaks(loop.body()) && !Jumps.continues(loop.body()))
              .orElseThrow(
                  () ->
                      new Obstacle(
                          code.at(),
                          "an inner loop that uses a channel is not a plain counted one"));
      parts.replaceAll(LinkedHashMap::new);
      parts.forEach(part -> part.replaceAll((end, rate) -> rate.inside(counted)));
    }
    if (channels.isCall(code)) {
      parts.add(
          Map.of(
              End.of(ChannelCall.of((Expr.Call) code)),
              new Rate(1, List.of(), List.of(), Map.of(), code.at())));
    }
    parts.forEach(part -> part.forEach((end, rate) -> total.merge(end, rate, Rate::plus)));
    if (total.values().stream().mapToInt(rate -> rate.count + rate.looped.size()).sum()
        > MOST_CALLS) {
      throw new Obstacle(code.at(), "an iteration has too many channel calls");
    }
    return total;
  }

  static Obstacle conditional(Position at) {
    return new Obstacle(
        at, "a channel is used only under a condition that is no range of the loop's counters");
  }

  private static Map<End, Rate> guarded(
      Map<End, Rate> rates, Expr test, Expr condition, boolean negated) {
    Map<End, Rate> result = new LinkedHashMap<>(rates);
    result.replaceAll(
        (end, rate) -> {
          Map<Expr, Boolean> tests = new HashMap<>(rate.tests);
          tests.put(test, !negated);
          return new Rate(
              rate.count,
              rate.looped,
              Stream.concat(conjuncts(condition, negated), rate.guard.stream()).toList(),
              tests,
              rate.at);
        });
    return result;
  }

  private static Stream<Expr> conjuncts(Expr condition, boolean negated) {
    if (condition instanceof Expr.Cast cast
        && cast.operand() instanceof Expr.Binary inner
        && (OPPOSITES.containsKey(inner.spelling())
            || Set.of("&&", "||").contains(inner.spelling()))) {
      return conjuncts(inner, negated);
    }
    if (condition instanceof Expr.Unary not && not.spelling().equals("!")) {
      return conjuncts(not.operand(), !negated);
    }
    if (condition instanceof Expr.Binary both && both.spelling().equals(negated ? "||" : "&&")) {
      return Stream.concat(conjuncts(both.left(), negated), conjuncts(both.right(), negated));
    }
    Expr.Binary test =
        condition instanceof Expr.Binary binary && OPPOSITES.containsKey(binary.spelling())
            ? binary
            : new Expr.Binary(
                requireNonNull(Operator.infix("!=")), condition, Expr.number(0), condition.at());
    return Stream.of(
        negated
            ? new Expr.Binary(test.op().opposite(), test.left(), test.right(), test.at())
            : test);
  }

  private boolean hasGuardOf(Rate other) {
    return guard.size() == other.guard.size()
        && IntStream.range(0, guard.size())
            .allMatch(i -> Reduction.isSame(guard.get(i), other.guard.get(i)));
  }

  private boolean isLike(Rate other) {
    return isFixed() && other.isFixed() && count == other.count && hasGuardOf(other);
  }

  private Rate plus(Rate later) {
    if (!hasGuardOf(later)) {
      throw new Obstacle(later.at, "a channel is used under two different conditions");
    }
    return new Rate(
        count + later.count,
        Stream.concat(looped.stream(), later.looped.stream()).toList(),
        guard,
        tests,
        at);
  }

  private Rate inside(CountedLoop loop) {
    List<List<CountedLoop>> calls = new ArrayList<>(Collections.nCopies(count, List.of(loop)));
    looped.forEach(inner -> calls.add(Stream.concat(Stream.of(loop), inner.stream()).toList()));
    return new Rate(0, calls, guard, tests, at);
  }

  /** Returns whether {@code count} is all its calls, whatever the arguments. */
  public boolean isFixed() {
    return looped.isEmpty();
  }

  /**
   * Returns the calls of one iteration once known values are put in, if they are at most so many.
   */
  long calls(UnaryOperator<Expr> known, long most) {
    double calls = count;
    for (List<CountedLoop> loops : looped) {
      calls +=
          loops.stream()
              .mapToDouble(loop -> (double) loop.requiredTrips(known))
              .reduce(1, (a, b) -> a * b);
    }
    if (!isFixed() && calls > (double) most) {
      throw new Obstacle(at, "one iteration moves more than " + most + " elements of a channel");
    }
    return (long) calls;
  }

  public boolean isGuarded() {
    return !guard.isEmpty();
  }

  /** Returns code for the iterations in which the guard holds, without its tests. */
  public Stmt assumedIn(Stmt code) {
    return new Rewriter() {
      @Override
      public Expr expr(Expr expr) {
        return expr instanceof Expr.Conditional choice
            ? new Expr.Conditional(
                test(choice.condition()), expr(choice.then()), expr(choice.otherwise()), expr.at())
            : expr.map(this);
      }

      @Override
      public Stmt stmt(Stmt stmt) {
        return stmt instanceof Stmt.If branch
            ? new Stmt.If(
                test(branch.condition()),
                block(branch.then()),
                block(branch.otherwise()),
                stmt.at())
            : stmt.map(this);
      }

      private Expr test(Expr condition) {
        Boolean outcome = tests.get(condition);
        return outcome == null ? expr(condition) : Expr.number(outcome ? 1 : 0);
      }
    }.stmt(code);
  }
}
