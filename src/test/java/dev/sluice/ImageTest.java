package dev.sluice;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.FLOAT3;
import static dev.sluice.type.ElementType.FLOAT4;
import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.INT4;
import static dev.sluice.type.ElementType.UCHAR4;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sluice.type.ImageFormat;
import dev.sluice.type.Sampler;
import java.awt.image.BufferedImage;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Images and samplers. */
@Tag("rusticl")
class ImageTest extends OnDevice {
  private static final String SOURCE =
      """
      kernel void mirror(read_only image2d_t in, write_only image2d_t out) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(out, (int2)(get_image_width(out) - 1 - at.x, at.y), read_imagef(in, at));
      }
      kernel void probe(read_only image2d_t in, sampler_t sampler, float2 at, global float *y) { *y = read_imagef(in, sampler, at).x; }
      kernel void voxel(read_only image3d_t in, global int4 *y) { *y = read_imagei(in, (int4)(1, 0, 2, 0)); }
      """;

  @Test
  void picturesGoThroughKernelsInOrder() {
    if (!cl.device().hasImages()) {
      assertThatThrownBy(() -> cl.image(ImageFormat.RGBA8, 1, 1))
          .hasMessageContaining("has no images");
      return;
    }
    BufferedImage picture = new BufferedImage(3, 2, BufferedImage.TYPE_4BYTE_ABGR);
    picture.setRGB(0, 1, 0x80FF2010);
    DeviceImage<byte[]> in = cl.image(picture);
    DeviceImage<float[]> out = cl.image(ImageFormat.of(FLOAT4), 3, 2);
    assertThat(out.read()).containsOnly(0);
    build(SOURCE).kernel("mirror").args(in, out).over(3, 2).launch();
    in.write(new byte[24]);
    assertThat(out.toBufferedImage().getRGB(0, 0, 3, 2, null, 0, 3))
        .containsExactly(0, 0, 0, 0, 0, 0x80FF2010);
    BufferedImage grey = new BufferedImage(1, 1, BufferedImage.TYPE_BYTE_GRAY);
    grey.getRaster().setSample(0, 0, 0, 100);
    assertThat(cl.image(grey).read()).containsExactly(100, 100, 100, -1);
  }

  @Test
  @Needs(Need.IMAGES)
  void samplersInterpolateAndWrap() {
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, 1);
    KernelCall probe =
        build(SOURCE)
            .kernel("probe")
            .arg("y", y)
            .arg(
                "in",
                cl.image(ImageFormat.of(FLOAT4), 2, 1).write(new float[] {2, 0, 0, 0, 4, 0, 0, 0}));
    BiFunction<Sampler, Float, Float> at =
        (sampler, x) -> {
          probe.arg("sampler", sampler).arg("at", new float[] {x, 0.5f}).launch();
          return y.read()[0];
        };
    assertThat(at.apply(Sampler.LINEAR, 1f)).isEqualTo(3);
    assertThat(at.apply(Sampler.NEAREST, 9f)).isEqualTo(4);
    assertThat(at.apply(Sampler.NEAREST.edge(Sampler.Edge.BORDER), 9f)).isZero();
    assertThat(at.apply(Sampler.NEAREST.normalized().edge(Sampler.Edge.REPEAT), 1.25f))
        .isEqualTo(2);
    assertThat(at.apply(Sampler.NEAREST.normalized().edge(Sampler.Edge.MIRROR), 1.25f))
        .isEqualTo(4);
    assertThatThrownBy(() -> at.apply(Sampler.NEAREST.edge(Sampler.Edge.REPEAT), 0f))
        .hasMessageContaining("needs normalized()");
  }

  @Test
  @Needs(Need.IMAGES)
  void volumesAreCopiedFromBuffersAndChecked() {
    Program program = build(SOURCE);
    DeviceImage<int[]> volume = cl.image(ImageFormat.of(INT4), 2, 1, 3);
    DeviceBuffer<int[]> y = cl.buffer(INT4, 1);
    DeviceBuffer<int[]> back = cl.pinnedBuffer(INT, 24);
    cl.sequence(
            cl.copy(cl.upload(IntStream.range(0, 24).toArray()), volume),
            program.kernel("voxel").args(volume, y),
            cl.copy(volume, back))
        .launch();
    assertThat(y.read()).containsExactly(20, 21, 22, 23);
    assertThat(back.read()).isEqualTo(IntStream.range(0, 24).toArray());
    assertThatThrownBy(() -> program.kernel("mirror").arg("in", volume))
        .hasMessageContaining("a DeviceImage of 2 dimensions");
    assertThatThrownBy(
            () -> program.kernel("mirror").arg("in", cl.image(ImageFormat.of(UCHAR4), 1, 1)))
        .hasMessageContaining("needs read_imageui");
    assertThatThrownBy(() -> cl.image(ImageFormat.RGBA8, 0, 1)).hasMessageContaining("and not 0x1");
    assertThatThrownBy(() -> ImageFormat.of(FLOAT3)).hasMessageContaining("1, 2 or 4");
  }

  @Test
  void aKernelThatWritesAnImageMayRetryAPipeForLong() {
    assumeTrue(cl.device().hasImages());
    DeviceImage<int[]> out = cl.image(ImageFormat.of(INT4), 1, 1);
    build(
            """
            kernel void give_up(read_only pipe int p, write_only image2d_t out) {
              int value, tries = 0;
              while (read_pipe(p, &value) != 0 && ++tries < 50) {}
              write_imagei(out, (int2)(0), (int4)(tries));
            }
            """)
        .kernel("give_up")
        .args(cl.pipe(INT, 4), out)
        .launch();
    assertThat(out.read()).containsOnly(50);
  }
}
