package dev.sluice.type;

import dev.sluice.error.UsageException;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What each pixel of an image holds, and how kernels see it. Immutable.
 *
 * @param <A> the Java array type that holds the pixels' channels in a row
 */
public final class ImageFormat<A> {
  /** Red, green, blue and alpha in a byte each, which kernels see as floats from 0 to 1. */
  public static final ImageFormat<byte[]> RGBA8 = normalized(ElementType.UCHAR4);

  private final ElementType<A> pixel;
  private final boolean normalized;

  private ImageFormat(ElementType<A> pixel, boolean normalized) {
    if (!pixel.fields().isEmpty()
        || pixel.component().bytes() > 4
        || !Set.of(1, 2, 4).contains(pixel.width())) {
      throw new UsageException(
          "a pixel has 1, 2 or 4 numbers of at most 32 bits, so it cannot be a " + pixel);
    }
    if (normalized && (pixel.component().bytes() > 2 || pixel.arrayType() == float[].class)) {
      throw new UsageException("only integers of 8 or 16 bits can be normalized, and not " + pixel);
    }
    this.pixel = pixel;
    this.normalized = normalized;
  }

  /**
   * Returns the format whose 1, 2 or 4 channels kernels see as they are: through {@code
   * read_imagef}, {@code read_imagei} or {@code read_imageui}, by their type.
   */
  public static <A> ImageFormat<A> of(ElementType<A> pixel) {
    return new ImageFormat<>(pixel, false);
  }

  /**
   * Returns the format whose integers of 8 or 16 bits kernels see through {@code read_imagef}: from
   * 0 to 1 if they are unsigned, and else from -1 to 1.
   */
  public static <A> ImageFormat<A> normalized(ElementType<A> pixel) {
    return new ImageFormat<>(pixel, true);
  }

  /** Returns the type of one pixel on the host. */
  public ElementType<A> pixel() {
    return pixel;
  }

  /** Returns whether kernels see its integers as fractions. */
  public boolean isNormalized() {
    return normalized;
  }

  /** Returns whether the other is a format with the same pixels, seen in the same way. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ImageFormat<?> that
        && pixel == that.pixel
        && normalized == that.normalized;
  }

  /** Returns a hash that agrees with {@link #equals}. */
  @Override
  public int hashCode() {
    return Objects.hash(pixel, normalized);
  }

  /** Returns a description such as "normalized uchar4". */
  @Override
  public String toString() {
    return (normalized ? "normalized " : "") + pixel;
  }
}
