package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.memory.Copies;
import dev.sluice.internal.memory.Image;
import dev.sluice.internal.memory.Transfers;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.type.ImageFormat;
import java.awt.image.BufferedImage;

/**
 * A two- or three-dimensional image in the device's memory, for a parameter of type {@code
 * image2d_t} or {@code image3d_t}. Commands on an image are ordered like those on a buffer. A Java
 * array holds its pixels row by row, without gaps. Thread-safe.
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

  /** Returns the format of the pixels. */
  public ImageFormat<A> format() {
    return format;
  }

  /** Returns the number of pixels in a row. */
  public int width() {
    return (int) image.size(0);
  }

  /** Returns the number of rows in a plane. */
  public int height() {
    return (int) image.size(1);
  }

  /** Returns the number of planes, which is 1 for a two-dimensional image. */
  public int depth() {
    return (int) image.size(2);
  }

  /** Waits for the commands that write the image, and returns all pixels in a new array. */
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

  /** Overwrites all pixels with an array of exactly the same size, and returns this image. */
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
   * Reads the image as a picture. The image must have one plane, and either 1 channel (grey) or 4
   * (RGBA). The channels must be unsigned bytes or floats. Floats are clamped to the range from 0
   * to 1.
   */
  public BufferedImage toBufferedImage() {
    return BufferedImages.from(this);
  }

  /** Returns at once, and frees the image when the commands that use it have ended. */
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
