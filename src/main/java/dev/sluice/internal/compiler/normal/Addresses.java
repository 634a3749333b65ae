package dev.sluice.internal.compiler.normal;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Steps from an address to its elements and fields. */
final class Addresses {
  private static final int MOST_LEAVES = 4096;

  static Layout layout(Type type, Position at) {

    return Layout.of(type)
        .orElseThrow(() -> new Obstacle(at, "it uses the type '" + Printer.type(type) + "'"));
  }

  static long size(Type type, Position at) {
    return type.isVoid() ? 1 : layout(type, at).size();
  }

  private static long length(Type array, Position at) {
    return Layout.length(array)
        .orElseThrow(() -> new Obstacle(at, "it uses an array of unknown length"));
  }

  /** Returns the address of an array's first element. */
  Operand.Address decayed(Operand.Address array, Position at) {
    if (!(array.region() instanceof Operand.Own own)) {
      return array
          .to(array.offset(), array.type().pointee())
          .aligned(layout(array.type(), at).alignment());
    }
    long length = length(array.type(), at);
    return new Operand.Address(
        new Operand.Own(own.variable(), own.path(), own.count() * length, true),
        array.offset().times(length),
        array.type().pointee());
  }

  /** Moves an address by a {@code long}. */
  Operand.Address plus(Operand.Address address, Value elements, Position at) {
    if (address.region() instanceof Operand.Own own && !own.steps() && !elements.is(0)) {
      throw new Obstacle(at, "it moves a pointer that does not point into an array");
    }
    long stride = stride(address, at);
    return address.at(address.offset().plus(elements.times(stride)));
  }

  long stride(Operand.Address address, Position at) {
    return address.region() instanceof Operand.Own ? 1 : size(address.type(), at);
  }

  /** Returns how many elements or fields an initialiser can fill. */
  static long parts(Type type, Position at) {
    return type.isArray() ? length(type, at) : type.isUnion() ? 1 : fields(type).size();
  }

  static List<Variable> fields(Type struct) {
    return ((Type.Tagged) struct.bare()).members();
  }

  /** Returns whether a region puts arrays side by side that other fields may keep apart. */
  static boolean hasGaps(Operand.Region region) {
    if (!((region instanceof Operand.View view ? view.numbers() : region)
            instanceof Operand.Own own)
        || !own.steps()) {
      return false;
    }
    Type type = own.variable().type();
    for (String number : own.path().split("\\.", -1)) {
      if (!number.isEmpty()) {
        if (type.isArray()) {
          return true;
        }
        type = fields(type).get(Integer.parseInt(number)).type();
      }
    }
    return false;
  }

  /** Returns the bytes of an object that copying its numbers keeps, whatever they hold. */
  private static long usedBytes(Type type, Position at) {
    if (type.isArray()) {
      return length(type, at) * usedBytes(type.pointee(), at);
    }
    if (type.isStruct()) {
      return fields(type).stream()
          .limit(parts(type, at))
          .mapToLong(field -> usedBytes(field.type(), at))
          .sum();
    }
    return type.scalar() == Type.Scalar.BOOL ? 0 : (long) type.scalar().bytes() * type.lanes();
  }

  /** A union is copied, and kept in a variable, as its first member. */
  private static void requireFilled(Type type, Position at) {
    if (type.isUnion() && usedBytes(type, at) < size(type, at)) {
      throw new Obstacle(at, "it uses a union whose first member does not fill it");
    }
  }

  /** Returns an array's element, or a struct's field, by its number. */
  Operand.Address part(Operand.Address whole, long number, Position at) {
    if (whole.type().isArray()) {
      return plus(decayed(whole, at), Value.of(number), at);
    }
    Variable field = fields(whole.type()).get((int) number);
    if (whole.region() instanceof Operand.Own) {
      requireFilled(whole.type(), at);
    }
    if (!(whole.region() instanceof Operand.Own own)) {
      long offset = layout(whole.type(), at).offsets().get((int) number);
      return whole
          .to(whole.offset().plus(offset), field.type())
          .aligned(Long.lowestOneBit(offset | layout(whole.type(), at).alignment()));
    }
    return whole.type().isUnion() && number > 0
        ? reinterpreted(part(whole, 0, at), field.type(), at)
        : new Operand.Address(
            new Operand.Own(own.variable(), own.path() + "." + number, own.count(), false),
            whole.offset(),
            field.type());
  }

