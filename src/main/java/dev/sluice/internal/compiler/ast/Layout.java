package dev.sluice.internal.compiler.ast;

import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The size and alignment of a type in bytes, by OpenCL's rules, and the offsets of a struct's
 * fields.
 */
public record Layout(long size, int alignment, List<Long> offsets) {
  /** Enough for any OpenCL type. */
  public static final int LARGEST_ALIGNMENT = 128;

  /** The attribute by which a struct keeps the value of {@code #pragma pack} at its definition. */
  public static final String PACK = "#pragma pack";

  /** Returns the layout of a type, unless it is incomplete or only the driver knows it. */
  public static Optional<Layout> of(Type type) {
    return of(type, false);
  }

  /** Returns a layout with room for a type on any driver, also where it holds a long long. */
  public static Optional<Layout> largest(Type type) {
    return of(type, true);
  }

  private static Optional<Layout> of(Type type, boolean largest) {
    if (type instanceof Type.Qualified qualified) {
      return of(qualified.type(), largest);
    }
    if (type instanceof Type.Alias alias) {
      return of(alias.target(), largest).flatMap(inner -> inner.realigned(alias.attributes()));
    }
    if (type instanceof Type.Tagged tagged && tagged.isEnum()) {
      // Only the sign of an enum of ints depends on their values.
      boolean ofInts =
          Attribute.find(tagged.attributes(), "packed").isEmpty()
              && tagged.members().stream().allMatch(member -> member.type() == Type.Scalar.INT);
      return tagged.isComplete() && (ofInts || type.scalar() != Type.Scalar.VOID)
          ? of(ofInts ? Type.Scalar.INT : type.scalar())
              .flatMap(inner -> inner.realigned(tagged.attributes()))
          : Optional.empty();
    }
    if (type.scalar() != Type.Scalar.VOID) {
      return plain(type.scalar().bytes() * (type.lanes() == 3 ? 4 : type.lanes()));
    }
    if (type instanceof Type.Pointer || (largest && type.isLongLong())) {
      return plain(type.isPointer() ? 8 : 16);
    }
    if (type instanceof Type.Array array) {
      OptionalLong length = length(array);
      // Compilers disagree on an array whose elements cannot all be aligned.
      return of(array.element(), largest)
          .filter(element -> length.isPresent() && element.size % element.alignment == 0)
          .map(
              element ->
                  new Layout(element.size * length.getAsLong(), element.alignment, List.of()));
    }
    if (type instanceof Type.Tagged struct && struct.isComplete()) {
      if (struct.layout == null) {
        struct.layout = struct(struct, false);
      }
      return Optional.ofNullable(
          struct.layout == null && largest ? struct(struct, true) : struct.layout);
    }
    return Builtins.isFlags(type) ? plain(4) : Builtins.atomicValue(type).flatMap(Layout::of);
  }

  /** On a typedef or an enum, the attribute may also lower the alignment. */
  private Optional<Layout> realigned(List<Attribute> attributes) {
    int asked = aligned(attributes, 0);
    return asked < 0
        ? Optional.empty()
        : Optional.of(asked == 0 ? this : new Layout(size, asked, offsets));
  }

  /** Returns the layout of a type that a fallback must store. */
  public static Layout required(Type type, Position at) {
    return of(type)
        .orElseThrow(
            () ->
                at.error(
                    "Sluice must store a value of the type '"
                        + unsized(type)
                        + "' here, but its size is not known"));
  }

  /** Returns the offset of a field, also of one in an anonymous member. */
  public static long offset(Type.Tagged struct, String field, Position at) {
    int index = struct.indexOf(field);
    Variable member = struct.members().get(index);
    return required(struct, at).offsets.get(index)
        + (member.name().isEmpty() ? offset((Type.Tagged) member.type().bare(), field, at) : 0);
  }

  /** Returns the length of an array, if it is one and the length is known. */
  public static OptionalLong length(Type type) {
    return type.bare() instanceof Type.Array array && array.length() != null
        ? Constants.value(array.length())
        : OptionalLong.empty();
  }

  public static long roundUp(long value, long multiple) {
    return (value + multiple - 1) / multiple * multiple;
  }

  private static Optional<Layout> plain(int bytes) {
    return Optional.of(new Layout(bytes, bytes, List.of()));
  }

  private static @Nullable Layout struct(Type.Tagged struct, boolean largest) {
    int alignment = aligned(struct.attributes(), 1);
    long size = 0;
    List<Long> offsets = new ArrayList<>();
    for (Variable field : struct.members()) {
      Layout layout = of(field.type(), largest).orElse(null);
      int own = layout == null ? -1 : layout.alignmentIn(struct, field);
      if (layout == null || own < 0 || alignment < 0) {
        return null;
      }
      long offset = struct.keyword().equals("union") ? 0 : roundUp(size, own);
      offsets.add(offset);
      size = Math.max(size, offset + layout.size);
      alignment = Math.max(alignment, own);
    }
    return alignment < 0 ? null : new Layout(roundUp(size, alignment), alignment, offsets);
  }

  /** Returns the alignment of a field whose type has this layout, or -1 if that is not known. */
  public int alignmentIn(Type.Tagged struct, Variable field) {
    boolean packed =
        Attribute.find(struct.attributes(), "packed").isPresent()
            || Attribute.find(field.attributes(), "packed").isPresent();
    int own = aligned(field.attributes(), packed ? 1 : alignment);
    return Attribute.find(struct.attributes(), PACK)
        .map(pack -> Math.min(own, (int) pack.integer(0, 0)))
        .orElse(own);
  }

  /**
   * Returns the largest of an alignment and those that {@code aligned} attributes ask for, or -1 if
   * only the driver can compute one.
   */
  private static int aligned(List<Attribute> attributes, int least) {
    long most = least;
    for (Attribute attribute : attributes) {
      if (attribute.name().equals("aligned")) {
        long asked =
            attribute.arguments().isEmpty()
                ? 16
                : Constants.value(attribute.arguments().get(0)).orElse(-1);
        if (asked != (int) asked || asked <= 0) {
          return -1;
        }
        most = Math.max(most, asked);
      }
    }
    return (int) most;
  }

  private static String unsized(Type type) {
    return type.isArray()
        ? unsized(type.pointee()) + "[]"
        : type.bare() instanceof Type.Tagged tagged
            ? tagged.keyword() + " " + tagged.tag()
            : type.bare() instanceof Type.Opaque opaque
                ? opaque.name()
                : type.bare().getClass().getSimpleName().toLowerCase(Locale.ROOT);
  }
}
