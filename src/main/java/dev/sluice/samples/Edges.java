package dev.sluice.samples;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.type.DeviceInfo;
import dev.sluice.type.Fallback;
import java.time.Duration;

/**
 * An edge detector that is written for an FPGA, as four kernels joined by channels, and runs
 * unedited on any device.
 */
public final class Edges {
  private Edges() {}

  /** Returns the picture's edges, dark on white. */
  public static Outcome run(Sluice cl, Picture picture) {
    int pixels = picture.width() * picture.height();
    // With more kernels than cores, Intel's emulator would take minutes for a photograph.
    Fallback fallback =
        cl.device().kind() == DeviceInfo.Kind.FPGA ? Fallback.ALWAYS : Fallback.AUTO;
    try (Program program =
            cl.programResource("kernels/samples/edges.cl")
                .define("WIDTH", picture.width())
                .define("HEIGHT", picture.height())
                .fallback(fallback)
                .build();
        DeviceBuffer<float[]> planes = cl.upload(picture.planes());
        DeviceBuffer<float[]> edges = cl.buffer(FLOAT, pixels)) {
      Pipeline stream =
          cl.pipeline(
              program.kernel("load").args(planes),
              program.kernel("sobel"),
              program.kernel("store").args(edges));
      // The first launch builds the parallel stages.
      stream.launch().await();
      long start = System.nanoTime();
      stream.launch();
      float[] grey = new float[3 * pixels];
      for (int plane = 0; plane < 3; plane++) {
        edges.read(0, grey, plane * pixels, pixels);
      }
      return new Outcome(
          new Picture(picture.width(), picture.height(), grey),
          stream.explain(),
          Duration.ofNanos(System.nanoTime() - start));
    }
  }
}
