package dev.sluice.internal.compiler.facts;

import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Value;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The bounds of values at one place in a normal form, with what the conditions on the way there
 * add. Not thread-safe.
 */
public final class PathFacts implements Function<Value, @Nullable Interval> {
  /** Each choice within a choice doubles the work. */
  private static final int DEEPEST_CHOICE = 3;

  private final Function<Value, @Nullable Interval> outer;
  private final Map<Value, Interval> own;
  private final int depth;
  private final Ranges ranges = new Ranges(this::refined);

  public PathFacts(Function<Value, @Nullable Interval> known) {
    this(known, Map.of(), 0);
  }

  private PathFacts(
      Function<Value, @Nullable Interval> outer, Map<Value, Interval> own, int depth) {
    this.outer = outer;
    this.own = own;
    this.depth = depth;
  }

  /** Returns what has been said of a value itself. */
  @Override
  public @Nullable Interval apply(Value value) {
    return own.containsKey(value) ? own.get(value) : outer.apply(value);
  }

  public Interval of(Value value) {
    return ranges.of(value);
  }

  public PathFacts with(Map<Value, Interval> more) {
    return new PathFacts(this, more, depth);
  }

  private @Nullable Interval refined(Value value) {
    Interval known = apply(value);
    if (known != null
        || !(value.op instanceof Op.Select)
        || !value.isInteger()
        || depth == DEEPEST_CHOICE) {
      return known;
    }
    PathFacts deeper = new PathFacts(this, Map.of(), depth + 1);
    Interval then =
        deeper.where(value.operand(0), true).map(facts -> facts.of(value.operand(1))).orElse(null);
    Interval otherwise =
        deeper.where(value.operand(0), false).map(facts -> facts.of(value.operand(2))).orElse(null);
    return then == null ? otherwise : otherwise == null ? then : then.hull(otherwise);
  }

  /** Returns the facts where a condition holds, or where it fails, unless that cannot be. */
  public Optional<PathFacts> where(Value condition, boolean holds) {
    Operator op = condition.operator();
    if (of(condition).isPoint()) {
      return Optional.of(this).filter(any -> of(condition).is(1) == holds);
    }
    if (op == Operator.NOT) {
      return where(condition.operand(0), !holds);
    }
    if (op == (holds ? Operator.AND : Operator.OR)) {
      // The operands of a conjunction have no order, and either may help the other.
      Value first = condition.operand(0);
      return where(first, holds)
          .flatMap(facts -> facts.where(condition.operand(1), holds))
          .filter(facts -> !facts.fails(first, holds));
    }
    if (op == null || !condition.comparesIntegers()) {
      return Optional.of(this);
    }
    Value a = condition.operand(0);
    Value b = condition.operand(1);
    return switch (holds ? op : op.opposite()) {
      case LESS -> ordered(a, b, 1);
      case LESS_EQUAL -> ordered(a, b, 0);
      case GREATER -> ordered(b, a, 1);
      case GREATER_EQUAL -> ordered(b, a, 0);
      case EQUAL -> narrowed(a, of(b)).flatMap(facts -> facts.narrowed(b, of(a)));
      default ->
          !of(b).isPoint()
              ? Optional.of(this)
              : narrowed(
                  a,
                  new Interval(
                      of(a).least() + (of(a).least() == of(b).least() ? 1 : 0),
                      of(a).most() - (of(a).most() == of(b).most() ? 1 : 0)));
    };
  }

  private boolean fails(Value condition, boolean holds) {
    return of(condition).is(holds ? 0 : 1);
  }

  /** A {@code ulong} whose bounds are negative may be huge. */
  private Optional<PathFacts> ordered(Value low, Value high, int gap) {
    boolean unsigned = low.type.scalar().isUnsigned();
    if (unsigned && of(high).least() < 0) {
      return Optional.of(this);
    }
    long least = unsigned ? Math.max(0, of(low).least()) : of(low).least();
    if (least > Long.MAX_VALUE - gap || least + gap > of(high).most()) {
      return Optional.empty();
    }
    return narrowed(low, new Interval(least, of(high).most() - gap))
        .flatMap(facts -> facts.narrowed(high, new Interval(least + gap, Long.MAX_VALUE)));
  }

  /** Limits a value, and what it is a plain conversion or a shifted copy of. */
  private Optional<PathFacts> narrowed(Value value, Interval limit) {
    Map<Value, Interval> found = new HashMap<>();
    Interval wanted = limit;
    for (Value part = value; ; part = part.operand(0)) {
      Interval before = of(part);
      wanted =
          new Interval(
              Math.max(before.least(), wanted.least()), Math.min(before.most(), wanted.most()));
      if (wanted.least() > wanted.most()) {
        return Optional.empty();
      }
      found.put(part, wanted);
      boolean follows =
          (part.op instanceof Op.Convert && part.operand(0).isInteger())
              || part.isWithConstant(Operator.ADD);
      long added = part.addend();
      if (!follows
          || !of(part.operand(0)).corners(Interval.of(added), Math::addExact).fits(part.type)) {
        return Optional.of(with(found));
      }
      wanted = wanted.corners(Interval.of(added), Math::subtractExact);
    }
  }
}
