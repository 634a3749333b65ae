package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Sluice;
import java.util.function.Supplier;
import org.openjdk.jmh.annotations.Param;

/**
 * One batch to the device, through a kernel and back, against the same function in a Java loop on
 * one core.
 */
public class Batches extends Pair {
  @Param("1024")
  public int variant;

  @Override
  Runnable prepareBaseline() {
    float[] x = Checks.random(variant);
    return checked(
        x,
        () -> {
          float[] y = new float[x.length];
          for (int i = 0; i < x.length; i++) {
            y[i] = score(x[i]);
          }
          return y;
        });
  }

  private static float score(float x) {
    return (float) (Math.log(1 + Math.exp(x)) * Math.sin(x));
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    float[] x = Checks.random(variant);
    DeviceBuffer<float[]> in = cl.buffer(FLOAT, variant);
    DeviceBuffer<float[]> out = cl.buffer(FLOAT, variant);
    KernelCall score =
        cl.programResource("benchmarks/plain.cl")
            .build()
            .kernel("score")
            .args(in, out)
            .over(variant);
    return checked(
        x,
        () -> {
          in.write(x);
          score.launch();
          return out.read();
        });
  }

  private static Runnable checked(float[] x, Supplier<float[]> run) {
    float[][] latest = {run.get()};
    Checks.close(latest[0], i -> score(x[i]), 1e-5);
    return () -> latest[0] = run.get();
  }
}
