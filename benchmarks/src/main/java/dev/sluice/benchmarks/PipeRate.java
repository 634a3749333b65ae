package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.INT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Pipe;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.Sluice;
import java.util.BitSet;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** A producer and a consumer of 4-byte packets, with group reservations of 256. */
@State(org.openjdk.jmh.annotations.Scope.Benchmark)
public class PipeRate {
  static final int PACKETS = 1 << 26;

  private Runnable work = () -> {};

  static Runnable prepare(Sluice cl, String by, int packets) {
    Program program = cl.programResource("benchmarks/pipes.cl").build();
    Pipe<int[]> pipe = cl.pipe(INT, packets);
    DeviceBuffer<int[]> y = cl.buffer(INT, packets);
    Pipeline both =
        cl.pipeline(
            program.kernel("put_by_" + by).args(pipe).over(packets).groupSize(256),
            program.kernel("get_by_" + by).args(pipe, y).over(packets).groupSize(256));
    both.launch();
    BitSet seen = new BitSet();
    IntStream.of(y.read()).forEach(seen::set);
    Checks.equal(seen.nextClearBit(1), packets + 1L);
    return () -> both.launch().await();
  }

  @Setup
  public void prepare() {
    work = prepare(Checks.open(), "group", PACKETS);
  }

  @Benchmark
  public void sluice() {
    work.run();
  }
}
