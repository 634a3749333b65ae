package dev.sluice.internal.compiler.loop;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * FPGA designs walk a picture in one loop, and keep the row and the column by hand or as {@code i /
 * W} and {@code i % W}. This turns those into the counters of a nest, on which guards and indexes
 * can be solved. What steps the old variables stays, so {@link ParallelLoop} still checks it.
 */
final class FlatLoop {
  private static final int MOST_WIDTHS = 3;

  /** The number of the iteration. */
  private final Variable number = Variable.automatic("sluice_number", Type.Scalar.LONG);

  private final Routine kernel;
  private final LoopNest nest;
  private final CountedLoop loop;
  private final Position at;
  private final Set<Variable> modified;

  private FlatLoop(Routine kernel, LoopNest nest) {
    this.kernel = kernel;
    this.nest = nest;
    loop = nest.loops().get(0);
    at = loop.counter().at();
    modified = Uses.modified(kernel.body());
    modified.addAll(Uses.declared(nest.body()));
  }

  static List<Reading> readings(Routine kernel, LoopNest nest) {
    CountedLoop loop = nest.loops().get(0);
    return loop.stride() == 1
            && Set.of("<", "<=", "!=").contains(loop.comparison().toString())
            && Constants.value(loop.start()).isPresent()
            && !nest.epilogue().variables().contains(loop.counter())
        ? new FlatLoop(kernel, nest).readings()
        : List.of();
  }

  private List<Reading> readings() {
    Stmt body = withCountersSpelledOut();
    List<Expr> widths = new ArrayList<>();
    body.all(Expr.Binary.class).stream()
        .flatMap(binary -> width(ofNumber(binary)).stream())
        .filter(width -> widths.stream().noneMatch(known -> isSame(known, width)))
        .limit(MOST_WIDTHS)
        .forEach(widths::add);
    List<Reading> readings = new ArrayList<>();
    widths.forEach(width -> readings.add(inRows(body, width)));
    if (body.variables().contains(number)) {
      Variable index = counter("sluice_index");
      readings.add(reading(loop(index, trips(), numbered(body, index.ref())), 1));
    }
    return readings;
  }

  /**
   * Puts formulas of the iteration's number in the place of counters, outside the statements that
   * step them.
   */
  private Stmt withCountersSpelledOut() {
    Set<Variable> carried = Uses.modified(nest.body());
    Uses.declared(nest.body()).forEach(carried::remove);
    Counters counters = new Counters(nest, carried, modified, number);
    List<Stmt> body = new ArrayList<>();
    LoopNest.flattened(nest.body()).forEach(stmt -> body.addAll(withWrapApart(stmt, counters)));
    counters.formulas.forEach(
        (counter, formula) -> {
          List<Integer> steps =
              IntStream.range(0, body.size())
                  .filter(i -> Uses.modified(body.get(i)).contains(counter))
                  .boxed()
                  .toList();
          Expr before = new Expr.Cast(counter.type().unqualified(), formula, at);
          Expr after =
              Rewriter.substituting(Map.of(number, Quote.expr(at, "$0 + 1", number))).expr(before);
          for (int i = 0; i < body.size(); i++) {
            boolean stepsCounters =
                !Collections.disjoint(Uses.modified(body.get(i)), counters.formulas.keySet());
            if (!stepsCounters && (i < steps.get(0) || i > steps.get(steps.size() - 1))) {
              body.set(
                  i,
                  Rewriter.substituting(Map.of(counter, i < steps.get(0) ? before : after))
                      .stmt(body.get(i)));
            }
          }
        });
    return Stmt.of(body);
  }

  /**
   * Turns {@code if (++c == W) { c = 0; rest }} into the wrap, and then the rest under a guard on
   * the iteration's number.
   */
  private List<Stmt> withWrapApart(Stmt stmt, Counters counters) {
    if (!(stmt instanceof Stmt.If branch)) {
      return List.of(stmt);
    }
    Set<Variable> all = counters.formulas.keySet();
    Map<Boolean, List<Stmt>> parts =
        LoopNest.flattened(branch.then()).stream()
            .collect(
                Collectors.partitioningBy(part -> !Collections.disjoint(part.variables(), all)));
    List<Stmt> steps = requireNonNull(parts.get(true));
    List<Stmt> rest = requireNonNull(parts.get(false));
    Expr period =
        counters.periods.entrySet().stream()
            .filter(
                column ->
                    steps.stream()
                        .map(step -> Uses.assigned(step, column.getKey()))
                        .anyMatch(value -> value != null && Constants.is(value, 0)))
            .filter(
                column ->
                    steps.stream()
                            .filter(step -> step.variables().contains(column.getKey()))
                            .count()
                        == 1)
            .map(Map.Entry::getValue)
            .findFirst()
            .orElse(null);
    if (period == null
        || rest.isEmpty()
        || !all.containsAll(Stmt.of(steps).variables())
        || !Uses.declared(Stmt.of(steps)).isEmpty()
        || Stmt.of(steps).contains(Expr.Call.class::isInstance)) {
      return List.of(stmt);
    }
    return List.of(
        new Stmt.If(branch.condition(), Stmt.of(steps).asBlock(), branch.otherwise(), branch.at()),
        Quote.stmt(branch.at(), "if ($0 % $1 == $1 - 1) { $2 }", number, period, Stmt.of(rest)));
  }

