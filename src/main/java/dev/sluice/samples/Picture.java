package dev.sluice.samples;

import java.awt.image.BufferedImage;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import javax.imageio.ImageIO;

/** A picture as three planes of values from 0 to 1: red, green and blue. */
public final class Picture {
  private final int width;
  private final int height;
  private final float[] planes;

  Picture(int width, int height, float[] planes) {
    this.width = width;
    this.height = height;
    this.planes = planes;
  }

  /** Reads any picture that Java can: grey, indexed, of 16 bits or with alpha, which is dropped. */
  public static Picture read(Path file) throws IOException {
    BufferedImage image;
    try (InputStream in = Files.newInputStream(file)) {
      image = ImageIO.read(in);
    }
    if (image == null) {
      throw new IOException(file + " is no picture that Java can read");
    }
    int pixels = image.getWidth() * image.getHeight();
    float[] planes = new float[3 * pixels];
    // getRGB would take grey levels for linear light, and brighten them.
    boolean grey = image.getColorModel().getNumColorComponents() == 1;
    float white = (1L << image.getColorModel().getComponentSize(0)) - 1;
    for (int i = 0; i < planes.length; i++) {
      int x = i % pixels % image.getWidth();
      int y = i % pixels / image.getWidth();
      planes[i] =
          grey
              ? image.getRaster().getSample(x, y, 0) / white
              : (image.getRGB(x, y) >> (16 - 8 * (i / pixels)) & 255) / 255f;
    }
    return new Picture(image.getWidth(), image.getHeight(), planes);
  }

  /** Returns discs on a smooth ground, with noise. */
  public static Picture generated(int width, int height) {
    Random noise = new Random(1);
    float[] planes = new float[3 * width * height];
    for (int i = 0; i < planes.length; i++) {
      int plane = i / (width * height);
      double x = (double) (i % width) / width;
      double y = (double) (i / width % height) / height;
      boolean inDisc =
          Math.hypot(x - 0.5 - 0.17 * Math.cos(plane * 2.1), y - 0.5 - 0.17 * Math.sin(plane * 2.1))
              < 0.26;
      planes[i] =
          (float)
              Math.max(
                  0, Math.min(1, (inDisc ? 0.8 : 0.15 + 0.2 * y) + 0.05 * noise.nextGaussian()));
    }
    return new Picture(width, height, planes);
  }

  /** Writes the picture as a PNG file. */
  public void write(Path file) throws IOException {
    BufferedImage image = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
    int pixels = width * height;
    for (int i = 0; i < pixels; i++) {
      int rgb = 0;
      for (int plane = 0; plane < 3; plane++) {
        rgb = rgb << 8 | Math.round(255 * Math.max(0, Math.min(1, planes[plane * pixels + i])));
      }
      image.setRGB(i % width, i / width, rgb);
    }
    try (OutputStream out = Files.newOutputStream(file)) {
      ImageIO.write(image, "png", out);
    }
  }

  int width() {
    return width;
  }

  int height() {
    return height;
  }

  float[] planes() {
    return planes;
  }
}
