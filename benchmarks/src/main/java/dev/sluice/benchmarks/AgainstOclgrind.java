package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Sluice;
import java.time.Duration;
import java.util.stream.IntStream;

/** A tiled matrix product in debug mode, against Oclgrind while it seeks the same faults. */
public class AgainstOclgrind extends Pair {
  static final int SIDE = 64;

  private static final String SOURCE =
      """
      kernel void product(global const float *a, global const float *b, global float *c, int n) {
        local float left[8][8], right[8][8];
        int x = get_local_id(0), y = get_local_id(1);
        float sum = 0;
        for (int k = 0; k < n; k += 8) {
          left[y][x] = a[get_global_id(1) * n + k + x];
          right[y][x] = b[(k + y) * n + get_global_id(0)];
          barrier(CLK_LOCAL_MEM_FENCE);
          for (int i = 0; i < 8; i++) sum += left[y][i] * right[i][x];
          barrier(CLK_LOCAL_MEM_FENCE);
        }
        c[get_global_id(1) * n + get_global_id(0)] = sum;
      }
      """;

  @Override
  Runnable prepareBaseline() {
    if (System.getenv("OCLGRIND_DATA_RACES") == null
        || System.getenv("OCLGRIND_UNINITIALIZED") == null) {
      throw new IllegalStateException("set OCLGRIND_DATA_RACES=1 and OCLGRIND_UNINITIALIZED=1");
    }
    return product(Sluice.builder().device("oclgrind"));
  }

  @Override
  Runnable prepareSluice() {
    return product(Sluice.builder().device(Checks.device()).debug());
  }

  private static Runnable product(Sluice.Builder builder) {
    Sluice cl = builder.timeout(Duration.ofMinutes(1)).open();
    float[] values = Checks.random(SIDE * SIDE);
    DeviceBuffer<float[]> a = cl.upload(values);
    DeviceBuffer<float[]> c = cl.buffer(FLOAT, values.length);
    KernelCall call =
        cl.programText(SOURCE)
            .build()
            .kernel("product")
            .args(a, a, c, SIDE)
            .over(SIDE, SIDE)
            .groupSize(8, 8);
    call.launch();
    Checks.close(
        c.read(),
        i ->
            IntStream.range(0, SIDE)
                .mapToDouble(k -> values[i / SIDE * SIDE + k] * values[k * SIDE + i % SIDE])
                .sum(),
        1e-3);
    return () -> call.launch().await();
  }
}
