package dev.sluice.internal.compiler.ast;

import java.util.OptionalLong;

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
}
