package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.memory.Copies;
import dev.sluice.internal.memory.Image;
import dev.sluice.internal.memory.Transfers;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.type.ImageFormat;
import java.awt.image.BufferedImage;

/**
 * An image of 2 or 3 dimensions in the device's memory, for a parameter of type {@code image2d_t}
 * or {@code image3d_t}. It orders commands as a buffer does. Arrays hold its pixels row by row,
 * with no gaps. Thread-safe.
 *
 * @param <A> the Java array type that holds the pixels' channels
 */
public final class DeviceImage<A> implements AutoCloseable {
  private final Transfers transfers;
  private final Copies copies;
  private final Image image;
  private final ImageFormat<A> format;

  DeviceImage(Transfers transfers, Copies copies, Image image, ImageFormat<A> format) {
    this.transfers = transfers;
    this.copies = copies;
    this.image = image;
    this.format = format;
  }

  Image image() {
    return image;
  }

  /** Returns what each pixel holds. */
  public ImageFormat<A> format() {
    return format;
  }

  /** Returns the pixels in a row. */
  public int width() {
    return (int) image.size(0);
  }

  /** Returns the rows in a plane. */
  public int height() {
    return (int) image.size(1);
  }

  /** Returns the planes, of which an image of 2 dimensions has 1. */
  public int depth() {
    return (int) image.size(2);
  }

  /** Returns all pixels in a new array, after the commands that write the image. */
  public A read() {
    return copies.through(
        image.region().bytes(),
        spare -> {
          copies.copy(image, spare, false);
          A pixels = HostData.newArray(format.pixel(), spare.bytes() / format.pixel().bytes());
          transfers.read(spare, HostData.of(format.pixel(), pixels));
          return pixels;
        });
  }

  /** Replaces all pixels by those of an array of exactly that size, and returns this image. */
  public DeviceImage<A> write(A pixels) {
    HostData data = HostData.of(format.pixel(), pixels);
    if (data.bytes() != image.region().bytes()) {
      throw new UsageException(
          "the array holds "
              + data.bytes() / format.pixel().bytes()
              + " pixels, but this is "
              + this);
    }
    copies.through(
        data.bytes(),
        spare -> {
          transfers.write(spare, data);
          return copies.copy(image, spare, true);
        });
    return this;
  }

  /**
   * Reads an image of one plane with 1 channel (grey) or 4 (RGBA), which are unsigned bytes, or
   * floats that are clamped between 0 and 1.
   */
  public BufferedImage toBufferedImage() {
    return BufferedImages.from(this);
  }

  /** Frees the memory once the commands that use it have ended. Returns at once. */
  @Override
  public void close() {
    image.region().allocation().close();
  }

  /** Returns a description such as "an image of 640x480 normalized uchar4". */
  @Override
  public String toString() {
    return image.toString();
  }
}
