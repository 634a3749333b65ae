package dev.sluice.samples;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.SHORT;

import dev.sluice.Pipe;
import dev.sluice.Program;
import dev.sluice.Sluice;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * A low-pass filter with a gain, as four kernels that never end. The host feeds and drains them
 * block by block, as the callback of a sound card would, and sets the gain on a control channel.
 */
public final class LiveFilter implements AutoCloseable {
  private static final int TAPS = 32;

  private final Program program;
  private final Pipe<short[]> samples;
  private final Pipe<float[]> gains;
  private final Pipe<short[]> results;

  /**
   * Starts the kernels.
   *
   * @param tracks the samples of a frame, which is 2 for stereo
   * @param cutoff the highest frequency that passes, as a part of the rate of frames
   * @param frames the most frames of a block
   */
  public LiveFilter(Sluice cl, int tracks, double cutoff, int frames) {
    program =
        cl.programResource("kernels/samples/live.cl")
            .define("TAPS", TAPS)
            .define("TRACKS", tracks)
            .options("-DCOEFFICIENTS=" + coefficients(cutoff))
            .build();
    samples = program.io("samples", SHORT, frames * tracks);
    results = program.io("results", SHORT, frames * tracks);
    gains = program.io("gains", FLOAT, 4);
    cl.pipeline(
            program.kernel("widen"),
            program.kernel("filter"),
            program.kernel("amplify"),
            program.kernel("narrow"))
        .launch();
    // Silence changes no state, and lets the driver compile before the first real block.
    process(new short[frames * tracks]);
  }

  /** Returns a sinc under Hamming's window, scaled so that a constant passes unchanged. */
  private static String coefficients(double cutoff) {
    double[] taps =
        IntStream.range(0, TAPS)
            .mapToDouble(
                k -> {
                  double offset = k - (TAPS - 1) / 2.0;
                  double window = 0.54 - 0.46 * Math.cos(2 * Math.PI * k / (TAPS - 1));
                  return window * Math.sin(2 * Math.PI * cutoff * offset) / offset;
                })
            .toArray();
    double sum = DoubleStream.of(taps).sum();
    return DoubleStream.of(taps)
        .mapToObj(tap -> (float) (tap / sum) + "f")
        .collect(Collectors.joining(","));
  }

  /** Sets the gain from the next block on. */
  public void setGain(float gain) {
    gains.write(new float[] {gain});
  }

  /** Replaces the samples of some whole frames by their results. */
  public void process(short[] block) {
    samples.write(block);
    results.read(block, 0, block.length);
  }

  /** Ends the stream, and with it the launch. */
  @Override
  public void close() {
    samples.end();
    try {
      results.drain();
    } finally {
      program.close();
    }
  }
}
