package dev.sluice.internal.compiler.loop;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Follows values through shift registers and line buffers for one iteration, and rewrites the body
 * without them. A cell then holds either a variable that this iteration has set, or what some cell
 * held at its start.
 */
final class Shifts {
  private static final long LARGEST_COPY = 1_024;

  /** What a cell holds: one of the two is given. */
  record Content(@Nullable Variable fresh, Cells.@Nullable Cell old) {}

  final List<Stmt> body = new ArrayList<>();

  /** The variables that stand for what cells held at the start. */
  final Map<Cells.Cell, Variable> olds = new LinkedHashMap<>();

  /** For each fresh variable, the number of statements after which it has its value. */
  final Map<Variable, Integer> setAfter = new HashMap<>();

  private final Map<Cells.Cell, Content> contents = new HashMap<>();
  private final Unit unit;
  private final ChannelGraph channels;
  private final Cells cells;
  private final Set<Variable> zeroed;

  /**
   * {@code zeroed} are the variables that start as zeros, between which a move needs no statement.
   */
  Shifts(Unit unit, ChannelGraph channels, Cells cells, Set<Variable> zeroed) {
    this.unit = unit;
    this.channels = channels;
    this.cells = cells;
    this.zeroed = zeroed;
  }

  Content content(Cells.Cell cell) {
    return contents.getOrDefault(cell, new Content(null, cell));
  }

  private Variable holder(Cells.Cell cell) {
    Content content = content(cell);
    return content.fresh != null
        ? content.fresh
        : olds.computeIfAbsent(requireNonNull(content.old), Shifts::variableFor);
  }

  private static Variable variableFor(Cells.Cell cell) {
    return new Variable(
        cell.variable().name(),
        cell.type(),
        Variable.Kind.AUTOMATIC,
        List.of(),
        cell.variable().at());
  }

  void add(Stmt stmt) {
    if (stmt instanceof Stmt.Evaluate evaluate
        && evaluate.expr() instanceof Expr.Assign assign
        && assign.spelling().equals("=")) {
      Cells.Cell to = cells.at(assign.target());
      Cells.Cell from = to == null ? null : cells.at(assign.value());
      if (to != null
          && from != null
          && zeroed.contains(to.variable())
          && zeroed.contains(from.variable())
          && to.type().bare().equals(from.type().bare())) {
        contents.put(to, content(from));
        return;
      }
    }
    Map<Cells.Cell, Variable> written = new LinkedHashMap<>();
    for (Expr expr : stmt.all(Expr.class)) {
      Expr target = expr.written().orElse(received(expr));
      Variable root =
          target == null ? null : Uses.root(target).filter(cells.state::contains).orElse(null);
      if (target != null && root != null) {
        written.computeIfAbsent(cellAround(target, root), Shifts::variableFor);
      }
    }
    written.forEach(
        (cell, fresh) ->
            body.add(
                new Stmt.Declare(
                    fresh, sets(stmt, cell) && !reads(stmt, cell) ? null : holder(cell).ref())));
    Stmt rewritten = new Replacing(written).stmt(stmt);
    body.add(rewritten);
    written.forEach(
        (cell, fresh) -> {
          contents.put(cell, new Content(fresh, null));
          setAfter.put(fresh, body.size());
        });
  }

  /** Returns the object whose address a pipe call gets, if the expression is such a call. */
  private @Nullable Expr addressed(Expr expr) {
    return channels.isCall(expr)
            && ChannelCall.of((Expr.Call) expr).byPointer()
            && ((Expr.Call) expr).argument(1) instanceof Expr.Unary address
            && address.spelling().equals("&")
        ? address.operand()
        : null;
  }

  private @Nullable Expr received(Expr expr) {
    return addressed(expr) != null && !ChannelCall.of((Expr.Call) expr).writes()
        ? addressed(expr)
        : null;
  }

  private Cells.Cell cellAround(Expr part, Variable root) {
    Cells.Cell cell = cells.at(part);
    if (cell != null) {
      return cell;
    }
    if (part instanceof Expr.Member member) {
      return cellAround(member.base(), root);
    }
    if (part instanceof Expr.Index index) {
      return cellAround(index.base(), root);
    }
    throw Obstacle.carrying(root, ", at an index that is neither a constant nor the column");
  }

  /** Returns whether the code is sure to set all of a cell. */
  private boolean sets(Node code, Cells.Cell cell) {
    if (code instanceof Stmt.If branch) {
      return sets(branch.then(), cell) && sets(branch.otherwise(), cell);
    }
    if (code instanceof Expr.Assign assign) {
      return cell.equals(cells.at(assign.target())) || sets(assign.value(), cell);
    }
    Expr received = code instanceof Expr expr ? received(expr) : null;
    return code instanceof Stmt.Block block
        ? block.statements().stream().anyMatch(part -> sets(part, cell))
        : code instanceof Stmt.Evaluate evaluate
            ? sets(evaluate.expr(), cell)
            : received != null && cell.equals(cells.at(received));
  }

