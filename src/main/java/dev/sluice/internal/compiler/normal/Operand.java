package dev.sluice.internal.compiler.normal;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an expression gives while a stage is run on symbolic values. */
sealed interface Operand {
  /**
   * The value of a call that returns nothing, and of a pointer that may lead to several objects.
   */
  Operand UNKNOWN = new Aggregate(List.of());

  /** A pointer that has not been set, and so may stand for any. */
  Operand UNSET = new Aggregate(List.of(UNKNOWN));

  /**
   * A number or a vector.
   *
   * @param index for a signed sum or product, the same as a {@code long}, worked out from its
   *     operands as such. That is equal where the program is defined, and shows the constant
   *     distances between places
   */
  record Numeric(Value value, @Nullable Value index) implements Operand {
    Numeric(Value value) {
      this(value, null);
    }

    Value asIndex() {
      return index != null ? index : value.asIndex();
    }
  }

  /** A struct, as its numbers, vectors and pointers in order. */
  record Aggregate(List<Operand> leaves) implements Operand {}

  /** A channel, or an array of them with some of its indexes. */
  record Conduit(Variable channel, List<Value> indexes) implements Operand {}

  /**
   * A pointer, or the object that it points to.
   *
   * @param offset counts objects of the type in an {@link Own} region, and else bytes
   * @param alignment what a packed struct around it leaves of its type's alignment, at most
   * @param lanes the chosen components, if it is a part of a vector
   */
  record Address(Region region, Value offset, Type type, int alignment, List<Integer> lanes)
      implements Operand {
    Address(Region region, Value offset, Type type) {
      this(region, offset, type, Layout.LARGEST_ALIGNMENT, List.of());
    }

    Address at(Value moved) {
      return to(moved, type);
    }

    /** Returns another place in the same object. */
    Address to(Value moved, Type other) {
      return new Address(region, moved, other, alignment, List.of());
    }

    /** Returns it with an alignment that is no more than a power of two. */
    Address aligned(long most) {
      return new Address(region, offset, type, (int) Math.min(alignment, most), lanes);
    }
  }

  /** What an address leads into. */
  sealed interface Region {}

  /**
   * One field of a private variable, in all elements of the arrays around it.
   *
   * @param path the numbers of the fields that lead to it
   * @param count how many objects of the address's type it has
   * @param steps whether a pointer into it may move, as it points into an array
   */
  record Own(Variable variable, String path, long count, boolean steps) implements Region {}

  /**
   * Numbers of a private variable that are used as another type, with components of the same size.
   */
  record View(Own numbers, Type cell) implements Region {}

  /** Memory outside the stage. */
  record Outside(Storage storage) implements Region {}
}
