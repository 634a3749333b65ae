package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.UCHAR;

import dev.sluice.DeviceBuffer;
import dev.sluice.Sluice;
import dev.sluice.algorithms.Algorithms;
import dev.sluice.algorithms.Expression;
import dev.sluice.algorithms.SortOrder;
import java.util.Arrays;
import org.openjdk.jmh.annotations.Param;

/**
 * Top-k and a histogram of 256 bins on 2^28 elements, against a copy on the device that moves as
 * many bytes as they read. A variant is a k, or the histogram's input. Their results stay on the
 * device, as the copy's does; {@code read} gives the top 10 as Java arrays.
 */
public class Queries extends Pair {
  static final int SIZE = Integer.getInteger("size", 1 << 28);

  @Param("10")
  public String variant = "";

  @Override
  Runnable prepareBaseline() {
    return Primitives.copying(Checks.integers(variant.equals("bytes") ? SIZE / 8 : SIZE / 2, 1000));
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    Algorithms algorithms = Algorithms.on(cl);
    float[] values = Checks.random(SIZE);
    if (Character.isDigit(variant.charAt(0))) {
      return topOnDevice(cl, algorithms, values, Integer.parseInt(variant));
    }
    if (variant.equals("read")) {
      return AgainstHeap.topK(algorithms, cl.upload(values), values, 10);
    }
    byte[] bytes = new byte[SIZE];
    int[] wanted = new int[256];
    for (int i = 0; i < SIZE; i++) {
      bytes[i] = (byte) (values[i] * 256);
      wanted[bytes[i] & 255]++;
    }
    Expression bin =
        variant.equals("bytes")
            ? Expression.of(cl.upload(UCHAR, bytes))
            : Expression.of("x * 256").with("x", cl.upload(values));
    DeviceBuffer<int[]> counts = cl.buffer(INT, 256);
    Runnable run = () -> algorithms.histogram(bin, counts).await();
    run.run();
    Checks.equal(Arrays.mismatch(counts.read(), wanted), -1);
    return run;
  }

  private static Runnable topOnDevice(Sluice cl, Algorithms algorithms, float[] values, int k) {
    Expression x = Expression.of(cl.upload(values));
    DeviceBuffer<float[]> best = cl.buffer(FLOAT, k);
    DeviceBuffer<int[]> indexes = cl.buffer(INT, k);
    Runnable run = () -> algorithms.topK(x, SortOrder.DESCENDING, best, indexes).await();
    run.run();
    int[] wanted = AgainstHeap.byHeap(values, k);
    Checks.equal(Arrays.mismatch(indexes.read(), wanted), -1);
    Checks.close(best.read(), place -> values[wanted[place]], 0);
    return run;
  }
}
