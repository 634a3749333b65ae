package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Program;
import dev.sluice.Sequence;
import dev.sluice.Sluice;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jocl.CL;
import org.jocl.cl_command_queue;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;

/** Eight independent chains of small kernels, against JOCL with a queue for each chain. */
public class Chains extends Pair {
  static final int CHAINS = 8;
  static final int LENGTH = 20;
  private static final int ITEMS = 1024;

  /** About 100 microseconds on an H100. */
  private static final int ROUNDS = 40_000;

  @Override
  Runnable prepareBaseline() {
    Jocl cl = new Jocl(Checks.source("benchmarks/plain.cl"), "");
    List<cl_mem> buffers =
        Stream.generate(() -> cl.buffer(new float[ITEMS])).limit(CHAINS).toList();
    List<cl_kernel> kernels =
        buffers.stream().map(buffer -> cl.kernel("count_up", buffer, ROUNDS)).toList();
    List<cl_command_queue> queues = Stream.generate(cl::newQueue).limit(CHAINS).toList();
    return checked(
        chain -> cl.read(buffers.get(chain), new float[ITEMS]),
        () -> {
          for (int i = 0; i < CHAINS * LENGTH; i++) {
            CL.clEnqueueNDRangeKernel(
                queues.get(i % CHAINS),
                kernels.get(i % CHAINS),
                1,
                null,
                new long[] {ITEMS},
                null,
                0,
                null,
                null);
          }
          queues.forEach(CL::clFlush);
          queues.forEach(CL::clFinish);
        });
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    Program program = cl.programResource("benchmarks/plain.cl").build();
    List<DeviceBuffer<float[]>> buffers =
        Stream.generate(() -> cl.buffer(FLOAT, ITEMS)).limit(CHAINS).toList();
    Sequence all =
        cl.sequence(
            IntStream.range(0, CHAINS * LENGTH)
                .mapToObj(
                    i ->
                        program
                            .kernel("count_up")
                            .args(buffers.get(i % CHAINS), ROUNDS)
                            .over(ITEMS))
                .toList());
    return checked(chain -> buffers.get(chain).read(), () -> all.launch().await());
  }

  private static Runnable checked(IntFunction<float[]> result, Runnable run) {
    run.run();
    IntStream.range(0, CHAINS)
        .forEach(chain -> Checks.close(result.apply(chain), i -> LENGTH * ROUNDS, 0));
    return run;
  }
}
