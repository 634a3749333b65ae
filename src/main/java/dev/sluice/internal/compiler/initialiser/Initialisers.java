package dev.sluice.internal.compiler.initialiser;

import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Literals;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/** What an initialiser says about the object that it fills. */
public final class Initialisers {
  /** A value, and the part of an object that gets it. Only a vector's value may be in braces. */
  public record Part(Expr place, Expr value) {}

  /**
   * An object, or a part of one. An anonymous member has the place of the struct around it.
   *
   * @param path the numbers of the fields and elements that lead to it, with a letter for each
   */
  private record Slot(Expr place, Type type, String path) {
    long count() {
      return type.isStruct()
          ? ((Type.Tagged) type.bare()).members().size()
          : Layout.length(type).orElse(Long.MAX_VALUE);
    }

    Slot part(long number) {
      if (type.isArray()) {
        return new Slot(
            new Expr.Index(place, Expr.number(number), place.at()),
            type.pointee(),
            path + number + "e");
      }
      Variable field = ((Type.Tagged) type.bare()).members().get((int) number);
      return new Slot(
          field.name().isEmpty() ? place : new Expr.Member(place, field.name(), place.at()),
          field.type(),
          path + number + "f");
    }
  }

  /** An array or a struct that is being filled, and the number of its next part. */
  private static final class Level {
    final Slot whole;
    long next;

    Level(Slot whole) {
      this.whole = whole;
    }
  }

  /** Replaces each value. A walk without one collects the parts. */
  private final @Nullable BinaryOperator<Expr> rule;

  /** The values that no later item has replaced, by their paths, with their order. */
  private final NavigableMap<String, Integer> live = new TreeMap<>();

  private final List<Part> parts = new ArrayList<>();

  /** The paths of the parts whose braces have ended. */
  private final Set<String> closed = new HashSet<>();

  private boolean reopens;
  private long length;
  private boolean sure = true;

  private Initialisers(@Nullable BinaryOperator<Expr> rule) {
    this.rule = rule;
  }

  /**
   * Returns the assignments that turn an object of zeros into what an initialiser says, in source
   * order, or nothing if only the driver can tell. What a later item replaces is left out.
   */
  public static Optional<List<Part>> parts(Expr object, Expr initial) {
    return new Initialisers(null).partsOf(object, initial);
  }

  /** Returns the {@link #parts} only if an item goes back into a part that has had its braces. */
  public static Optional<List<Part>> partsIfReopened(Expr object, Expr initial) {
    Initialisers walk = new Initialisers(null);
    return walk.partsOf(object, initial).filter(parts -> walk.reopens);
  }

  private Optional<List<Part>> partsOf(Expr object, Expr initial) {
    fill(new Slot(object, Types.of(object), ""), initial);
    return sure
        ? Optional.of(live.values().stream().sorted().map(parts::get).toList())
        : Optional.empty();
  }

  /**
   * Returns braces in which a rule has replaced each value. The rule gets the part of the object
   * that the value fills, also where inner braces are left out. For a vector's lane, it gets the
   * vector.
   */
  public static Expr mapped(Expr object, Expr.Braces braces, BinaryOperator<Expr> rule) {
    return mappedWhole(object, braces, (place, value) -> byLane(place, value, rule));
  }

  /** Does the same, but gives the rule a vector's braces as one value. */
  public static Expr mappedWhole(Expr object, Expr.Braces braces, BinaryOperator<Expr> rule) {
    return new Initialisers(rule).fill(new Slot(object, Types.of(object), ""), braces);
  }

  private static Expr byLane(Expr place, Expr value, BinaryOperator<Expr> rule) {
    return value instanceof Expr.Braces lanes
        ? new Expr.Braces(
            lanes.items().stream().map(item -> byLane(place, item, rule)).toList(), value.at())
        : rule.apply(place, value);
  }

  /** Gives an array without a length the one that its initialiser implies, if that is certain. */
  public static Type completed(Type type, Expr initial) {
    if (!(type.bare() instanceof Type.Array array) || array.length() != null) {
      return type;
    }
    Expr only =
        initial instanceof Expr.Braces braces && braces.items().size() == 1
            ? braces.items().get(0)
            : initial;
    if (isText(only, type)) {
      OptionalLong bytes = Literals.bytes(((Expr.Literal) only).text());
      return bytes.isPresent() ? Type.array(type.pointee(), bytes.getAsLong()) : type;
    }
    if (!(initial instanceof Expr.Braces)) {
      return type;
    }
    Initialisers walk = new Initialisers((place, value) -> value);
    walk.fill(new Slot(Variable.automatic("array", type).ref(), type, ""), initial);
    return walk.sure && walk.length >= 0 ? Type.array(type.pointee(), walk.length) : type;
  }

