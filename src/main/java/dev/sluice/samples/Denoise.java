package dev.sluice.samples;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Program;
import dev.sluice.Scope;
import dev.sluice.Sequence;
import dev.sluice.Sluice;
import dev.sluice.algorithms.Algorithms;
import dev.sluice.algorithms.Expression;
import dev.sluice.algorithms.Operator;
import java.time.Duration;

/**
 * Total-variation denoising: three kernels over shared buffers, which Sluice orders by what each
 * reads and writes. It stops when no pixel changes visibly any more.
 */
public final class Denoise {
  static final float WEIGHT = 0.1f;
  static final float TAU = 0.25f;

  /** The iterations between two tests of convergence, each of which waits for the device. */
  static final int ROUND = 10;

  static final int MOST_ROUNDS = 30;

  /** Half a step of an 8-bit picture. */
  static final float SETTLED = 0.5f / 255;

  private Denoise() {}

  /** Returns the picture without its noise. */
  @SuppressWarnings("try") // The scope closes the program and the buffers.
  public static Outcome run(Sluice cl, Picture noisy) {
    int size = noisy.planes().length;
    try (Scope scope = cl.scope();
        Algorithms algorithms = Algorithms.on(cl)) {
      Program program =
          cl.programResource("kernels/samples/denoise.cl")
              .define("TAU", TAU)
              .define("WEIGHT", WEIGHT)
              .build();
      DeviceBuffer<float[]> given = cl.upload(noisy.planes());
      DeviceBuffer<float[]> smooth = cl.upload(noisy.planes());
      DeviceBuffer<float[]> px = cl.buffer(FLOAT, size);
      DeviceBuffer<float[]> py = cl.buffer(FLOAT, size);
      DeviceBuffer<float[]> div = cl.buffer(FLOAT, size);
      DeviceBuffer<float[]> before = cl.buffer(FLOAT, size);
      Expression change =
          Expression.of("fabs(now - before)").with("now", smooth).with("before", before);
      long[] range = {noisy.width(), noisy.height(), 3};
      Sequence iteration =
          cl.sequence(
              program.kernel("gradient").args(smooth, px, py).over(range),
              program.kernel("divergence").args(px, py, div).over(range),
              program.kernel("update").args(given, div, smooth).over(range));
      long start = System.nanoTime();
      float largest = Float.POSITIVE_INFINITY;
      for (int round = 0; round < MOST_ROUNDS && largest > SETTLED; round++) {
        cl.copy(smooth, before).launch();
        iteration.repeat(ROUND).launch();
        largest = algorithms.reduce(change, Operator.MAX, FLOAT)[0];
      }
      Picture result = new Picture(noisy.width(), noisy.height(), smooth.read());
      return new Outcome(result, iteration.explain(), Duration.ofNanos(System.nanoTime() - start));
    }
  }
}
