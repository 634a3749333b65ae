package dev.sluice.internal.compiler.loop;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Names the elements of the variables that carry values between iterations. An index is a constant,
 * or the column of a line buffer, which comes round once a row.
 */
final class Cells {
  static final long COLUMN = -1;

  /** One element, or one row of a line buffer. */
  record Cell(Variable variable, List<Long> indexes) {
    Type type() {
      return variable.type().innermost().unqualified();
    }

    boolean isLine() {
      return indexes.contains(COLUMN);
    }

    Expr ref() {
      Expr expr = variable.ref();
      for (long index : indexes) {
        expr = new Expr.Index(expr, Expr.number(index), variable.at());
      }
      return expr;
    }
  }

  final Set<Variable> state;
  private final Set<Variable> lines = new HashSet<>();

  /** Says whether an index is the loop's column. */
  private final Predicate<Expr> column;

  /** For each variable, the dimension that the column indexes, or -1. */
  private final Map<Variable, Integer> columnDimensions = new HashMap<>();

  Cells(Set<Variable> state, Predicate<Expr> column) {
    this.state = state;
    this.column = column;
  }

  /**
   * Takes the variables that an unrolled body writes at an index that is no constant for line
   * buffers.
   */
  void findLines(Stmt body) {
    body.all(Expr.class).stream()
        .flatMap(expr -> expr.written().stream())
        .filter(
            target ->
                target.contains(
                    node ->
                        node instanceof Expr.Index index
                            && Constants.value(index.index()).isEmpty()))
        .forEach(target -> Uses.root(target).ifPresent(lines::add));
  }

  /** Returns the cell that an expression is, if it is one. */
  @Nullable Cell at(Expr expr) {
    Deque<Expr> given = new ArrayDeque<>();
    Expr base = expr;
    for (; base instanceof Expr.Index index; base = index.base()) {
      given.push(index.index());
    }
    if (!(base instanceof Expr.Ref ref) || !state.contains(ref.variable())) {
      return null;
    }
    List<Long> indexes = new ArrayList<>();
    Type type = ref.variable().type();
    for (Expr index : given) {
      long number = Constants.value(index).orElse(COLUMN);
      if (!type.isArray()
          || (number == COLUMN
              ? indexes.contains(COLUMN) || !lines.contains(ref.variable()) || !column.test(index)
              : number < 0 || number >= Layout.length(type).orElse(0))) {
        return null;
      }
      indexes.add(number);
      type = type.pointee();
    }
    return type.isArray() ? null : checked(new Cell(ref.variable(), indexes));
  }

  private Cell checked(Cell cell) {
    int dimension = cell.indexes.indexOf(COLUMN);
    if (columnDimensions.computeIfAbsent(cell.variable, key -> dimension) != dimension) {
      throw Obstacle.carrying(
          cell.variable, ", and only some of its uses take the column as their index");
    }
    return cell;
  }

  /** Returns all cells of a variable. */
  List<Cell> of(Variable variable) {
    List<List<Long>> all = List.of(List.of());
    for (Type type = variable.type(); type.isArray(); type = type.pointee()) {
      long length = Layout.length(type).orElse(0);
      all =
          all.stream()
              .flatMap(
                  outer ->
                      LongStream.range(0, length)
                          .mapToObj(i -> Stream.concat(outer.stream(), Stream.of(i)).toList()))
              .toList();
    }
    return all.stream().map(indexes -> checked(new Cell(variable, indexes))).toList();
  }
}