  /** Returns whether an initialiser sets every byte to zero. */
  public static boolean isZero(Expr initial) {
    if (initial instanceof Expr.Braces braces) {
      return braces.items().stream().allMatch(Initialisers::isZero);
    }
    if (initial instanceof Expr.VectorOf vector) {
      return vector.parts().stream().allMatch(Initialisers::isZero);
    }
    if (initial instanceof Expr.Cast cast) {
      return !cast.type().isArray() && isZero(cast.operand());
    }
    return Constants.is(initial, 0)
        || (initial instanceof Expr.Literal literal
            && literal.text().chars().allMatch(c -> "0.fF".indexOf(c) >= 0));
  }

  private Expr fill(Slot slot, Expr value) {
    forget(slot.path);
    if (value instanceof Expr.Braces braces && slot.type.lanes() == 1) {
      List<Expr> items = braces.items();
      if (hasParts(slot.type) && (items.isEmpty() || !isText(items.get(0), slot.type))) {
        Expr filled = new Expr.Braces(items(slot, items), value.at());
        closed.add(slot.path);
        return filled;
      }
      sure &= items.size() < 2;
      return new Expr.Braces(items.stream().map(item -> fill(slot, item)).toList(), value.at());
    }
    sure &= !(value instanceof Expr.Designated);
    length = slot.path.isEmpty() ? -1 : length;
    if (rule != null) {
      return rule.apply(slot.place, value);
    }
    live.put(slot.path, parts.size());
    parts.add(new Part(slot.place, value));
    return value;
  }

  private void forget(String path) {
    live.subMap(path, path + Character.MAX_VALUE).clear();
  }

  private List<Expr> items(Slot whole, List<Expr> items) {
    Deque<Level> open = new ArrayDeque<>(List.of(new Level(whole)));
    List<Expr> result = new ArrayList<>();
    for (Expr item : items) {
      Expr value = item instanceof Expr.Designated named ? named.value() : item;
      Slot slot = item instanceof Expr.Designated named ? designated(named, open) : next(open);
      while (slot != null && !fills(value, slot.type)) {
        open.push(new Level(slot));
        slot = take(open.element());
      }
      sure &= slot != null;
      Expr filled = slot == null ? value : fill(slot, value);
      result.add(
          item instanceof Expr.Designated named
              ? new Expr.Designated(named.path(), filled, item.at())
              : filled);
    }
    return result;
  }

  private @Nullable Slot next(Deque<Level> open) {
    while (open.size() > 1 && open.element().next >= open.element().whole.count()) {
      open.pop();
    }
    return take(open.element());
  }

  private @Nullable Slot take(Level level) {
    Slot whole = level.whole;
    if (level.next < 0 || level.next >= whole.count()) {
      return null;
    }
    sure &=
        whole.count() != Long.MAX_VALUE
            || (whole.path.isEmpty() && ((Type.Array) whole.type.bare()).length() == null);
    // Compilers differ on a part of what has already got a value as a whole.
    sure &= !live.containsKey(whole.path);
    reopens |= closed.contains(whole.path);
    Slot part = whole.part(level.next);
    if (whole.type.isUnion()) {
      live.subMap(whole.path, part.path).clear();
      live.subMap(part.path + Character.MAX_VALUE, whole.path + Character.MAX_VALUE).clear();
    }
    level.next = whole.type.isUnion() ? whole.count() : level.next + 1;
    length = whole.path.isEmpty() ? Math.max(length, level.next) : length;
    return part;
  }

  private @Nullable Slot designated(Expr.Designated item, Deque<Level> open) {
    Slot slot = open.getLast().whole;
    Slot outermost = slot;
    open.clear();
    for (Expr step : item.path()) {
      // A field of an anonymous member takes a step for each member around it.
      for (boolean arrived = false; !arrived; ) {
        Level level = new Level(slot);
        level.next = number(slot.type, step);
        slot = take(level);
        if (slot == null) {
          open.clear();
          open.push(new Level(outermost));
          return null;
        }
        open.push(level);
        arrived = !slot.place.equals(level.whole.place);
      }
    }
    return slot;
  }

  /** Returns the number of the part that holds what a designator names, or -1. */
  private static long number(Type whole, Expr step) {
    if (step instanceof Expr.Name name && whole.bare() instanceof Type.Tagged struct) {
      return whole.isStruct() ? struct.indexOf(name.text()) : -1;
    }
    return whole.isArray() ? Constants.value(step).orElse(-1) : -1;
  }

  private static boolean hasParts(Type type) {
    return type.isArray() || type.isStruct();
  }

  /** A scalar fills a whole vector, also where the vector's braces seem to be left out. */
  private boolean fills(Expr value, Type type) {
    if (value instanceof Expr.Braces || !hasParts(type) || isText(value, type)) {
      return true;
    }
    Type given = Types.of(value);
    sure &= !type.isStruct() || !given.equals(Type.UNKNOWN) || !(value instanceof Expr.Call);
    return type.isStruct() && Types.same(given, type);
  }

  private static boolean isText(Expr value, Type type) {
    return type.isArray()
        && type.pointee().isIntegral()
        && value instanceof Expr.Literal literal
        && literal.text().startsWith("\"");
  }
}
