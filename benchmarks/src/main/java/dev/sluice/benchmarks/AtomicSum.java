package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.INT;

import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Sluice;
import dev.sluice.type.ElementType;
import java.util.function.Function;

/** Every work-item adds to one float, against the same with an int, which the driver has itself. */
public class AtomicSum extends Pair {
  static final int SIZE = 1 << 20;

  private static <A> Runnable adding(ElementType<A> type, Function<A, Number> first) {
    Sluice cl = Checks.open();
    DeviceBuffer<A> sum = cl.buffer(type, 1);
    KernelCall add =
        cl.programText(
                "kernel void add(global T *sum) { atomic_add(sum, (T)(get_global_id(0) % 4)); }")
            .define("T", type.name())
            .build()
            .kernel("add");
    Command both = cl.sequence(cl.fill(sum, 0), add.args(sum).over(SIZE));
    both.launch();
    Checks.equal(first.apply(sum.read()).longValue(), SIZE / 4 * 6L);
    return () -> both.launch().await();
  }

  @Override
  Runnable prepareBaseline() {
    return adding(INT, sum -> sum[0]);
  }

  @Override
  Runnable prepareSluice() {
    return adding(FLOAT, sum -> sum[0]);
  }
}
