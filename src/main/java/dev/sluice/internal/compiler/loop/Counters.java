package dev.sluice.internal.compiler.loop;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the variables that follow from the number of the iteration: those that step by a constant,
 * columns that wrap round, and rows that step when a column does.
 */
final class Counters {
  private static final int MOST_WRITES = 3;
  private static final Expr UNKNOWN = new Expr.Name("unknown", Position.GENERATED);

  /** The value of each such variable at the start of an iteration, before its conversion. */
  final Map<Variable, Expr> formulas = new LinkedHashMap<>();

  /** The columns, with the iterations after which each is 0 again. */
  final Map<Variable, Expr> periods = new LinkedHashMap<>();

  /** The variables that one expression steps by a constant, with that. */
  final Map<Variable, Long> strides = new HashMap<>();

  private final Set<Variable> writtenOnce = new HashSet<>();
  private final Map<Variable, Long> starts = new LinkedHashMap<>();
  private final Set<Variable> modified;
  private final Variable iteration;

  /** The value of each candidate at the current statement, in terms of those at the start. */
  private Map<Variable, Expr> values = new HashMap<>();

  Counters(LoopNest nest, Set<Variable> carried, Set<Variable> modified, Variable iteration) {
    this.modified = modified;
    this.iteration = iteration;
    Set<Variable> escaping = Uses.escaping(nest.repeated());
    for (Variable variable : carried) {
      long writes =
          nest.body().all(Expr.class).stream()
              .filter(
                  expr -> expr.written().filter(target -> target.refersTo(variable)).isPresent())
              .count();
      if (variable.type().isIntegral()
          && variable.type().lanes() == 1
          && variable.type().scalar() != Type.Scalar.BOOL
          && writes <= MOST_WRITES
          && !escaping.contains(variable)) {
        start(variable, nest.prologue()).ifPresent(start -> starts.put(variable, start));
        if (writes == 1) {
          writtenOnce.add(variable);
        }
      }
    }
    starts.keySet().forEach(variable -> values.put(variable, variable.ref()));
    run(nest.body());
    starts.keySet().forEach(this::findStepOrColumn);
    starts.keySet().forEach(this::findRow);
  }

  private static OptionalLong start(Variable variable, List<Stmt> prologue) {
    OptionalLong start = OptionalLong.empty();
    for (Stmt stmt : prologue) {
      Expr value = Uses.assigned(stmt, variable);
      if (value != null || Uses.modified(stmt).contains(variable)) {
        start = value == null ? OptionalLong.empty() : Constants.value(value);
      }
    }
    return start;
  }

  /** Returns the statements that give the variables their values at the start of an iteration. */
  Stmt settings() {
    return Stmt.of(
        formulas.entrySet().stream()
            .map(
                formula ->
                    Quote.stmt(
                        formula.getKey().at(), "$0 = $1;", formula.getKey(), formula.getValue()))
            .toList());
  }

  private void run(Stmt stmt) {
    if (Collections.disjoint(Uses.modified(stmt), starts.keySet())) {
      return;
    }
    if (stmt instanceof Stmt.Block block) {
      block.statements().forEach(this::run);
    } else if (stmt instanceof Stmt.Evaluate evaluate) {
      value(evaluate.expr());
    } else if (stmt instanceof Stmt.Declare declare && declare.initial() != null) {
      value(declare.initial());
    } else if (stmt instanceof Stmt.If branch) {
      Expr condition = value(branch.condition());
      Map<Variable, Expr> before = new HashMap<>(values);
      run(branch.then());
      Map<Variable, Expr> taken = values;
      values = before;
      run(branch.otherwise());
      values.replaceAll(
          (variable, other) ->
              other.equals(taken.get(variable))
                  ? other
                  : new Expr.Conditional(
                      condition, requireNonNull(taken.get(variable)), other, branch.at()));
    } else {
      forget(stmt);
    }
  }

  private void forget(Node code) {
    Uses.modified(code).forEach(variable -> values.replace(variable, UNKNOWN));
  }

