package dev.sluice.generated.grammar;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Type.Num;
import java.util.ArrayList;
import java.util.List;

/**
 * A variable, a part of one, or what a pointer leads to.
 *
 * @param limit the range of all its numbers, or null if each may hold what its type allows
 * @param root the object that it lies in; places with different roots do not overlap
 * @param space its address space, or null if no pointer may lead to it
 */
public record Place(
    Code code, Type type, Range limit, boolean writable, String root, String space) {

  public static Place variable(String name, Type type, Range limit) {
    return new Place(Code.of(name), type, limit, true, name, "private");
  }

  /** Returns a value that may only be read. */
  public static Place value(String name, Type type, Range limit) {
    return new Place(Code.of(name), type, limit, false, name, null);
  }

  public Place readOnly() {
    return new Place(code, type, limit, false, root, space);
  }

  public Num number() {
    return (Num) type;
  }

  public Range range() {
    return limit == null ? Range.of(number().scalar()) : limit;
  }

  public Expr read() {
    return Expr.of(code, number(), range(), Expr.PRIMARY);
  }

  /** Returns its value as an expression that no shrinking makes constant. */
  public Expr exact() {
    return Expr.atom(code, number(), range());
  }

  /** Returns the same memory under another name and type. */
  public Place seenAs(Code other, Type as) {
    return new Place(other, as, limit, writable, root, space);
  }

  public Place element(Object index) {
    return seenAs(Code.of("$[$]", code, index), ((Type.Array) type).element());
  }

  public Place field(Type.Field field) {
    Type.Struct struct = (Type.Struct) type;
    String text = code.toString();
    Code path =
        text.matches("\\(\\*\\w+\\)")
            ? Code.of("$->$", text.substring(2, text.length() - 1), field.name())
            : Code.of("$.$", code, field.name());
    // A pointer into a union would break the rules of aliasing.
    String within = struct.union() || struct.packed() ? null : space;
    return new Place(path, field.type(), limit, writable, root, within);
  }

  public Place lanes(String swizzle, int count) {
    Num part = new Num(number().scalar(), count);
    return new Place(Code.of("$.$", code, swizzle), part, limit, writable, root, null);
  }

  /** Returns each of its scalars, by constant paths. */
  public List<Place> scalars() {
    List<Place> all = new ArrayList<>();
    if (type instanceof Type.Struct struct) {
      struct.fields().forEach(field -> all.addAll(field(field).scalars()));
    } else if (type instanceof Type.Array array) {
      for (int i = 0; i < array.length(); i++) {
        all.addAll(element(i).scalars());
      }
    } else if (number().isVector()) {
      for (int i = 0; i < number().lanes(); i++) {
        all.add(lanes("s" + Integer.toHexString(i), 1));
      }
    } else {
      all.add(this);
    }
    return all;
  }

  /** Returns the first of its scalars with the most bits. */
  public Place widest() {
    Place best = null;
    for (Place each : scalars()) {
      best = best == null || each.bits() > best.bits() ? each : best;
    }
    return best;
  }

  private int bits() {
    Scalar scalar = number().scalar();
    return scalar.isFloating() ? 20 : scalar.bits;
  }
}
