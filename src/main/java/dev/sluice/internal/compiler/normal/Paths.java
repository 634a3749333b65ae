package dev.sluice.internal.compiler.normal;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The way that a symbolic run is on, and the ways that wait for it at a later statement. Where ways
 * join, their values become selections.
 */
final class Paths {
  private static final long MOST_WORK = 40_000_000;

  /** One number, vector or pointer of a private variable. */
  record Cell(Variable variable, String path, long index) {}

  /**
   * The conditions under which a way is taken, from the start of the innermost loop, and what its
   * cells hold.
   */
  record Way(List<Value> conditions, Map<Cell, Operand> cells) {}

  /** Is null after a jump. */
  @Nullable Way current = new Way(List.of(), new LinkedHashMap<>());

  /** The ways that have jumped, by their targets. */
  Map<Object, Way> waiting = new LinkedHashMap<>();

  List<Effect> effects = new ArrayList<>();
  private long work;

  Way way() {
    return requireNonNull(current);
  }

  Value guard() {
    return Value.all(way().conditions);
  }

  /** Bounds the time that the run takes. */
  void spend(long amount, Position at) {
    work += amount;
    if (work > MOST_WORK) {
      throw new Obstacle(at, "it is too large to analyse");
    }
  }

  /** Returns a copy of a way that is taken only under a condition, or null if that never holds. */
  @Nullable Way where(@Nullable Way way, Value condition) {
    if (way == null
        || condition.is(0)
        || (!condition.is(1) && way.conditions.contains(condition.not()))) {
      return null;
    }
    work += way.cells.size() / 8;
    return new Way(
        condition.is(1) || way.conditions.contains(condition)
            ? way.conditions
            : Generated.concat(way.conditions, List.of(condition)),
        new LinkedHashMap<>(way.cells));
  }

  /** Runs two alternatives, and joins them. */
  void branch(Value condition, Runnable then, Runnable otherwise) {
    if (condition.isConstant()) {
      (condition.is(0) ? otherwise : then).run();
      return;
    }
    region(
        () -> {
          Way before = way();
          Way first = run(where(before, condition), then);
          current = join(first, run(where(before, condition.not()), otherwise));
        });
  }

  private @Nullable Way run(@Nullable Way way, Runnable code) {
    current = way;
    if (way != null) {
      code.run();
    }
    return current;
  }

  /** Runs code after which all ways are together again, unless one has jumped out of it. */
  @SuppressWarnings("ReferenceEquality")
  void region(Runnable code) {
    List<Value> conditions = way().conditions;
    Map<Object, Way> before = new HashMap<>(waiting);
    code.run();
    if (current != null
        && before.size() == waiting.size()
        && waiting.entrySet().stream()
            .allMatch(entry -> before.get(entry.getKey()) == entry.getValue())) {
      current = new Way(conditions, current.cells);
    }
  }

  void send(@Nullable Way way, Object target) {
    if (way != null) {
      waiting.merge(target, way, this::join);
    }
  }

  void jump(Object target) {
    send(current, target);
    current = null;
  }

  void arrive(Object target) {
    current = join(waiting.remove(target), current);
  }

  private @Nullable Way join(@Nullable Way a, @Nullable Way b) {
    if (a == null || b == null) {
      return a == null ? b : a;
    }
    int shared = 0;
    while (shared < Math.min(a.conditions.size(), b.conditions.size())
        && a.conditions.get(shared).equals(b.conditions.get(shared))) {
      shared++;
    }
    List<Value> first = a.conditions.subList(shared, a.conditions.size());
    List<Value> second = b.conditions.subList(shared, b.conditions.size());
    boolean opposed =
        !first.isEmpty() && !second.isEmpty() && first.get(0).not().equals(second.get(0));
    Value isFirst = opposed ? first.get(0) : Value.all(first);
    Map<Cell, Operand> cells = new LinkedHashMap<>(a.cells);
    b.cells.forEach(
        (cell, other) -> cells.merge(cell, other, (own, unused) -> select(isFirst, own, other)));
    Value either = Value.all(first).or(Value.all(second));
    return new Way(
        Generated.concat(
            a.conditions.subList(0, shared), either.is(1) ? List.of() : List.of(either)),
        cells);
  }

  @SuppressWarnings("ReferenceEquality")
  Operand select(Value condition, Operand a, Operand b) {
    if (a.equals(b) || a == Operand.UNSET || b == Operand.UNSET) {
      return a == Operand.UNSET ? b : a;
    }
    if (a instanceof Operand.Aggregate x
        && b instanceof Operand.Aggregate y
        && x.leaves().size() == y.leaves().size()) {
      return new Operand.Aggregate(
          IntStream.range(0, x.leaves().size())
              .mapToObj(i -> select(condition, x.leaves().get(i), y.leaves().get(i)))
              .toList());
    }
    return isLike(a, b) ? holding(a, condition.select(varying(a), varying(b))) : Operand.UNKNOWN;
  }

  /**
   * Returns whether two operands are numbers, or pointers into one region, and so differ only in a
   * value.
   */
  static boolean isLike(Operand a, Operand b) {
    return (a instanceof Operand.Numeric && b instanceof Operand.Numeric)
        || (a instanceof Operand.Address x
            && b instanceof Operand.Address y
            && x.region().equals(y.region())
            && Types.same(x.type(), y.type())
            && x.alignment() == y.alignment());
  }

  static Value varying(Operand operand) {
    return operand instanceof Operand.Address address
        ? address.offset()
        : ((Operand.Numeric) operand).value();
  }

  static Operand holding(Operand like, Value value) {
    return like instanceof Operand.Address address ? address.at(value) : new Operand.Numeric(value);
  }
}
