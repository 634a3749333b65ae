package dev.sluice.internal.runtime.argument;

import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.type.ElementType;
import dev.sluice.type.StructField;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Compares a record with a kernel's struct, field by field. */
public final class Structs {
  private Structs() {}

  /** Returns the first difference, if a record is given for a struct and there is one. */
  public static Optional<String> mismatch(Type wanted, ElementType<?> given) {
    return given.fields().isEmpty() || !wanted.isStruct()
        ? Optional.empty()
        : compare(wanted, given, given.name());
  }

  private static Optional<String> compare(Type wanted, ElementType<?> given, String path) {
    Type.Tagged struct = (Type.Tagged) wanted.bare();
    Layout layout = Layout.of(wanted).orElse(null);
    if (layout == null) {
      return Optional.empty();
    }
    List<Variable> members = struct.isUnion() ? List.of() : struct.members();
    List<StructField> fields = members.isEmpty() ? List.of() : given.fields();
    for (int i = 0; i < Math.max(members.size(), fields.size()); i++) {
      if (i == fields.size()) {
        return Optional.of(path + " lacks the field '" + Printer.variable(members.get(i)) + "'");
      }
      String name = path + "." + fields.get(i).name();
      if (i == members.size()) {
        return Optional.of(name + " is no field of the kernel's struct");
      }
      Optional<String> difference =
          compare(members.get(i), layout.offsets().get(i), fields.get(i), name);
      if (difference.isPresent()) {
        return difference;
      }
    }
    return Optional.of(
            path
                + " has "
                + given.bytes()
                + " bytes, but "
                + layout.size()
                + " in the kernel; see Struct.Packed and Struct.Aligned")
        .filter(any -> layout.size() != given.bytes());
  }

  private static Optional<String> compare(
      Variable member, long offset, StructField field, String path) {
    Type leaf = Builtins.atomicValue(member.type().innermost()).orElse(member.type().innermost());
    long bytes = Layout.required(member.type(), member.at()).size();
    long leafBytes = Layout.required(leaf, member.at()).size();
    boolean sameName = member.name().isEmpty() || plain(member.name()).equals(plain(field.name()));
    boolean sameLeaf =
        leaf.isStruct()
            ? !field.type().fields().isEmpty()
            : Numbers.elementType(leaf.isPointer() ? Type.Scalar.ULONG : leaf)
                .filter(own -> Numbers.alike(own, field.type()))
                .isPresent();
    boolean sameType =
        (leaf.isUnion() || sameLeaf)
            && bytes == field.length() * (leaf.isUnion() ? field.type().bytes() : leafBytes);
    if (!sameName || !sameType) {
      return Optional.of(
          path
              + " is '"
              + field
              + "', but the kernel has '"
              + Printer.variable(member)
              + "' in its place");
    }
    if (offset != field.offset()) {
      return Optional.of(
          path
              + " starts at byte "
              + field.offset()
              + ", but at byte "
              + offset
              + " in the kernel; see Struct.Packed and Struct.Aligned");
    }
    return leaf.isStruct() && !field.type().fields().isEmpty()
        ? compare(leaf, field.type(), path)
        : Optional.empty();
  }

  /** Java's maxSpeed is C's max_speed. */
  private static String plain(String name) {
    return name.replace("_", "").toLowerCase(Locale.ROOT);
  }

  /** Throws unless a channel carries elements of a type. */
  public static void requireElements(ChannelGraph.Ring ring, ElementType<?> type) {
    Type element = ChannelCall.element(ring.variable());
    requireMatch(element, type, "the channel '" + ring.name() + "'");
    if (!Numbers.elementType(element)
        .map(wanted -> Numbers.alike(wanted, type))
        .orElse(ring.elementBytes() == type.bytes())) {
      throw new UsageException(
          "the channel '"
              + ring.name()
              + "' carries "
              + Printer.type(element)
              + ", and not "
              + type);
    }
  }

  /** Throws if a record differs from the struct of a channel or a variable. */
  public static void requireMatch(Type wanted, ElementType<?> given, String where) {
    mismatch(wanted, given)
        .ifPresent(
            difference -> {
              throw new UsageException(where + ": " + difference);
            });
  }
}