  Operand.Address field(Operand.Address struct, String name, Position at) {
    List<Variable> fields = fields(struct.type());
    for (int i = 0; i < fields.size(); i++) {
      Variable field = fields.get(i);
      if (field.name().equals(name)) {
        return part(struct, i, at);
      }
      if (field.name().isEmpty()
          && field.type().bare() instanceof Type.Tagged inner
          && inner.field(name).isPresent()) {
        return field(part(struct, i, at), name, at);
      }
    }
    throw new Obstacle(at, "it has no field '" + name + "'");
  }

  /**
   * Returns a pointer as one to another type. It may then reach all of its variable, so that must
   * lie in its region.
   */
  Operand.Address cast(Operand.Address address, Type type, Position at) {
    Operand.Address result = reinterpreted(address, type, at);
    if (result.region() instanceof Operand.View view
        && !Types.same(address.type(), type)
        && view.numbers().count() * Storage.bytes(view.cell())
            < size(view.numbers().variable().type(), at)) {
      throw new Obstacle(
          at, "it casts a pointer to a part of '" + view.numbers().variable().name() + "'");
    }
    return result;
  }

  /** Returns an object as one of another type. */
  Operand.Address reinterpreted(Operand.Address address, Type type, Position at) {
    if (!(address.region() instanceof Operand.Own own) || Types.same(address.type(), type)) {
      return address.to(address.offset(), type);
    }
    if (address.type().isArray()) {
      return reinterpreted(decayed(address, at), type, at);
    }
    if (address.type().isStruct()
        && parts(address.type(), at) == 1
        && size(fields(address.type()).get(0).type(), at) == size(address.type(), at)) {
      return reinterpreted(part(address, 0, at), type, at);
    }
    if (address.type().scalar() == Type.Scalar.VOID
        || usedBytes(address.type(), at) < size(address.type(), at)) {
      throw new Obstacle(at, "it casts a pointer to '" + own.variable().name() + "'");
    }
    return new Operand.Address(
        new Operand.View(own, Value.plain(address.type())),
        address.offset().times(size(address.type(), at)),
        type);
  }

  /** Returns the addresses of an object's numbers, vectors and pointers. */
  List<Operand.Address> leaves(Operand.Address whole, Position at) {
    if (!whole.type().isArray() && !whole.type().isStruct()) {
      return List.of(whole);
    }
    requireFilled(whole.type(), at);
    List<Operand.Address> found = new ArrayList<>();
    for (long i = 0; i < parts(whole.type(), at); i++) {
      found.addAll(leaves(part(whole, i, at), at));
      if (found.size() > MOST_LEAVES) {
        throw new Obstacle(at, "it copies a struct of more than " + MOST_LEAVES + " numbers");
      }
    }
    return found;
  }

  /** Returns the address of the first number in each region of a private variable. */
  List<Operand.Address> regions(Operand.Address whole, Position at) {
    if (whole.type().isArray()) {
      return regions(decayed(whole, at), at);
    }
    return !whole.type().isStruct()
        ? List.of(whole)
        : LongStream.range(0, parts(whole.type(), at))
            .boxed()
            .flatMap(i -> regions(part(whole, i, at), at).stream())
            .toList();
  }

  /**
   * Returns the components that a name such as {@code xy}, {@code s0f} or {@code hi} chooses among
   * so many.
   */
  static List<Integer> lanes(String name, int width) {
    int half = (width + 1) / 2;
    IntStream chosen =
        switch (name) {
          case "lo" -> IntStream.range(0, half);
          case "hi" -> IntStream.range(half, 2 * half);
          case "even" -> IntStream.range(0, half).map(i -> 2 * i);
          case "odd" -> IntStream.range(0, half).map(i -> 2 * i + 1);
          default ->
              Character.toLowerCase(name.charAt(0)) == 's'
                  ? name.substring(1).chars().map(c -> Character.digit(c, 16))
                  : name.chars().map(c -> "xyzwrgba".indexOf(c) % 4);
        };
    return chosen.boxed().toList();
  }
}
