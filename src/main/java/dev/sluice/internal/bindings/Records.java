package dev.sluice.internal.bindings;

import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.runtime.argument.Numbers;
import dev.sluice.type.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * Writes a record for each struct of a program, and names the Java types for its other types. A
 * struct from an included file becomes a class of its own, so that programs can share buffers of
 * it.
 */
final class Records {
  /** A record's simple name and its source, and where its struct stands. */
  record Made(String name, String text, Position at, boolean shared) {}

  private static final String STRUCT = "@dev.sluice.type.Struct.";

  private final List<Made> made = new ArrayList<>();
  private final Map<Type.Tagged, String> names = new HashMap<>();
  private final Unit unit;
  private final SourceFile own;
  private final String sharedPackage;
  private final String owner;
  private final JavaNames typeNames;

  /** {@code owner} is the full name of the program's class. */
  Records(Unit unit, SourceFile own, String sharedPackage, String owner) {
    this.unit = unit;
    this.own = own;
    this.sharedPackage = sharedPackage;
    this.owner = owner;
    typeNames = new JavaNames(owner.substring(owner.lastIndexOf('.') + 1));
    for (Unit.Definition definition : unit.all(Unit.Definition.class)) {
      if (!definition.forward() && definition.type() instanceof Type.Tagged struct) {
        add(struct, definition.at());
      }
    }
  }

  List<Made> made() {
    return made;
  }

  /** Returns the Java type of which arrays hold elements of a type, if there is one. */
  Optional<String> leaf(Type type) {
    return type.isStruct()
        ? Optional.ofNullable(names.get((Type.Tagged) type.bare()))
        : numbers(type).map(element -> element.arrayType().getComponentType().getName());
  }

  /** Returns an expression for the ElementType of a type that has a {@link #leaf}. */
  String elementType(Type type) {
    return "dev.sluice.type.ElementType."
        + numbers(type)
            .map(element -> element.name().toUpperCase(Locale.ROOT))
            .orElseGet(() -> "of(" + leaf(type).orElseThrow() + ".class)");
  }

  private static Optional<ElementType<?>> numbers(Type type) {
    return Numbers.elementType(Builtins.atomicValue(type).orElse(type));
  }

  /** Leaves out what no record can stand for. */
  private void add(Type.Tagged struct, Position at) {
    Layout layout = Layout.of(struct).orElse(null);
    if (layout == null || !struct.keyword().equals("struct") || struct.members().isEmpty()) {
      return;
    }
    JavaNames fields = new JavaNames();
    List<String> components = new ArrayList<>();
    int widest = 1;
    for (Variable member : struct.members()) {
      Layout whole = Layout.required(member.type(), at);
      int alignment = whole.alignmentIn(struct, member);
      Optional<String> type = componentType(member, whole.size(), alignment);
      if (type.isEmpty()) {
        return;
      }
      widest = Math.max(widest, alignment);
      components.add(
          type.get() + " " + fields.member(member.name().isEmpty() ? "unnamed" : member.name()));
    }
    String spelling = spelling(struct);
    String name = typeNames.type(spelling);
    boolean shared = !at.file().identity().equals(own.identity());
    names.put(struct, (shared ? sharedPackage : owner) + "." + name);
    made.add(
        new Made(
            name,
            Javadoc.of(Javadoc.above(at), "The struct " + spelling + ".", List.of())
                + (layout.alignment() > widest
                    ? STRUCT + "Aligned(" + layout.alignment() + ")\n"
                    : "")
                + """
                public record %1$s(
                    %2$s) {
                  /** The type of buffers and pipes of this struct. */
                  public static final dev.sluice.type.ElementType<%1$s[]> TYPE =
                      dev.sluice.type.ElementType.of(%1$s.class);
                }
                """
                    .formatted(name, String.join(",\n    ", components)),
            at,
            shared));
  }

  /** A struct goes by its typedef, else by its tag, and else by the field that it is written in. */
  private String spelling(Type.Tagged struct) {
    for (Unit.Definition definition : unit.all(Unit.Definition.class)) {
      if (definition.type() instanceof Type.Alias alias && alias.bare().equals(struct)) {
        return alias.name();
      }
    }
    for (Unit.Definition definition : unit.all(Unit.Definition.class)) {
      if (struct.tag().contains("unnamed") && definition.type() instanceof Type.Tagged outer) {
        for (Variable member : outer.members()) {
          if (member.type().innermost().bare().equals(struct)) {
            return spelling(outer) + "_" + (member.name().isEmpty() ? "part" : member.name());
          }
        }
      }
    }
    return struct.tag();
  }

  /** Returns a component's annotations and type. A union is its bytes, and a pointer an address. */
  private Optional<String> componentType(Variable member, long bytes, int alignment) {
    Type held = member.type().innermost();
    boolean union = held.isUnion();
    Type type = union ? Type.Scalar.CHAR : held.isPointer() ? Type.Scalar.LONG : held.bare();
    Layout natural = Layout.required(type, member.at());
    boolean many = union || member.type().isArray();
    if (bytes == 0 || leaf(type).isEmpty()) {
      return Optional.empty();
    }
    String layout =
        (alignment < natural.alignment() ? STRUCT + "Packed " : "")
            + (alignment != natural.alignment() && alignment > 1
                ? STRUCT + "Aligned(" + alignment + ") "
                : "");
    if (type == Type.Scalar.BOOL && !many) {
      return Optional.of(layout + "boolean");
    }
    String as =
        numbers(type)
            .map(ElementType::name)
            .filter(name -> !name.matches("char|short|int|long|float|double"))
            .map(name -> STRUCT + "As(\"" + name + "\") ")
            .orElse("");
    return Optional.of(
        layout
            + as
            + (many ? STRUCT + "Length(" + bytes / natural.size() + ") " : "")
            + leaf(type).orElseThrow()
            + (many || type.lanes() > 1 ? "[]" : ""));
  }
}
