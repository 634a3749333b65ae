package dev.sluice.generated.grammar;

import dev.sluice.generated.design.Scalar;
import java.util.List;
import java.util.function.Predicate;

/** A type of OpenCL C. Its {@code toString} names it in a cast. */
public sealed interface Type {
  Num INT = new Num(Scalar.INT, 1);
  Num UINT = new Num(Scalar.UINT, 1);
  Num ULONG = new Num(Scalar.ULONG, 1);

  /** A scalar, which has one lane, or a vector. */
  record Num(Scalar scalar, int lanes) implements Type {
    public static Num of(Scalar scalar) {
      return new Num(scalar, 1);
    }

    public boolean isVector() {
      return lanes > 1;
    }

    public boolean isFloating() {
      return scalar.isFloating();
    }

    public Num with(Scalar other) {
      return new Num(other, lanes);
    }

    /** Returns the integer type of the same size and shape. */
    public Num integer(boolean signed) {
      return with(Scalar.integer(scalar.bits, signed));
    }

    public Num promoted() {
      return !isVector() && scalar.bits < 32 ? INT : this;
    }

    @Override
    public String toString() {
      return scalar + (isVector() ? String.valueOf(lanes) : "");
    }
  }

  /** An array. */
  record Array(Type element, int length) implements Type {
    @Override
    public String toString() {
      return declare("");
    }
  }

  /** A member of a struct or a union. */
  record Field(String name, Type type) {}

  /**
   * A struct or a union.
   *
   * @param packed whether an attribute or a pragma moves its fields, so that no pointer may lead to
   *     them
   */
  record Struct(String name, List<Field> fields, boolean union, boolean packed) implements Type {
    @Override
    public String toString() {
      return name;
    }
  }

  /** Returns the declaration of a name with this type, without its semicolon. */
  default String declare(String name) {
    return this instanceof Array array
        ? array.element.declare(name + "[" + array.length + "]")
        : this + " " + name;
  }

  /** Returns whether all numbers in it pass a test. */
  default boolean all(Predicate<Num> test) {
    if (this instanceof Struct struct) {
      return struct.fields.stream().allMatch(field -> field.type.all(test));
    }
    return this instanceof Array array ? array.element.all(test) : test.test((Num) this);
  }

  /**
   * Returns whether any bytes make a value of it, and a store of a number defines all of its own.
   */
  default boolean takesAnyBytes() {
    return all(num -> !num.isFloating() && num.scalar != Scalar.BOOL && num.lanes != 3);
  }

  /** Returns a bound on its size that holds for any alignment of up to 32 bytes. */
  default int mostBytes() {
    if (this instanceof Struct struct) {
      int fields = struct.fields.stream().mapToInt(field -> 2 * field.type.mostBytes() + 32).sum();
      // A wider vector pads the struct's end to as much as 128 bytes.
      return all(num -> num.mostBytes() <= 32) ? fields : (fields + 127) / 128 * 128;
    }
    return this instanceof Array array
        ? array.length * array.element.mostBytes()
        : ((Num) this).scalar.bytes() * (((Num) this).lanes == 3 ? 4 : ((Num) this).lanes);
  }

  /** Returns the scalar of which it is a row without gaps, or null if it is no such row. */
  default Num uniform() {
    if (this instanceof Struct struct) {
      Num first = struct.fields.get(0).type.uniform();
      boolean same =
          struct.fields.stream()
              .allMatch(field -> first != null && first.equals(field.type.uniform()));
      return same && !struct.union && !struct.packed ? first : null;
    }
    return this instanceof Array array
        ? array.element.uniform()
        : ((Num) this).isVector() ? null : (Num) this;
  }

  /** Returns the number of scalars and vectors in it. */
  default int numbers() {
    if (this instanceof Struct struct) {
      return struct.fields.stream().mapToInt(field -> field.type.numbers()).sum();
    }
    return this instanceof Array array ? array.length * array.element.numbers() : 1;
  }
}
