package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.INT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Sluice;
import dev.sluice.error.CancelledException;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jmh.annotations.Param;

/**
 * A short request, alone as the baseline, and then as a server meets it: beside a stoppable launch
 * that would run for hours, followed by cancelling such a launch, or with a new size each time.
 */
public class Serving extends Pair {
  private static final int ROUNDS = 100;
  private static final int ITEMS = 10_000;
  private static final int SIZES = 5_000;

  @Param("beside")
  public String variant = "";

  private static KernelCall churn(Sluice cl) {
    return cl.programText(
            """
            kernel void churn(global uint *y, int rounds) {
              uint v = get_global_id(0);
              for (int i = 0; i < rounds; i++) v = v * 1664525u + (v >> 9);
              if (get_global_id(1) == 0 || v == 1) y[get_global_id(0)] = v;
            }
            """)
        .build()
        .kernel("churn");
  }

  private static void request(KernelCall churn, DeviceBuffer<int[]> y, int items) {
    churn.args(y, ROUNDS).over(items).launch();
    int expected = items - 1;
    for (int i = 0; i < ROUNDS; i++) {
      expected = expected * 1664525 + (expected >>> 9);
    }
    if (y.read(items - 1, 1)[0] != expected) {
      throw new IllegalStateException("the request's result is wrong");
    }
  }

  @Override
  Runnable prepareBaseline() {
    Sluice cl = Checks.open();
    KernelCall churn = churn(cl);
    DeviceBuffer<int[]> y = cl.buffer(INT, ITEMS);
    return () -> request(churn, y, ITEMS);
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    KernelCall churn = churn(cl);
    DeviceBuffer<int[]> y = cl.buffer(INT, ITEMS + SIZES);

    if (variant.equals("sizes")) {
      AtomicInteger count = new AtomicInteger();
      return () -> request(churn, y, ITEMS - SIZES / 2 + count.incrementAndGet() % SIZES);
    }
    DeviceBuffer<int[]> other = cl.buffer(INT, ITEMS);
    KernelCall endless = churn.args(other, ROUNDS).over(ITEMS, 1L << 31);
    if (variant.equals("beside")) {
      endless.stoppable().launch();
      return () -> request(churn, y, ITEMS);
    }
    return () -> {
      cl.fill(other, 0).launch();
      Event running = endless.stoppable().launch();
      request(churn, y, ITEMS);
      running.cancel();
      try {
        running.await();
      } catch (CancelledException expected) {
        return;
      }
      throw new IllegalStateException("the launch has not been cancelled");
    };
  }
}
