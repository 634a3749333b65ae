package dev.sluice.internal.compiler.facts.proof;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The bounds of values at one place in a normal form, with what the conditions on the way there
 * add. Not thread-safe.
 */
final class PathFacts {
  /** Each choice within a choice doubles the work. */
  private static final int DEEPEST_CHOICE = 3;

  private static final int DEEPEST_INDEX = 6;

  private record Turn(Value condition, boolean holds) {}

  final Bounds bounds;

  /** Is empty if a launch never comes here. */
  private final Bound reach;

  private final Function<Value, @Nullable Bound> stated;
  private final int depth;
  private final Map<Value, Bound> found = new HashMap<>();
  private final Map<Turn, PathFacts> turns = new HashMap<>();

  /** Takes the bounds of the values that a launch knows. */
  PathFacts(Bounds bounds, Function<Value, @Nullable Bound> known) {
    this(bounds, bounds.fixed(Interval.ANY), known, 0);
  }

  private PathFacts(
      Bounds bounds, Bound reach, Function<Value, @Nullable Bound> stated, int depth) {
    this.bounds = bounds;
    this.reach = reach;
    this.stated = stated;
    this.depth = depth;
  }

  /** Returns the bound of a value, which is empty if a launch never comes here. */
  Bound reached(Value value) {
    return bounds.unlessEmpty(reach, of(value));
  }

  Bound of(Value value) {
    Bound result = found.get(value);
    if (result == null) {
      result = stated.apply(value);
      result = result != null ? result : computed(value);
      found.put(value, result);
    }
    return result;
  }

  PathFacts with(Map<Value, Bound> more) {
    return more.isEmpty() ? this : with(Map.copyOf(more), reach);
  }

  private PathFacts with(Map<Value, Bound> more, Bound reached) {
    return new PathFacts(
        bounds,
        reached,
        value -> {
          bounds.spend();
          return more.containsKey(value) ? more.get(value) : stated.apply(value);
        },
        depth);
  }

  private Bound computed(Value value) {
    if (value.isConstant()) {
      return bounds.fixed(Interval.of(value.bits()));
    }
    if (bounds.areTooMany() || !Ranges.followsFromOperands(value)) {
      return bounds.fixed(Interval.of(value.type));
    }
    if (value.op instanceof Op.Select select && depth < DEEPEST_CHOICE) {
      PathFacts deeper = new PathFacts(bounds, reach, stated, depth + 1);
      return bounds.hull(
          deeper.where(select.condition(), true).reached(select.then()),
          deeper.where(select.condition(), false).reached(select.otherwise()));
    }
    return bounds.of(
        value,
        (a, b, c) ->
            mayDivideByZero(value, b) ? Interval.of(value.type) : Ranges.ofOperands(value, a, b, c),
        value.operands.stream().map(this::of).toArray(Bound[]::new));
  }

  /** The IR then divides by one, but a GPU that runs the user's own code may give any number. */
  private static boolean mayDivideByZero(Value value, Interval right) {
    return value.op instanceof Op.Binary binary
        && binary.operator().divides()
        && right.least() <= 0
        && right.most() >= 0;
  }

  /** Returns the facts where a condition holds, or where it fails. */
  PathFacts where(Value condition, boolean holds) {
    Turn turn = new Turn(condition, holds);
    PathFacts known = turns.get(turn);
    if (known == null) {
      known = condition.is(holds ? 1 : 0) || bounds.areTooMany() ? this : after(condition, holds);
      turns.put(turn, known);
    }
    return known;
  }

  private PathFacts after(Value condition, boolean holds) {
    Operator op = condition.operator();
    if (op == Operator.NOT) {
      return where(condition.operand(0), !holds);
    }
    if (op == (holds ? Operator.AND : Operator.OR)) {
      // The operands of a conjunction have no order, and either may help the other.
      Value first = condition.operand(0);
      return where(first, holds).where(condition.operand(1), holds).decided(first, holds);
    }
    if (op == null || !condition.comparesIntegers()) {
      return decided(condition, holds);
    }
    Value a = condition.operand(0);
    Value b = condition.operand(1);
    return switch (holds ? op : op.opposite()) {
      case LESS -> ordered(a, b, 1);
      case LESS_EQUAL -> ordered(a, b, 0);
      case GREATER -> ordered(b, a, 1);
      case GREATER_EQUAL -> ordered(b, a, 0);
      case EQUAL -> narrowed(a, of(b)).narrowed(b, of(a));
      default -> narrowed(a, without(a, b)).narrowed(b, without(b, a));
    };
  }

