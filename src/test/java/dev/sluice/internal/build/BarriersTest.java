package dev.sluice.internal.build;

import static dev.sluice.internal.build.BarrierKernel.Trait.COLLECTIVES;
import static dev.sluice.internal.build.BarrierKernel.Trait.LOOPS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.DeviceBuffer;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Program;
import java.util.EnumSet;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs random kernels with barriers. The property {@code barriers} says how many. */
@Needs(Need.FAULTY_BARRIERS)
class BarriersTest extends OnDevice {
  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("barriers", 16));
  }

  /** Every other kernel has loops alone, so that many are ordinary ones. */
  private static Set<BarrierKernel.Trait> traits(long seed) {
    Random random = new Random(new Random(seed).nextLong() + 1);
    Set<BarrierKernel.Trait> traits = EnumSet.allOf(BarrierKernel.Trait.class);
    traits.removeIf(
        trait ->
            trait != LOOPS && (seed % 2 == 0 || random.nextInt(trait == COLLECTIVES ? 2 : 3) == 0));
    return traits;
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aKernelGivesWhatJavaDoes(long seed) {
    BarrierKernel kernel = new BarrierKernel(seed, traits(seed));
    int size = BarrierKernel.GROUPS * kernel.items;
    int[] numbers = kernel.arguments;
    try (Program program = cl.programText(kernel.text()).build();
        // The second half stays zero, for asynchronous copies to read.
        DeviceBuffer<int[]> y = cl.upload(new int[2 * size])) {
      program
          .kernel(kernel.name)
          .args(y, numbers[0], numbers[1], numbers[2])
          .over(size)
          .groupSize(kernel.items)
          .launch();
      assertThat(y.read(0, size)).as(kernel.text()).isEqualTo(kernel.expected());
    }
  }
}
