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

  /** Returns the layout of a type, unless it is incomplete or only the driver knows it. */
  public static Optional<Layout> of(Type type) {
    if (type instanceof Type.Qualified qualified) {
      return of(qualified.type());
    }
    if (type instanceof Type.Alias alias) {
      return of(alias.target())
          .map(
              inner ->
                  new Layout(
                      inner.size,
                      aligned(alias.attributes(), 0) > 0
                          ? aligned(alias.attributes(), 0)
                          : inner.alignment,
                      inner.offsets));
    }
    if (type.scalar() != Type.Scalar.VOID) {
      return plain(type.scalar().bytes() * (type.lanes() == 3 ? 4 : type.lanes()));
    }
    if (type instanceof Type.Pointer) {
      return plain(8);
    }
    if (type instanceof Type.Array array) {
      OptionalLong length = length(array);
      return length.isEmpty()
          ? Optional.empty()
          : of(array.element())
              .map(
                  element ->
                      new Layout(element.size * length.getAsLong(), element.alignment, List.of()));
    }
    if (type instanceof Type.Tagged struct && struct.isComplete()) {
      if (struct.layout == null) {
        struct.layout = struct(struct);
      }
      return Optional.ofNullable(struct.layout);
    }
    return Builtins.atomicValue(type).flatMap(Layout::of);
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

  private static @Nullable Layout struct(Type.Tagged struct) {
    boolean packed = Attribute.find(struct.attributes(), "packed").isPresent();
    int alignment = aligned(struct.attributes(), 1);
    long size = 0;
    List<Long> offsets = new ArrayList<>();
    for (Variable field : struct.members()) {
      Optional<Layout> layout = of(field.type());
      if (layout.isEmpty()) {
        return null;
      }
      int own =
          aligned(
              field.attributes(),
              packed || Attribute.find(field.attributes(), "packed").isPresent()
                  ? 1
                  : layout.get().alignment);
      long offset = struct.keyword().equals("union") ? 0 : roundUp(size, own);
      offsets.add(offset);
      size = Math.max(size, offset + layout.get().size);
      alignment = Math.max(alignment, own);
    }
    return new Layout(roundUp(size, alignment), alignment, offsets);
  }

  /** Returns the larger of an alignment and what an {@code aligned} attribute asks for. */
  public static int aligned(List<Attribute> attributes, int least) {
    return Math.max(
        least,
        Attribute.find(attributes, "aligned")
            .map(attribute -> (int) attribute.integer(0, 16))
            .orElse(0));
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
