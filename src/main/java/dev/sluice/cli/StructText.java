package dev.sluice.cli;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.type.ElementType;
import java.io.PrintWriter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/**
 * A struct of the program as the command line spells it: its numbers in the order of their
 * declaration, with no padding.
 */
record StructText(String name, Type type, int bytes, List<Leaf> leaves) {
  /** One number in a struct. */
  record Leaf(int offset, Type.Scalar scalar) {
    /** Returns the type that has its bits. */
    ElementType<?> element() {
      return ElementType.named(
              (scalar.isFloating()
                      ? scalar
                      : Type.Scalar.integer(scalar.bytes(), scalar.isUnsigned()))
                  .spelling())
          .orElseThrow();
    }
  }

  static StructText of(Type type) {
    String name = Printer.type(type.unqualified());
    Layout layout =
        Layout.of(type)
            .filter(
                known -> known.size() > 0 && known.size() <= 1 << 20 && !Types.holdsPointer(type))
            .orElseThrow(
                () ->
                    new WrongUsage(
                        "the command line cannot spell a "
                            + name
                            + ": it must have 1 byte to 1 MiB, and no pointer"));
    List<Leaf> leaves = new ArrayList<>();
    collect(type, 0, leaves);
    return new StructText(name, type, (int) layout.size(), leaves);
  }

  /** Finds a struct by its typedef name or its tag. */
  static Optional<StructText> named(Unit unit, String name) {
    return unit.all(Unit.Definition.class).stream()
        .map(Unit.Definition::type)
        .filter(Type::isStruct)
        .filter(
            type ->
                name.equals(
                    type instanceof Type.Alias alias ? alias.name() : ((Type.Tagged) type).tag()))
        .findFirst()
        .map(StructText::of);
  }

  private static int size(Type type) {
    return (int) Layout.required(type, Position.GENERATED).size();
  }

  /** A union is its first member. */
  private static List<Variable> fields(Type.Tagged struct) {
    return struct.members().stream()
        .limit(struct.keyword().equals("union") ? 1 : Long.MAX_VALUE)
        .toList();
  }

  private static int offset(Type.Tagged struct, Variable field) {
    return Layout.required(struct, field.at())
        .offsets()
        .get(struct.members().indexOf(field))
        .intValue();
  }

  private static void collect(Type type, int offset, List<Leaf> leaves) {
    if (type.bare() instanceof Type.Tagged struct && !struct.isEnum()) {
      fields(struct)
          .forEach(field -> collect(field.type(), offset + offset(struct, field), leaves));
    } else if (type.isArray()) {
      for (int i = 0; i < Layout.length(type).orElseThrow(); i++) {
        collect(type.pointee(), offset + i * size(type.pointee()), leaves);
      }
    } else {
      Type.Scalar scalar = Builtins.atomicValue(type).orElse(type).scalar();
      IntStream.range(0, type.lanes())
          .forEach(lane -> leaves.add(new Leaf(offset + lane * scalar.bytes(), scalar)));
    }
  }

  /** Reads whole structs from numbers between commas. Parentheses may group them. */
  ByteBuffer parse(String text) {
    String[] words = text.replaceAll("[()]", "").split(",", -1);
    if (words.length % leaves.size() != 0) {
      throw new WrongUsage(
          "a "
              + name
              + " has "
              + leaves.size()
              + " numbers, but '"
              + text
              + "' has "
              + words.length);
    }
    ByteBuffer all = allocate(words.length / leaves.size());
    for (int i = 0; i < words.length; i++) {
      Leaf leaf = leaves.get(i % leaves.size());
      NumberText.put(
          all.position(i / leaves.size() * bytes + leaf.offset),
          leaf.element(),
          words[i],
          "in a " + name);
    }
    return all.clear();
  }

  private ByteBuffer allocate(long count) {
    if (count * bytes > Integer.MAX_VALUE - 1024) {
      throw new WrongUsage(count + " of " + name + " pass the limit of 2 GiB");
    }
    return ByteBuffer.allocate((int) count * bytes).order(ByteOrder.nativeOrder());
  }

  /** Prints the numbers of all structs, with a space before each. */
  void print(PrintWriter out, ByteBuffer all) {
    for (int start = 0; start < all.limit(); start += bytes) {
      for (Leaf leaf : leaves) {
        NumberText.print(
            out,
            leaf.element(),
            all.slice(start + leaf.offset, leaf.scalar.bytes()).order(ByteOrder.nativeOrder()));
      }
    }
  }

  /**
   * Lays out the records of a file as this struct. Their numbers must have its types, in its order.
   */
  ByteBuffer from(String file, NpyRecords records, ByteBuffer data) {
    List<String> own = leaves.stream().map(leaf -> leaf.element().name()).toList();
    List<String> given = records.columns().stream().map(column -> column.type().name()).toList();
    if (!own.equals(given)) {
      throw new WrongUsage(
          "the records of " + file + " hold " + given + ", but a " + name + " holds " + own);
    }
    ByteBuffer all = allocate(data.limit() / records.bytes());
    for (int record = 0; record < all.limit() / bytes; record++) {
      for (int i = 0; i < leaves.size(); i++) {
        NpyRecords.Column column = records.columns().get(i);
        int size = column.type().bytes();
        for (int k = 0; k < size; k++) {
          all.put(
              record * bytes + leaves.get(i).offset + k,
              data.get(
                  record * records.bytes()
                      + column.offset()
                      + (column.bigEndian() ? size - 1 - k : k)));
        }
      }
    }
    return all;
  }

  /** Returns NumPy's description of it, with nameless fields for the padding. */
  String descr() {
    return descr((Type.Tagged) type.bare());
  }

  private static String descr(Type.Tagged struct) {
    StringJoiner text = new StringJoiner(", ", "[", "]");
    int end = 0;
    for (Variable field : fields(struct)) {
      pad(text, offset(struct, field) - end);
      List<Long> shape = new ArrayList<>(ChannelGraph.shape(field));
      Type leaf = field.type().innermost();
      if (leaf.lanes() > 1) {
        // An array of 3-vectors has a gap after each, so it becomes one of records.
        shape.addAll(leaf.lanes() == 3 ? List.of() : List.of((long) leaf.lanes()));
      }
      String code =
          leaf.isStruct()
              ? descr((Type.Tagged) leaf.bare())
              : "'"
                  + Npy.code(
                      new Leaf(0, Builtins.atomicValue(leaf).orElse(leaf).scalar()).element())
                  + "'";
      text.add(
          "('"
              + (field.name().isEmpty() ? "f" + end : field.name())
              + "', "
              + (leaf.lanes() == 3
                  ? "[('xyz', " + code + ", (3,)), ('', '|V" + leaf.scalar().bytes() + "')]"
                  : code)
              + (shape.isEmpty() ? "" : ", " + Npy.tuple(shape))
              + ")");
      end = offset(struct, field) + size(field.type());
    }
    pad(text, size(struct) - end);
    return text.toString();
  }

  private static void pad(StringJoiner text, int bytes) {
    if (bytes > 0) {
      text.add("('', '|V" + bytes + "')");
    }
  }
}
