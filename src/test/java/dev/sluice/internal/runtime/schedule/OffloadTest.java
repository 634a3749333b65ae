package dev.sluice.internal.runtime.schedule;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.Devices;
import dev.sluice.internal.lowering.Overrides;
import java.util.List;
import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A stage gives the same bits at home and away, although rusticl lacks PoCL's doubles. */
@Tag("doubles")
class OffloadTest {
  private static final String WITH = "pthread";
  private static final String WITHOUT = "llvmpipe";
  private static final int SIZE = 200;

  /** The atomics keep both stages serial, so that both can move. */
  private static final String SOURCE =
      """
      channel float link;
      kernel void scale(global int *calls, int n) {
        for (int i = 0; i < n; i++) {
          atomic_inc(calls);
      #ifdef cl_khr_fp64
          write_channel_intel(link, i * 0.1 * 3.3);
      #else
          write_channel_intel(link, i * -0.1 * 3.3);
      #endif
        }
      }
      kernel void keep(global float *y, int n) { for (int i = 0; i < n; i++) atomic_xchg(y + i, read_channel_intel(link)); }
      """;

  /** Checks the values, and returns whether the stage has run away from home. */
  private static boolean moves(String home, String away, IntToDoubleFunction value) {
    assumeFalse(Devices.matching(home).isEmpty() || Devices.matching(away).isEmpty());
    float[] expected = new float[SIZE];
    for (int i = 0; i < SIZE; i++) {
      expected[i] = (float) value.applyAsDouble(i);
    }
    try (Sluice cl = Driver.builder().device(home).open()) {
      Program program =
          Driver.with(
                  // rusticl runs stages wrongly, so they wait until the other driver is ready.
                  Overrides.NONE.withEagerForms().withCpuBeside(away),
                  cl.programText(Driver.CHANNELS + SOURCE))
              .build();
      DeviceBuffer<float[]> y = cl.buffer(FLOAT, SIZE);
      DeviceBuffer<int[]> calls = cl.buffer(INT, 1);
      Pipeline pipeline =
          cl.pipeline(
              program.kernel("scale").args(calls, SIZE), program.kernel("keep").args(y, SIZE));
      pipeline.launch().await();
      assertThat(y.read()).isEqualTo(expected);
      return pipeline.explain().stages().get(0).reason().contains("on the CPU");
    }
  }

  /** The stages are too brief to move for their time, and rusticl would take long to build them. */
  @Test
  void aLargeSerialFormStartsOnTheCpu() {
    assumeFalse(Devices.matching(WITHOUT).isEmpty() || Devices.matching(WITH).isEmpty());
    String name = "v".repeat(2_000);
    String source =
        """
        channel int link;
        kernel void add(global int *calls) {
          int $ = atomic_inc(calls);
          %s
          write_channel_intel(link, $);
        }
        kernel void keep(global int *y) { atomic_xchg(y, read_channel_intel(link)); }
        """
            .formatted("$ += 3;".repeat(200))
            .replace("$", name);
    try (Sluice cl = Driver.builder().device(WITHOUT).open()) {
      Program program =
          Driver.with(Overrides.NONE.withCpuBeside(WITH), cl.programText(Driver.CHANNELS + source))
              .build();
      DeviceBuffer<int[]> y = cl.buffer(INT, 1);
      Pipeline pipeline =
          cl.pipeline(
              program.kernel("add").args(cl.upload(new int[] {5})), program.kernel("keep").args(y));
      pipeline.launch().await();
      assertThat(y.read()).containsExactly(605);
      assertThat(pipeline.explain().stages()).allMatch(own -> own.reason().contains("on the CPU"));
    }
  }

  @Test
  void rusticlIsChosenOnlyByName() {
    assertThat(List.of("", "cpu"))
        .allSatisfy(
            text ->
                assertThat(Devices.eligible(text))
                    .extracting(Device::name)
                    .singleElement()
                    .asString()
                    .contains(WITH));
    assertThat(Devices.choose(WITHOUT).name()).contains(WITHOUT);
  }

  @Test
  void literalsStayFloatsOnACpuWithDoubles() {
    assertThat(moves(WITHOUT, WITH, i -> i * -0.1f * 3.3f)).isTrue();
  }

  @Test
  void aStageWithDoublesStaysAtHomeBesideACpuWithout() {
    assertThat(moves(WITH, WITHOUT, i -> i * 0.1 * 3.3)).isFalse();
  }
}
