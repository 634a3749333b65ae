package dev.sluice.type;

import dev.sluice.error.UsageException;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The type of an image's pixels, and how kernels read them. Immutable.
 *
 * @param <A> the Java array type that holds the pixels' channels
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
   * Returns a format with 1, 2 or 4 channels whose values kernels read unchanged. Depending on the
   * type, they use {@code read_imagef}, {@code read_imagei} or {@code read_imageui}.
   */
  public static <A> ImageFormat<A> of(ElementType<A> pixel) {
    return new ImageFormat<>(pixel, false);
  }

  /**
   * Returns a format with integer channels of 8 or 16 bits, which kernels read as floats with
   * {@code read_imagef}. Unsigned values range from 0 to 1, and signed values from -1 to 1.
   */
  public static <A> ImageFormat<A> normalized(ElementType<A> pixel) {
    return new ImageFormat<>(pixel, true);
  }

  /** Returns the type of one pixel on the host. */
  public ElementType<A> pixel() {
    return pixel;
  }

  /** Returns whether kernels read its integers as floats; see {@link #normalized}. */
  public boolean isNormalized() {
    return normalized;
  }

  /** Returns whether the other is a format with the same pixel type and normalization. */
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