  private Expr value(Expr expr) {
    if (expr instanceof Expr.Ref ref) {
      return values.getOrDefault(ref.variable(), expr);
    }
    if (expr.written().orElse(null) instanceof Expr.Ref target
        && values.containsKey(target.variable())) {
      Expr old = value(target);
      Expr next =
          expr instanceof Expr.Assign assign
              ? assign.spelling().equals("=")
                  ? value(assign.value())
                  : new Expr.Binary(
                      requireNonNull(Operator.infix(assign.spelling().replace("=", ""))),
                      old,
                      value(assign.value()),
                      expr.at())
              : new Expr.Binary(((Expr.Step) expr).op(), old, Expr.number(1), expr.at());
      // A value that passes through a variable of another type is converted on the way.
      values.put(
          target.variable(),
          next.variables().stream()
                  .anyMatch(
                      other ->
                          starts.containsKey(other)
                              && other.type().scalar() != target.variable().type().scalar())
              ? UNKNOWN
              : next);
      return expr instanceof Expr.Step step && !step.prefix() ? old : next;
    }
    boolean lazy =
        expr instanceof Expr.Conditional
            || expr instanceof Expr.Statements
            || (expr instanceof Expr.Binary binary
                && Set.of("&&", "||").contains(binary.spelling()));
    if (lazy) {
      forget(expr);
    }
    Expr mapped =
        expr.map(
            new Rewriter() {
              @Override
              public Expr expr(Expr part) {
                return value(part);
              }
            });
    if (lazy) {
      forget(expr);
    }
    return mapped;
  }

  /** Returns k if the expression is the variable plus k. */
  private static OptionalLong offset(Expr expr, Variable variable) {
    if (expr instanceof Expr.Binary sum
        && (sum.spelling().equals("+") || sum.spelling().equals("-"))) {
      OptionalLong left = offset(sum.left(), variable);
      OptionalLong right = Constants.value(sum.right());
      return left.isEmpty()
              || right.isEmpty()
              || (Types.of(sum).scalar().isUnsigned() && !variable.type().scalar().isUnsigned())
          ? OptionalLong.empty()
          : OptionalLong.of(
              left.getAsLong() + (sum.spelling().equals("+") ? 1 : -1) * right.getAsLong());
    }
    return expr.refersTo(variable) ? OptionalLong.of(0) : OptionalLong.empty();
  }

  private void findStepOrColumn(Variable variable) {
    Expr next = requireNonNull(values.get(variable));
    long start = requireNonNull(starts.get(variable));
    OptionalLong step = offset(next, variable);
    if (step.isPresent()) {
      formulas.put(
          variable, Quote.expr(variable.at(), "$0 + $1 * $2", start, step.getAsLong(), iteration));
      if (writtenOnce.contains(variable)) {
        strides.put(variable, step.getAsLong());
      }
    }
    Expr period = start == 0 ? period(next, variable) : null;
    if (period != null
        && Uses.isArithmetic(period)
        && Collections.disjoint(period.variables(), modified)
        && !period.contains(UNKNOWN::equals)) {
      periods.put(variable, period);
      formulas.put(variable, Quote.expr(variable.at(), "$0 % $1", iteration, period));
    }
  }

  private static @Nullable Expr period(Expr next, Variable column) {
    OptionalLong one = OptionalLong.of(1);
    if (next instanceof Expr.Binary rest
        && offset(rest.left(), column).equals(one)
        && Types.of(rest.right()).isIntegral()) {
      long mask = Constants.value(rest.right()).orElse(-1);
      return rest.spelling().equals("%")
          ? Quote.expr(next.at(), "(long)$0", rest.right())
          : rest.spelling().equals("&") && mask > 0 && Long.bitCount(mask + 1) == 1
              ? Expr.number(mask + 1)
              : null;
    }
    if (!(next instanceof Expr.Conditional choice)
        || !(choice.condition() instanceof Expr.Binary test)
        || !Types.of(test.right()).isIntegral()) {
      return null;
    }
    long ahead = offset(test.left(), column).orElse(-1);
    boolean wrapsIfTrue = Set.of("==", ">=", ">").contains(test.spelling());
    return (wrapsIfTrue || Set.of("!=", "<", "<=").contains(test.spelling()))
            && (ahead == 0 || ahead == 1)
            && Constants.is(wrapsIfTrue ? choice.then() : choice.otherwise(), 0)
            && offset(wrapsIfTrue ? choice.otherwise() : choice.then(), column).equals(one)
        ? Quote.expr(
            next.at(),
            "(long)($2)$0 + $1",
            test.right(),
            (test.spelling().equals(">") || test.spelling().equals("<=") ? 2 : 1) - ahead,
            Types.common(column.type(), Types.of(test.right())))
        : null;
  }

  private void findRow(Variable row) {
    periods.forEach(
        (column, period) -> {
          if (values.get(row) instanceof Expr.Conditional own
              && values.get(column) instanceof Expr.Conditional wrap
              && own.condition().equals(wrap.condition())) {
            boolean wrapsIfTrue = Constants.is(wrap.then(), 0);
            if (offset(wrapsIfTrue ? own.then() : own.otherwise(), row).equals(OptionalLong.of(1))
                && (wrapsIfTrue ? own.otherwise() : own.then()).refersTo(row)) {
              formulas.put(
                  row,
                  Quote.expr(
                      row.at(),
                      "$0 + $1 / $2",
                      requireNonNull(starts.get(row)),
                      iteration,
                      period));
            }
          }
        });
  }
}
