package dev.sluice.type;

import dev.sluice.error.UsageException;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.RecordComponent;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lays out a record by OpenCL's rules for structs. */
final class RecordLayout {
  /** A struct must fit the window of a transfer. */
  private static final int LARGEST_BYTES = 1 << 20;

  /** The words of OpenCL C, other than types, that Java allows as names. */
  private static final Set<String> KEYWORDS =
      Set.of(
          "auto",
          "bool",
          "constant",
          "extern",
          "generic",
          "global",
          "inline",
          "kernel",
          "local",
          "pipe",
          "register",
          "restrict",
          "signed",
          "sizeof",
          "struct",
          "typedef",
          "union",
          "unsigned");

  final List<StructField> fields = new ArrayList<>();
  final int bytes;
  final int alignment;

  /** The typedefs that it needs, and then its own. */
  final Set<String> typedefs = new LinkedHashSet<>();

  RecordLayout(Class<?> record) {
    if (!record.isRecord() || record.getRecordComponents().length == 0) {
      throw new UsageException(
          record.getName() + " is no record with components, so it makes no struct");
    }
    refuseCycles(record, new ArrayDeque<>());
    StringBuilder members = new StringBuilder();
    int widest = aligned(record, 1);
    long end = 0;
    for (RecordComponent component : record.getRecordComponents()) {
      ElementType<?> type = type(component);
      boolean packed =
          record.isAnnotationPresent(Struct.Packed.class)
              || annotation(component, Struct.Packed.class) != null;
      int own = aligned(component, packed ? 1 : type.alignment());
      StructField field =
          new StructField(
              component.getName(), type, length(component, type), (int) roundUp(end, own));
      fields.add(field);
      end = field.offset() + (long) field.length() * type.bytes();
      widest = Math.max(widest, own);
      if (end > LARGEST_BYTES) {
        throw mistake(component, "makes the struct larger than " + LARGEST_BYTES + " bytes");
      }
      typedefs.addAll(type.typedefs());
      boolean reserved =
          ElementType.named(field.name()).isPresent() || KEYWORDS.contains(field.name());
      members
          .append("  ")
          .append(
              reserved
                  ? new StructField(field.name() + "_", type, field.length(), field.offset())
                  : field)
          .append(attributes(component))
          .append(";\n");
    }
    alignment = widest;
    bytes = (int) roundUp(end, widest);
    typedefs.add(
        "typedef struct"
            + attributes(record)
            + " {\n"
            + members
            + "} "
            + record.getSimpleName()
            + ";\n");
  }

  private static void refuseCycles(Class<?> record, Deque<Class<?>> enclosing) {
    enclosing.push(record);
    for (RecordComponent component : record.getRecordComponents()) {
      if (enclosing.contains(leaf(component))) {
        throw mistake(component, "makes the struct contain itself");
      }
      if (leaf(component).isRecord()) {
        refuseCycles(leaf(component), enclosing);
      }
    }
    enclosing.pop();
  }

  private static Class<?> leaf(RecordComponent component) {
    return component.getType().isArray()
        ? component.getType().getComponentType()
        : component.getType();
  }

  private static ElementType<?> type(RecordComponent component) {
    Class<?> leaf = leaf(component);
    Struct.As as = annotation(component, Struct.As.class);
    if (leaf.isRecord() && as == null) {
      return ElementType.of(leaf.asSubclass(Record.class));
    }
    boolean truth = component.getType() == boolean.class;
    String name =
        as != null ? as.value() : truth ? "uchar" : leaf == byte.class ? "char" : leaf.getName();
    return ElementType.named(name)
        .filter(type -> truth ? type.bytes() == 1 : type.arrayType().getComponentType() == leaf)
        .orElseThrow(
            () ->
                mistake(
                    component,
                    as != null
                        ? "is a "
                            + component.getType().getSimpleName()
                            + ", which cannot hold '"
                            + name
                            + "'"
                        : "is a "
                            + component.getType().getSimpleName()
                            + "; use a number, a boolean, a record, or a flat array of numbers or"
                            + " records"));
  }

  private static int length(RecordComponent component, ElementType<?> type) {
    Struct.Length length = annotation(component, Struct.Length.class);
    if (component.getType().isArray() != (length != null || type.width() > 1)) {
      throw mistake(
          component,
          component.getType().isArray()
              ? "needs @Struct.Length, or @Struct.As with a vector type"
              : "must be an array");
    }
    if (length != null && length.value() < 1) {
      throw mistake(component, "needs a length of at least 1");
    }
    return length == null ? 1 : length.value();
  }

  private static int aligned(AnnotatedElement part, int least) {
    Struct.Aligned asked = annotation(part, Struct.Aligned.class);
    if (asked != null
        && (Integer.bitCount(asked.value()) != 1
            || asked.value() < 0
            || asked.value() > LARGEST_BYTES)) {
      throw new UsageException(
          "the alignment of "
              + part
              + " must be a power of two up to "
              + LARGEST_BYTES
              + ", and not "
              + asked.value());
    }
    return asked == null ? least : Math.max(least, asked.value());
  }

  private static String attributes(AnnotatedElement part) {
    return (annotation(part, Struct.Packed.class) != null ? " __attribute__((packed))" : "")
        + (annotation(part, Struct.Aligned.class) != null
            ? " __attribute__((aligned(" + aligned(part, 1) + ")))"
            : "");
  }

  /** Kotlin puts the annotations of a record's component on its field. */
  private static <A extends Annotation> @Nullable A annotation(
      AnnotatedElement part, Class<A> kind) {
    A own = part.getAnnotation(kind);
    if (own != null || !(part instanceof RecordComponent component)) {
      return own;
    }
    return Stream.of(component.getDeclaringRecord().getDeclaredFields())
        .filter(field -> field.getName().equals(component.getName()))
        .findFirst()
        .map(field -> field.getAnnotation(kind))
        .orElse(null);
  }

  private static long roundUp(long value, int multiple) {
    return (value + multiple - 1) / multiple * multiple;
  }

  private static UsageException mistake(RecordComponent component, String what) {
    return new UsageException(
        component.getDeclaringRecord().getSimpleName() + "." + component.getName() + " " + what);
  }
}