  /**
   * Returns these facts, at a place that is not reached if a condition is sure to come out
   * otherwise.
   */
  private PathFacts decided(Value condition, boolean holds) {
    Bound possible = bounds.common(of(condition), bounds.fixed(Interval.of(holds ? 1 : 0)));
    return with(Map.of(), bounds.unlessEmpty(possible, reach));
  }

  private Bound without(Value value, Value other) {
    return bounds.of(
        "without",
        (a, b, c) ->
            !b.isPoint()
                ? a
                : a.equals(b)
                    ? Interval.EMPTY
                    : new Interval(
                        a.least() + (a.least() == b.least() ? 1 : 0),
                        a.most() - (a.most() == b.most() ? 1 : 0)),
        of(value),
        of(other));
  }

  /** A {@code ulong} whose bounds are negative may be huge, and then limits nothing. */
  private PathFacts ordered(Value low, Value high, int gap) {
    boolean unsigned = low.type.scalar().isUnsigned();
    Bound below =
        bounds.of(
            List.of("below", unsigned, gap),
            (a, b, c) ->
                unsigned && a.least() < 0
                    ? Interval.ANY
                    : a.most() < Long.MIN_VALUE + gap
                        ? Interval.EMPTY
                        : new Interval(unsigned ? 0 : Long.MIN_VALUE, a.most() - gap),
            of(high));
    PathFacts lower = narrowed(low, below);
    Bound above =
        bounds.of(
            List.of("above", unsigned, gap),
            (a, b, c) ->
                unsigned && b.least() < 0
                    ? Interval.ANY
                    : new Interval(a.least() + gap, Long.MAX_VALUE),
            lower.of(low),
            of(high));
    return lower.narrowed(high, above);
  }

  /** Limits a value, and also the form that it has as an index, where the two are equal. */
  private PathFacts narrowed(Value value, Bound limit) {
    PathFacts plain = narrowedAlone(value, limit);
    if (!isLinear(value)) {
      return plain;
    }
    Value wide = asIndex(value, DEEPEST_INDEX);
    return plain.narrowedAlone(
        wide,
        bounds.of(
            "index",
            (a, b, c) -> a.fits(Type.Scalar.INT) ? b : Interval.ANY,
            of(wide),
            plain.of(value)));
  }

  private static boolean isLinear(Value value) {
    return value.type == Type.Scalar.INT
        && value.op instanceof Op.Binary
        && (value.operator() == Operator.ADD
            || value.operator() == Operator.SUBTRACT
            || value.isWithConstant(Operator.MULTIPLY));
  }

  /** The normal form computes an index of ints in 64 bits, as far as it is linear. */
  private static Value asIndex(Value value, int depth) {
    return depth > 0 && isLinear(value)
        ? asIndex(value.operand(0), depth - 1)
            .apply(requireNonNull(value.operator()), asIndex(value.operand(1), depth - 1))
        : value.asIndex();
  }

  /** Limits a value, and what it is a plain conversion, a shifted copy or a multiple of. */
  private PathFacts narrowedAlone(Value value, Bound limit) {
    Map<Value, Bound> more = new HashMap<>();
    Bound wanted = limit;
    for (Value part = value; ; part = part.operand(0)) {
      wanted = bounds.inSteps(bounds.common(of(part), wanted), part.trailingZeros);
      if (!part.isConstant()) {
        more.put(part, wanted);
      }
      boolean scales = part.isWithConstant(Operator.MULTIPLY) && part.operand(1).bits() > 0;
      if (!(part.op instanceof Op.Convert && part.operand(0).isInteger())
          && !part.isWithConstant(Operator.ADD)
          && !scales) {
        return with(more, bounds.unlessEmpty(wanted, reach));
      }
      long factor = scales ? part.operand(1).bits() : 1;
      Interval added = Interval.of(part.addend());
      Type type = part.type;
      wanted =
          bounds.of(
              List.of("operand", part),
              (a, b, c) ->
                  a.times(factor).plus(added).fits(type)
                      ? divided(b.minus(added), factor)
                      : Interval.ANY,
              of(part.operand(0)),
              wanted);
    }
  }

  private static Interval divided(Interval products, long factor) {
    return new Interval(
        Math.floorDiv(products.least(), factor), Math.floorDiv(products.most(), factor));
  }
}
