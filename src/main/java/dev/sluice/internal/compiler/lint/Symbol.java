package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.analysis.Integers;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import java.util.ArrayList;
import java.util.List;

/**
 * What an {@link ItemRun} knows of a value. Equal symbols stand for equal values, unless unknown.
 */
sealed interface Symbol {
  /** An integer. */
  record Constant(long bits) implements Symbol {}

  /** What follows from the launch's sizes and arguments. It is taken to exceed every number. */
  record Size(int origin) implements Symbol {}

  /** Any other value, known by what it was computed from. */
  record Data(int origin) implements Symbol {}

  /** A value of which nothing is known. */
  enum Unknown implements Symbol {
    ANY
  }

  /**
   * An object in shared memory, or a pointer to it. The path has indexes and the names of fields.
   */
  record Place(Variable root, List<Object> path) implements Symbol {
    Place part(Object step) {
      List<Object> longer = new ArrayList<>(path);
      longer.add(step);
      return new Place(root, longer);
    }

    Symbol plus(long elements) {
      if (elements == 0) {
        return this;
      }
      return !path.isEmpty() && path.get(path.size() - 1) instanceof Long index
          ? new Place(root, path.subList(0, path.size() - 1)).part(index + elements)
          : Unknown.ANY;
    }
  }

  static Symbol of(boolean holds) {
    return new Constant(holds ? 1 : 0);
  }

  /** Returns the result of some function. */
  static Symbol computed(String function, List<Symbol> operands) {
    return operands.contains(Unknown.ANY)
        ? Unknown.ANY
        : new Data(List.of(function, operands).hashCode());
  }

  /** Returns 1 or 0 if it is known to hold or not, and else itself. */
  default Symbol truth() {
    return this instanceof Constant number
        ? of(number.bits != 0)
        : this instanceof Size || this instanceof Place ? of(true) : this;
  }

  default boolean is(long bits) {
    return this instanceof Constant number && number.bits == bits;
  }

  default Symbol apply(Operator op, Symbol other) {
    if (this instanceof Constant a && other instanceof Constant b) {
      return op.divides() && b.bits == 0
          ? Unknown.ANY
          : new Constant(Integers.apply(op, Type.Scalar.LONG, a.bits, b.bits));
    }
    if (this instanceof Place place) {
      return other instanceof Constant count && (op == Operator.ADD || op == Operator.SUBTRACT)
          ? place.plus(op == Operator.ADD ? count.bits : -count.bits)
          : Unknown.ANY;
    }
    boolean grows = op == Operator.ADD || op == Operator.MULTIPLY;
    Symbol result = computed(op.toString(), List.of(this, other));
    if (this instanceof Constant a && other instanceof Size) {
      return op.isComparison()
          ? new Constant(0).apply(op, new Constant(1))
          : grows && a.bits >= 0
              ? other.apply(op, this)
              : op.divides() && a.bits >= 0
                  ? (op == Operator.DIVIDE ? new Constant(0) : this)
                  : result;
    }
    if (this instanceof Size && other instanceof Constant b) {
      boolean stays =
          op == Operator.ADD
              || op == Operator.SUBTRACT
              || op.isShift()
              || (b.bits > 0 && (op == Operator.MULTIPLY || op == Operator.DIVIDE));
      return op.isComparison()
          ? new Constant(1).apply(op, new Constant(0))
          : op == Operator.MULTIPLY && b.bits == 0
              ? other
              : stays ? new Size(result.hashCode()) : result;
    }
    return this instanceof Size && other instanceof Size && grows
        ? new Size(result.hashCode())
        : result;
  }
}
