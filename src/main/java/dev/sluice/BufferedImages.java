package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.type.ElementType;
import java.awt.image.BufferedImage;
import java.nio.ByteBuffer;

/** Converts between AWT's images and channels in a row. */
final class BufferedImages {
  private BufferedImages() {}

  static byte[] rgba(BufferedImage picture) {
    int width = picture.getWidth();
    byte[] bytes = HostData.newArray(ElementType.UCHAR4, (long) width * picture.getHeight());
    ByteBuffer out = ByteBuffer.wrap(bytes);
    // getRGB would take grey for linear light, and brighten it.
    boolean grey =
        picture.getColorModel().getNumColorComponents() == 1
            && picture.getColorModel().getComponentSize(0) <= 16;
    long white = (1L << picture.getColorModel().getComponentSize(0)) - 1;
    int[] row = new int[width];
    for (int y = 0; y < picture.getHeight(); y++) {
      picture.getRGB(0, y, width, 1, row, 0, width);
      for (int x = 0; x < width; x++) {
        int colour =
            grey
                ? 0x010101
                    * (int) ((255L * picture.getRaster().getSample(x, y, 0) + white / 2) / white)
                : row[x];
        out.putInt(colour << 8 | row[x] >>> 24);
      }
    }
    return bytes;
  }

  static BufferedImage from(DeviceImage<?> image) {
    ElementType<?> pixel = image.format().pixel();
    if (image.depth() != 1
        || pixel.width() == 2
        || (pixel.component() != ElementType.UCHAR && pixel.arrayType() != float[].class)) {
      throw new UsageException(
          "a BufferedImage needs one plane with 1 or 4 channels of uchar, half or float, but this"
              + " is "
              + image);
    }
    Object channels = image.read();
    BufferedImage picture =
        new BufferedImage(image.width(), image.height(), BufferedImage.TYPE_INT_ARGB);
    int[] row = new int[image.width()];
    for (int y = 0, at = 0; y < image.height(); y++) {
      for (int x = 0; x < row.length; x++, at += pixel.width()) {
        row[x] =
            pixel.width() == 1
                ? 0xFF000000 | 0x010101 * level(channels, at)
                : level(channels, at + 3) << 24
                    | level(channels, at) << 16
                    | level(channels, at + 1) << 8
                    | level(channels, at + 2);
      }
      picture.setRGB(0, y, row.length, 1, row, 0, row.length);
    }
    return picture;
  }

  private static int level(Object channels, int index) {
    return channels instanceof byte[] bytes
        ? bytes[index] & 255
        : Math.max(0, Math.min(255, Math.round(255 * ((float[]) channels)[index])));
  }
}
