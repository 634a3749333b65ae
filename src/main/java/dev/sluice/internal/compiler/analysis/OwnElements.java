package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Finds whether each work-item of a launch uses only its own element of a buffer: the one at its
 * place in the range, counted row by row.
 */
public final class OwnElements {
  private static final int DIMENSIONS = 3;

  private final Stmt body;
  private final List<Long> sizes;
  private final Set<Variable> modified;
  private final Map<Variable, Expr> values = new HashMap<>();

  /**
   * Takes the three sizes of a range without an offset, and the integer arguments that are known.
   */
  public OwnElements(Routine kernel, List<Long> sizes, Map<Variable, Long> arguments) {
    body = kernel.body();
    this.sizes = sizes;
    modified = Uses.modified(body);
    arguments.forEach((parameter, value) -> values.put(parameter, Expr.number(value)));
    for (Stmt.Declare declare : body.all(Stmt.Declare.class)) {
      Expr initial = declare.initial();
      if (initial != null && !initial.variables().contains(declare.variable())) {
        values.put(declare.variable(), initial);
      }
    }
  }

  /** Returns whether every use of a parameter that points to numbers is such an element. */
  public boolean areAllOf(Variable buffer) {
    long own =
        body.all(Expr.Index.class).stream()
            .filter(
                element ->
                    element.base().refersTo(buffer)
                        && terms(element.index()).filter(this::isPlace).isPresent())
            .count();
    return buffer.type().pointee().scalar() != Type.Scalar.VOID
        && own == body.all(Expr.Ref.class).stream().filter(ref -> ref.refersTo(buffer)).count()
        && body.all(Expr.Unary.class).stream()
            .noneMatch(
                unary -> unary.op() == Operator.ADDRESS && unary.variables().contains(buffer));
  }

  private boolean isPlace(long[] terms) {
    long stride = 1;
    for (int d = 0; d < DIMENSIONS; stride *= sizes.get(d++)) {
      if (sizes.get(d) > 1 && terms[d] != stride) {
        return false;
      }
    }
    return terms[DIMENSIONS] == 0 && stride <= Integer.MAX_VALUE;
  }

  /**
   * Returns the factors of the three global ids, and then a constant. None is negative, so no part
   * of an index is larger than the whole, and none wraps round.
   */
  private Optional<long[]> terms(Expr index) {
    Type type = Types.of(index);
    if (!type.isIntegral() || type.lanes() > 1 || type.scalar().bytes() < Integer.BYTES) {
      return Optional.empty();
    }
    return unchecked(index)
        .filter(
            terms -> Arrays.stream(terms).allMatch(term -> term >= 0 && term <= Integer.MAX_VALUE));
  }

  private Optional<long[]> unchecked(Expr index) {
    OptionalLong constant = Constants.value(index);
    if (constant.isPresent()) {
      return Optional.of(term(DIMENSIONS, constant.getAsLong()));
    }
    if (index instanceof Expr.Cast cast) {
      return terms(cast.operand());
    }
    if (index instanceof Expr.Ref ref && !modified.contains(ref.variable())) {
      return Optional.ofNullable(values.get(ref.variable())).flatMap(this::terms);
    }
    if (index instanceof Expr.Call call
        && (call.is(BuiltIn.GET_GLOBAL_ID) || call.is(BuiltIn.GET_GLOBAL_SIZE))) {
      long d = Constants.value(call.argument(0)).orElse(-1);
      return d < 0 || d >= DIMENSIONS
          ? Optional.empty()
          : Optional.of(
              call.is(BuiltIn.GET_GLOBAL_ID)
                  ? term((int) d, 1)
                  : term(DIMENSIONS, sizes.get((int) d)));
    }
    if (index instanceof Expr.Binary binary) {
      return terms(binary.left())
          .flatMap(
              left -> terms(binary.right()).flatMap(right -> combined(binary.op(), left, right)));
    }
    return Optional.empty();
  }

  private static Optional<long[]> combined(Operator op, long[] left, long[] right) {
    IntStream places = IntStream.rangeClosed(0, DIMENSIONS);
    if (op == Operator.ADD) {
      return Optional.of(places.mapToLong(i -> left[i] + right[i]).toArray());
    }
    boolean leftScales = isConstant(left);
    return op == Operator.MULTIPLY && (leftScales || isConstant(right))
        ? Optional.of(
            places
                .mapToLong(
                    i -> leftScales ? left[DIMENSIONS] * right[i] : left[i] * right[DIMENSIONS])
                .toArray())
        : Optional.empty();
  }

  private static boolean isConstant(long[] terms) {
    return Arrays.stream(terms, 0, DIMENSIONS).allMatch(term -> term == 0);
  }

  private static long[] term(int place, long value) {
    long[] terms = new long[DIMENSIONS + 1];
    terms[place] = value;
    return terms;
  }
}
