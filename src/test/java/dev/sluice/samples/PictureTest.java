package dev.sluice.samples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Path;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Pictures of every kind give the same values. */
class PictureTest {
  @ParameterizedTest
  @ValueSource(
      ints = {
        BufferedImage.TYPE_BYTE_GRAY,
        BufferedImage.TYPE_USHORT_GRAY,
        BufferedImage.TYPE_BYTE_INDEXED,
        BufferedImage.TYPE_INT_ARGB,
        BufferedImage.TYPE_3BYTE_BGR
      })
  void aMiddleGreyStaysOne(int type, @TempDir Path folder) throws IOException {
    BufferedImage image = new BufferedImage(1, 1, type);
    if (image.getColorModel().getNumColorComponents() == 1) {
      image.getRaster().setSample(0, 0, 0, type == BufferedImage.TYPE_BYTE_GRAY ? 0x66 : 0x6666);
    } else {
      image.setRGB(0, 0, 0xFF666666);
    }
    ImageIO.write(image, "png", folder.resolve("a.png").toFile());
    assertThat(Picture.read(folder.resolve("a.png")).planes())
        .containsExactly(new float[] {0.4f, 0.4f, 0.4f}, within(1e-6f));
  }
}
