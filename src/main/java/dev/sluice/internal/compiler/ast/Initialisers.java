package dev.sluice.internal.compiler.ast;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.BinaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What an initialiser says about the object that it fills. */
public final class Initialisers {
  private Initialisers() {}

  /** Gives an array without a length the one that its initialiser implies. */
  public static Type completed(Type type, Expr initial) {
    if (!(type.bare() instanceof Type.Array array)
        || array.length() != null
        || !(initial instanceof Expr.Braces braces)) {
      return type;
    }
    Type element = type.pointee();
    long perElement = Math.max(1, leaves(element));
    long filled = 0;
    long length = 0;
    for (Expr item : braces.items()) {
      if (item instanceof Expr.Designated designated) {
        OptionalLong index = Constants.value(designated.path().get(0));
        if (index.isEmpty()) {
          return type;
        }
        filled = (index.getAsLong() + 1) * perElement;
      } else if (item instanceof Expr.Braces
          || (item instanceof Expr.Literal literal && literal.text().startsWith("\""))) {
        if (filled % perElement != 0) {
          return type;
        }
        filled += perElement;
      } else {
        filled += perElement == 1 ? 1 : leaves(Types.value(Types.of(item)));
      }
      length = Math.max(length, (filled + perElement - 1) / perElement);
    }
    return Type.array(element, length);
  }

  /** Returns how many scalars fill an object when inner braces are left out. */
  private static long leaves(Type type) {
    if (type.isArray()) {
      return Layout.length(type).orElse(1) * leaves(type.pointee());
    }
    if (type.bare() instanceof Type.Tagged struct && !struct.isEnum()) {
      return struct.members().stream()
          .limit(struct.keyword().equals("union") ? 1 : Long.MAX_VALUE)
          .mapToLong(field -> leaves(field.type()))
          .sum();
    }
    return type.lanes();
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
      return isZero(cast.operand());
    }
    return Constants.is(initial, 0)
        || (initial instanceof Expr.Literal literal
            && literal.text().chars().allMatch(c -> "0.fF".indexOf(c) >= 0));
  }

  /**
   * Returns braces in which a rule has replaced each value. The rule gets the part of the object
   * that the value fills, also where inner braces are left out.
   */
  public static Expr mapped(Expr object, Expr.Braces braces, BinaryOperator<Expr> rule) {
    Deque<Iterator<Expr>> open = new ArrayDeque<>(List.of(parts(object, null)));
    List<Expr> items = new ArrayList<>();
    for (Expr item : braces.items()) {
      Expr part = null;
      if (item instanceof Expr.Designated designated) {
        open.clear();
        part = object;
        for (Expr step : designated.path()) {
          open.push(parts(part, step));
          part = open.element().hasNext() ? open.element().next() : part;
        }
      }
      while (part == null && !open.isEmpty()) {
        if (open.element().hasNext()) {
          part = open.element().next();
        } else {
          open.pop();
        }
      }
      Expr value = item instanceof Expr.Designated designated ? designated.value() : item;
      while (part != null && !fills(value, Types.of(part))) {
        open.push(parts(part, null));
        part = open.element().hasNext() ? open.element().next() : null;
      }
      Expr result = part == null ? value : rule.apply(part, value);
      items.add(
          item instanceof Expr.Designated designated
              ? new Expr.Designated(designated.path(), result, item.at())
              : result);
    }
    return new Expr.Braces(items, braces.at());
  }

  private static boolean fills(Expr value, Type type) {
    return value instanceof Expr.Braces
        || !(type.isArray() || type.isStruct())
        || Types.same(Types.of(value), type)
        || (type.isArray()
            && type.pointee().isIntegral()
            && value instanceof Expr.Literal literal
            && literal.text().startsWith("\""));
  }

  /**
   * Returns the elements or fields of an object, from the one that a designator names. Any other
   * object is its own one part.
   */
  private static Iterator<Expr> parts(Expr object, @Nullable Expr designator) {
    Type type = Types.of(object);
    if (type.bare() instanceof Type.Tagged struct && !struct.isEnum()) {
      return fields(struct, designator == null)
          .dropWhile(field -> designator instanceof Expr.Name name && !name.text().equals(field))
          .<Expr>map(field -> new Expr.Member(object, field, object.at()))
          .iterator();
    }
    long first = designator == null ? 0 : Constants.value(designator).orElse(0);
    return !type.isArray()
        ? List.of(object).iterator()
        : LongStream.range(first, Layout.length(type).orElse(Long.MAX_VALUE))
            .<Expr>mapToObj(i -> new Expr.Index(object, Expr.number(i), object.at()))
            .iterator();
  }

  private static Stream<String> fields(Type.Tagged struct, boolean inOrder) {
    return struct.members().stream()
        .limit(inOrder && struct.keyword().equals("union") ? 1 : Long.MAX_VALUE)
        .flatMap(
            field ->
                field.name().isEmpty() && field.type().bare() instanceof Type.Tagged inner
                    ? fields(inner, inOrder)
                    : Stream.of(field.name()));
  }
}
