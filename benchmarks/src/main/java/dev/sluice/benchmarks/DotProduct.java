package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Sluice;
import dev.sluice.algorithms.Algorithms;
import dev.sluice.algorithms.Expression;
import dev.sluice.algorithms.Operator;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jocl.cl_mem;

/**
 * A dot product as a reduced expression, against a fused kernel with vector loads and a second one
 * for its sums.
 */
public class DotProduct extends Pair {
  static final int SIZE = Checks.isGpu() ? 1 << 28 : 1 << 24;

  private final float[] values = Checks.random(SIZE);

  @Override
  Runnable prepareBaseline() {
    FusedDot dot = new FusedDot("");
    cl_mem result = dot.cl.buffer(new float[1]);
    Runnable launch = dot.of(dot.cl.buffer(values), dot.cl.buffer(values), SIZE, result);
    return checked(
        () -> dot.cl.read(result, new float[1]),
        () -> {
          launch.run();
          dot.cl.finish();
        });
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    Algorithms algorithms = Algorithms.on(cl);
    Expression product =
        Expression.of("x * y").with("x", cl.upload(values)).with("y", cl.upload(values));
    DeviceBuffer<float[]> result = cl.buffer(FLOAT, 1);
    return checked(result::read, () -> algorithms.reduce(product, Operator.SUM, result).await());
  }

  private Runnable checked(Supplier<float[]> result, Runnable run) {
    run.run();
    double wanted = IntStream.range(0, SIZE).mapToDouble(i -> (double) values[i] * values[i]).sum();
    Checks.close(result.get(), i -> wanted, 1e-4 * wanted);
    return run;
  }
}
