package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Pipe;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.Sluice;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The chain of live.cl, which the host feeds with one block over and over. */
final class LiveChain implements AutoCloseable {
  private static final int TAPS = 32;
  private static final float FIRST_GAIN = 4;

  private final Program program;
  private final Pipe<float[]> samples;
  private final Pipe<float[]> results;
  private final Pipe<float[]> gains;
  private final float[] block;
  private final float[] got;
  private float gain = FIRST_GAIN;

  /** Starts it with host ends of one block. Without {@code control}, no stage polls. */
  LiveChain(Sluice cl, int size, boolean control) {
    program = build(cl, true, control, size);
    samples = program.io("samples", FLOAT, size);
    results = program.io("results", FLOAT, size);
    gains = program.io("gains", FLOAT, 4);
    block = Checks.random(size);
    got = new float[size];
    cl.pipeline(
            program.kernel("centre"),
            program.kernel("filter"),
            program.kernel("amplify"),
            program.kernel("limit"))
        .launch();
    roundTrip();
    check(block, got, gain, false);
  }

  private static Program build(Sluice cl, boolean live, boolean control, int size) {
    return cl.programResource("benchmarks/live.cl")
        .define("LIVE", live ? 1 : 0)
        .define("CONTROL", control ? 1 : 0)
        .define("COUNT", live ? 0 : size)
        .build();
  }

  /** Returns one run of the same stages on a buffer, with its upload and its download. */
  static Runnable batch(Sluice cl, int size) {
    Program program = build(cl, false, true, size);
    float[] block = Checks.random(size);
    float[] got = new float[size];
    DeviceBuffer<float[]> x = cl.buffer(FLOAT, size);
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, size);
    Pipeline stages =
        cl.pipeline(
            program.kernel("centre").args(x),
            program.kernel("filter"),
            program.kernel("amplify"),
            program.kernel("limit").args(y));
    Runnable run =
        () -> {
          program.kernel("command").args(3f).launch().await();
          x.write(block);
          stages.launch();
          y.read(0, got, 0, size);
        };
    run.run();
    check(block, got, 3, false);
    return run;
  }

  /** Sets the gain for the next block. No block may be under way. */
  void command(float wanted) {
    gain = wanted;
    gains.write(new float[] {wanted});
  }

  void roundTrip() {
    samples.write(block);
    Checks.equal(results.read(got, 0, got.length), got.length);
  }

  /** Writes so many blocks on another thread, while this one reads them. */
  void stream(int blocks) {
    CompletableFuture<Void> writer =
        CompletableFuture.runAsync(
            () -> Stream.generate(() -> block).limit(blocks).forEach(samples::write));
    for (int i = 0; i < blocks; i++) {
      Checks.equal(results.read(got, 0, got.length), got.length);
    }
    writer.join();
  }

  /** Checks the latest block, which must not be the first. */
  void check() {
    check(block, got, gain, true);
  }

  private static void check(float[] block, float[] got, float gain, boolean repeated) {
    Checks.close(
        got,
        i -> {
          double sum = 0;
          for (int k = 0; k < TAPS && (repeated || k <= i); k++) {
            sum += (k + 1) / 512.0 * (block[k <= i ? i - k : i - k + block.length] - 0.5);
          }
          return Math.max(-0.5, Math.min(0.5, gain * sum));
        },
        1e-5);
  }

  @Override
  public void close() {
    samples.end();
    Checks.equal(results.drain().length, 0);
    program.close();
  }
}
