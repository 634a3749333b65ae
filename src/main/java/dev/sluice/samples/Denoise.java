package dev.sluice.samples;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Program;
import dev.sluice.Sequence;
import dev.sluice.Sluice;
import java.time.Duration;

/**
 * Total-variation denoising: three kernels over shared buffers, which Sluice orders by what each
 * reads and writes.
 */
public final class Denoise {
  static final int ITERATIONS = 100;
  static final float WEIGHT = 0.1f;
  static final float TAU = 0.25f;

  private Denoise() {}

  /** Returns the picture without its noise. */
  public static Outcome run(Sluice cl, Picture noisy) {
    int size = noisy.planes().length;
    try (Program program =
            cl.programResource("kernels/samples/denoise.cl")
                .define("TAU", TAU)
                .define("WEIGHT", WEIGHT)
                .build();
        DeviceBuffer<float[]> given = cl.upload(noisy.planes());
        DeviceBuffer<float[]> smooth = cl.upload(noisy.planes());
        DeviceBuffer<float[]> px = cl.buffer(FLOAT, size);
        DeviceBuffer<float[]> py = cl.buffer(FLOAT, size);
        DeviceBuffer<float[]> div = cl.buffer(FLOAT, size)) {
      long[] range = {noisy.width(), noisy.height(), 3};
      Sequence iteration =
          cl.sequence(
              program.kernel("gradient").args(smooth, px, py).over(range),
              program.kernel("divergence").args(px, py, div).over(range),
              program.kernel("update").args(given, div, smooth).over(range));
      long start = System.nanoTime();
      for (int i = 0; i < ITERATIONS; i++) {
        iteration.launch();
      }
      Picture result = new Picture(noisy.width(), noisy.height(), smooth.read());
      return new Outcome(result, iteration.explain(), Duration.ofNanos(System.nanoTime() - start));
    }
  }
}