  private boolean reads(Stmt code, Cells.Cell cell) {
    List<Expr> all = code.all(Expr.class);
    return all.stream().filter(expr -> cell.equals(cells.at(expr))).count()
        > all.stream()
            .filter(
                expr ->
                    (expr instanceof Expr.Assign assign
                            && assign.spelling().equals("=")
                            && cell.equals(cells.at(assign.target())))
                        || (expr instanceof Expr.Call && sets(expr, cell)))
            .count();
  }

  /**
   * Puts variables in the place of cells. A small array that is used in any other way gets a copy,
   * to read.
   */
  private final class Replacing extends Rewriter {
    private final Map<Cells.Cell, Variable> written;
    private final Map<Variable, Variable> copies = new HashMap<>();

    Replacing(Map<Cells.Cell, Variable> written) {
      this.written = written;
    }

    @Override
    public Expr expr(Expr expr) {
      Cells.Cell cell = cells.at(expr);
      if (cell != null) {
        return new Expr.Ref(
            written.containsKey(cell) ? requireNonNull(written.get(cell)) : holder(cell),
            expr.at());
      }
      if (expr instanceof Expr.Ref ref && cells.state.contains(ref.variable())) {
        throw Obstacle.carrying(ref.variable(), ", and its address is passed on");
      }
      if (expr instanceof Expr.Index index
          && root(index.base()) != null
          && cells.at(index.base()) == null
          && !(index.base() instanceof Expr.Member)
          && !Types.of(expr).isArray()) {
        return inCopy(index);
      }
      if (expr instanceof Expr.Call call && !channels.isCall(call)) {
        return call.with(
            call.name(),
            IntStream.range(0, call.arguments().size())
                .mapToObj(
                    i -> {
                      Expr argument = call.argument(i);
                      return argument instanceof Expr.Ref
                              && argument.variables().stream()
                                  .allMatch(
                                      variable ->
                                          cells.state.contains(variable)
                                              && variable.type().isArray())
                              && onlyReads(call, i)
                          ? inCopy(argument)
                          : expr(argument);
                    })
                .toList());
      }
      Expr addressed = addressed(expr);
      if (addressed != null) {
        Expr.Call call = (Expr.Call) expr;
        return call.with(
            call.name(),
            List.of(
                call.argument(0), new Expr.Unary(Operator.ADDRESS, expr(addressed), call.at())));
      }
      Variable root =
          expr instanceof Expr.Unary address && address.spelling().equals("&")
              ? root(address.operand())
              : null;
      if (root != null) {
        throw Obstacle.carrying(root, ", and its address is passed on");
      }
      return expr.map(this);
    }

    private @Nullable Variable root(Expr object) {
      return Uses.root(object).filter(cells.state::contains).orElse(null);
    }

    private Expr inCopy(Expr object) {
      if (object instanceof Expr.Index index) {
        return new Expr.Index(inCopy(index.base()), expr(index.index()), index.at());
      }
      return object instanceof Expr.Ref ref
          ? copies.computeIfAbsent(ref.variable(), this::copy).ref()
          : expr(object);
    }

    private Variable copy(Variable array) {
      if (Layout.of(array.type()).filter(layout -> layout.size() <= LARGEST_COPY).isEmpty()
          || written.keySet().stream().anyMatch(cell -> cell.variable() == array)) {
        throw Obstacle.carrying(array, ", at an index that is neither a constant nor the column");
      }
      Variable copy =
          new Variable(array.name(), array.type(), Variable.Kind.AUTOMATIC, List.of(), array.at());
      body.add(new Stmt.Declare(copy, null));
      cells
          .of(array)
          .forEach(
              cell ->
                  Quote.stmt(
                          array.at(),
                          "$0 = $1;",
                          new Cells.Cell(copy, cell.indexes()).ref(),
                          holder(cell))
                      .addTo(body));
      return copy;
    }
  }

  /** Returns whether a helper uses a pointer parameter only to read elements. */
  private boolean onlyReads(Expr.Call call, int position) {
    Routine helper =
        unit.routine(call.name())
            .filter(
                routine -> routine.definition() != null && position < routine.parameters().size())
            .orElse(null);
    if (helper == null) {
      return false;
    }
    Variable parameter = helper.parameters().get(position);
    List<Expr> all = helper.body().all(Expr.class);
    Predicate<Expr> within =
        new Predicate<>() {
          @Override
          public boolean test(Expr object) {
            return object instanceof Expr.Index index
                ? test(index.base())
                : object instanceof Expr.Member member
                    ? test(member.base())
                    : object.refersTo(parameter);
          }
        };
    long numbers =
        all.stream()
            .filter(
                expr ->
                    expr instanceof Expr.Index
                        && Types.of(expr).scalar() != Type.Scalar.VOID
                        && within.test(expr))
            .count();
    return numbers == all.stream().filter(expr -> expr.refersTo(parameter)).count()
        && all.stream()
            .noneMatch(
                expr ->
                    expr.written().filter(within).isPresent()
                        || (expr instanceof Expr.Unary address
                            && address.spelling().equals("&")
                            && within.test(address.operand())));
  }
}
