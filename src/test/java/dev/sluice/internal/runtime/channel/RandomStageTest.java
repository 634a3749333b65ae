package dev.sluice.internal.runtime.channel;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.DeviceBuffer;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.ProgramBuilder;
import dev.sluice.internal.compiler.chunk.Seams;
import dev.sluice.internal.runtime.form.Tuning;
import dev.sluice.type.Plan;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Stages with state give in chunks, and in the serial form, the bits that the driver's own compiler
 * gives for the same code on buffers.
 */
class RandomStageTest extends OnDevice {
  private final int size = Need.SPEED.isMet() ? 6000 : 240;

  @BeforeEach
  void cutShortStreams() {
    System.setProperty(Tuning.EAGER, "true");
  }

  @AfterEach
  void restoreProperties() {
    Stream.of(Tuning.EAGER, Seams.BLIND).forEach(System::clearProperty);
  }

  private int[] input(long seed) {
    Random random = new Random(seed);
    return IntStream.range(0, size)
        .map(i -> random.nextInt(size / 6) == 0 ? RandomStage.RARE : random.nextInt(200) - 100)
        .toArray();
  }

  /** Returns the plan of a stage's run, with whether it gave what the plain kernel gives. */
  private Map.Entry<Plan, Boolean> run(Program program, String name, int[] input) {
    DeviceBuffer<int[]> x = cl.upload(input);
    List<DeviceBuffer<int[]>> y =
        List.of(cl.buffer(INT, 3 * size + 1), cl.buffer(INT, 3 * size + 1));
    List<DeviceBuffer<int[]>> z = List.of(cl.upload(input), cl.upload(input));
    program.kernel(name + "_plain").args(x, y.get(0), z.get(0), size).launch();
    int[] expected = y.get(0).read();
    Pipeline pipeline =
        cl.pipeline(
            program.kernel(name + "_feed").args(x, expected[3 * size]),
            program.kernel(name).args(x, z.get(1), size),
            program.kernel(name + "_drain").args(y.get(1), expected[0]));
    pipeline.launch().await();
    expected[3 * size] = 0;
    return Map.entry(
        pipeline.explain(),
        Arrays.equals(y.get(1).read(), expected)
            && Arrays.equals(z.get(0).read(), z.get(1).read()));
  }

  @Test
  void allFormsGiveThePlainKernelsBits() {
    int first = Integer.getInteger("firstStage", 0);
    int count = Integer.getInteger("stages", Need.ONE_DRIVER.isMet() ? 10 : 2);
    List<Plan.Form> forms = new ArrayList<>();
    for (int seed = first; seed < first + count; seed++) {
      RandomStage stage = new RandomStage(seed);
      ProgramBuilder builder = channels(RandomStage.HELPERS + stage.kernels("stage"));
      try (Program parallel = builder.build();
          Program serial = builder.exactDepth().build()) {
        for (Program program : List.of(serial, parallel, parallel)) {
          Map.Entry<Plan, Boolean> outcome = run(program, "stage", input(seed + forms.size()));
          assertThat(outcome.getValue())
              .as("seed %d: %s%n%s", seed, stage, outcome.getKey())
              .isTrue();
          assertThat(outcome.getKey().toString())
              .as("seed %d: %s", seed, stage)
              .doesNotContain("does not build");
          forms.add(outcome.getKey().stages().get(1).form());
        }
      }
    }
    assertThat(forms).contains(Plan.Form.PARALLEL, Plan.Form.SERIAL);
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aPlantedFaultInTheSeamCheckIsNoticed() {
    System.setProperty(Seams.BLIND, "true");
    RandomStage stage =
        IntStream.range(0, 1000)
            .mapToObj(RandomStage::new)
            .filter(
                own ->
                    own.toString().contains("== " + RandomStage.RARE)
                        && !own.toString().contains("z["))
            .findFirst()
            .orElseThrow();
    assertThat(
            run(channels(RandomStage.HELPERS + stage.kernels("stage")).build(), "stage", input(1))
                .getValue())
        .isFalse();
  }
}