  /**
   * Turns {@code (i + 1) % W == 0} into {@code i % W == W - 1}, which is the same for the positive
   * widths that a split has.
   */
  private Expr withPlainEndOfRow(Expr expr, Expr width) {
    if (expr instanceof Expr.Binary test
        && Set.of("==", "!=").contains(test.spelling())
        && Constants.is(test.right(), 0)
        && test.left() instanceof Expr.Binary rest
        && rest.spelling().equals("%")
        && width(ofNumber(rest)).filter(own -> isSame(own, width)).isPresent()
        && !rest.equals(ofNumber(rest))) {
      return new Expr.Binary(
          test.op(), ofNumber(rest), Quote.expr(expr.at(), "$0 - 1", rest.right()), expr.at());
    }
    return expr;
  }

  /** Returns {@code i % W} for {@code (i + 1) % W}, and any other expression as it is. */
  private static Expr.Binary ofNumber(Expr.Binary rest) {
    return rest.spelling().equals("%")
            && rest.left() instanceof Expr.Binary next
            && next.spelling().equals("+")
            && Constants.is(next.right(), 1)
        ? new Expr.Binary(requireNonNull(Operator.infix("%")), next.left(), rest.right(), rest.at())
        : rest;
  }

  /** Returns W if the expression is the iteration's number divided by W, or the remainder. */
  private Optional<Expr> width(Expr.Binary binary) {
    Expr right = binary.right();
    if (!(binary.left().refersTo(number)
            || (binary.left().refersTo(loop.counter()) && Constants.is(loop.start(), 0)))
        || !Types.of(right).isIntegral()
        || Types.of(right).lanes() > 1
        || !Uses.isArithmetic(right)
        || !Collections.disjoint(right.variables(), modified)) {
      return Optional.empty();
    }
    long constant = Constants.value(right).orElse(-1);
    return Optional.ofNullable(
        switch (binary.spelling()) {
          case "%", "/" -> right;
          case "&" ->
              constant > 0 && Long.bitCount(constant + 1) == 1 ? Expr.number(constant + 1) : null;
          case ">>" -> constant > 0 && constant < 31 ? Expr.number(1L << constant) : null;
          default -> null;
        });
  }

  private static boolean isSame(Expr a, Expr b) {
    return Constants.value(a).isPresent()
        ? Constants.value(a).equals(Constants.value(b))
        : Reduction.isSame(a, b);
  }

  private Reading inRows(Stmt body, Expr width) {
    Variable row = counter("sluice_y");
    Variable column = counter("sluice_x");
    Stmt placed =
        Rewriter.bottomUp(
                expr ->
                    expr instanceof Expr.Binary binary
                            && width(binary).filter(own -> isSame(own, width)).isPresent()
                        ? new Expr.Cast(
                            Types.of(binary),
                            (Set.of("%", "&").contains(binary.spelling()) ? column : row).ref(),
                            expr.at())
                        : expr)
            .stmt(Rewriter.bottomUp(expr -> withPlainEndOfRow(expr, width)).stmt(body));
    Expr index = Quote.expr(at, "$0 * ($3)$1 + $2", row, width, column, row.type());
    return reading(
        loop(
            row,
            Quote.expr(at, "$0 / (long)$1", trips(), width),
            loop(column, Quote.expr(at, "(long)$0", width), numbered(placed, index))),
        2);
  }

  private Stmt numbered(Stmt body, Expr index) {
    return Rewriter.substituting(
            Map.of(
                number,
                new Expr.Cast(number.type(), index, at),
                loop.counter(),
                Quote.expr(
                    at,
                    "($0)(($0)$1 + $2)",
                    loop.counter().type().unqualified(),
                    loop.start(),
                    index)))
        .stmt(body);
  }

  private Variable counter(String name) {
    Type.Scalar own = loop.counter().type().scalar();
    boolean fitsInt =
        own.bytes() < 4
            || (own.bytes() == 4
                && !own.isUnsigned()
                && Constants.value(loop.start()).orElse(-1) >= 0);
    return Variable.automatic(name, fitsInt ? Type.Scalar.INT : Type.Scalar.LONG);
  }

  private Expr trips() {
    return Quote.expr(
        at,
        "(long)$0 - (long)$1 + $2",
        loop.bound(),
        loop.start(),
        loop.comparison().toString().equals("<=") ? 1 : 0);
  }

  private Stmt loop(Variable counter, Expr trips, Stmt body) {
    return new Stmt.Loop(
        List.of(new Stmt.Declare(counter, Expr.number(0))),
        Quote.expr(at, "$0 < $1", counter, trips),
        Quote.expr(at, "$0++", counter),
        body.asBlock(),
        false,
        List.of(),
        at);
  }

  private Reading reading(Stmt loops, int levels) {
    return new Reading(
        kernel.withBody(
            Quote.stmt(at, "$0 $1 $2", Stmt.of(nest.prologue()), loops, nest.epilogue()).asBlock()),
        levels,
        loop);
  }
}
