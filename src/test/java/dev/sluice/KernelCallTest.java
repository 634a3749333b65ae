package dev.sluice;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.UsageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Arguments, ranges and programs. */
@Tag("rusticl")
class KernelCallTest extends OnDevice {
  private static final String SOURCE =
      """
      typedef float real;
      kernel void scale(global real *y, real gain, uint count, char small) { y[get_global_id(0)] = gain + count + small; }
      kernel void ids(global int *y) { y[(get_global_id(2) - 3) * 4 + (get_global_id(1) - 2) * 2 + get_global_id(0) - 1] = get_global_id(0) + 10 * get_global_id(1) + 100 * get_global_id(2); }
      kernel void table(constant int *t, global int *y) { *y = *t; }
      """;

  @Test
  void argumentsGoByPositionOrNameAndCallsNeverChange() {
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, 1);
    KernelCall first = build(SOURCE).kernel("scale").args(y, 0.5, 2L, 'a').over(1);
    first.arg("count", -1).arg(1, 0).arg("small", 0).launch();
    assertThat(y.read()).containsExactly(4294967295f);
    first.launch();
    assertThat(y.read()).containsExactly(99.5f);
  }

  @Test
  void rangesHaveThreeDimensionsAndOffsetsAndMayBeEmpty() {
    DeviceBuffer<int[]> y = cl.buffer(INT, 8);
    KernelCall ids = build(SOURCE).kernel("ids").args(y).offset(1, 2, 3);
    ids.over(2, 0, 2).launch().await();
    assertThat(y.read()).containsOnly(0);
    ids.over(2, 2, 2).groupSize(1, 2, 1).launch();
    assertThat(y.read()).containsExactly(321, 322, 331, 332, 421, 422, 431, 432);
  }

  @Test
  void mistakesAreNamedBeforeTheDriverSeesThem() {
    Program program = build(SOURCE);
    KernelCall scale = program.kernel("scale").over(1);
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, 4);
    assertThatThrownBy(() -> scale.arg("y", cl.buffer(INT, 4)))
        .hasMessage(
            "kernel scale(global real *y, real gain, uint count, char small): 'y' needs a buffer of"
                + " real (float), but got a buffer of 4 int");
    Map.of("gain", 16777217, "count", -1L, "small", 128)
        .forEach(
            (name, lossy) ->
                assertThatThrownBy(() -> scale.arg(name, lossy))
                    .hasMessageContaining("needs a number that fits"));
    assertThatThrownBy(() -> scale.arg("count", 1.5)).hasMessageContaining("the number 1.5");
    assertThatThrownBy(() -> scale.arg("gain", 1e300)).isInstanceOf(UsageException.class);
    assertThatThrownBy(() -> scale.args(y, 1, 2, 3, 4))
        .hasMessageContaining("takes 4 argument(s), but got 5");
    assertThatThrownBy(() -> scale.arg("y", y).launch())
        .hasMessageContaining("no argument was given for 'gain'");
    assertThatThrownBy(() -> program.kernel("scales")).hasMessageContaining("scale, ids, table");
    assertThatThrownBy(() -> scale.args(y, 1, 2, 3).over(1L << 40).groupSize(1L << 40).launch())
        .hasMessageContaining("too large");
    assertThatThrownBy(
            () ->
                program
                    .kernel("table")
                    .arg("t", cl.buffer(INT, Driver.device().constantMemory() / 4 + 1)))
        .hasMessageContaining("constant memory");
    try (Sluice other = Driver.open()) {
      assertThatThrownBy(() -> scale.arg("y", other.buffer(FLOAT, 1)))
          .hasMessageContaining("another Sluice");
    }
    KernelCall ready = scale.args(y, 1, 2, 3);
    y.close();
    assertThatThrownBy(ready::launch).hasMessageContaining("the buffer for 'y' is closed");
  }

  @Test
  void definesAndIncludesNeverReachTheDriversOptions(@TempDir Path folder) throws IOException {
    Path includes = Files.createDirectory(folder.resolve("with space"));
    Files.writeString(includes.resolve("gain.h"), "#define GAIN 8\n");
    Locale before = Locale.getDefault();
    Locale.setDefault(Locale.GERMANY);
    try {
      DeviceBuffer<float[]> y = cl.buffer(FLOAT, 1);
      cl.programText(
              "#include <gain.h>\n"
                  + "#if !defined __clang__ || defined INJECTED\n"
                  + "#error\n"
                  + "#endif\n"
                  + "kernel void k(global float *y) { *y = GAIN * TAU; }")
          .include(includes)
          .define("TAU", 0.25f)
          .define("TEXT", "1 -DINJECTED\n#define INJECTED")
          .build()
          .kernel("k")
          .args(y)
          .launch();
      assertThat(y.read()).containsExactly(2);
    } finally {
      Locale.setDefault(before);
    }
  }

  @Test
  void theHostReadsAndWritesProgramVariablesByName() {
    Program program =
        build(
            "int counts[2] = {1, 2}; float gain = 3; kernel void k(void) { counts[1] += gain *"
                + " counts[0]; }");
    program.kernel("k").launch();
    program.write("gain", FLOAT, new float[] {10});
    program.kernel("k").launch();
    assertThat(program.read("counts", INT)).containsExactly(1, 15);
    assertThatThrownBy(() -> program.read("counts", FLOAT))
        .hasMessageContaining("does not hold float");
  }

  @Test
  void profilingGivesTimesAndATraceWithArrows(@TempDir Path folder) throws IOException {
    try (Sluice timed = Driver.builder().profiling().open()) {
      Event event =
          timed
              .programText(SOURCE)
              .build()
              .kernel("scale")
              .args(timed.buffer(FLOAT, 4096), 1, 2, 3)
              .over(4096)
              .launch();
      assertThat(event.deviceTime()).isPositive();
      timed.writeTrace(folder.resolve("trace.json"));
      assertThat(folder.resolve("trace.json"))
          .content()
          .contains("\"name\":\"kernel scale\"", "\"ph\":\"s\"", "\"ph\":\"f\"");
    }
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aKernelMayHaveTheNameOfABuiltIn() {
    DeviceBuffer<int[]> y = cl.upload(new int[] {4});
    build("kernel void step(global int *y) { *y = 1; }").kernel("step").args(y).launch();
    assertThat(y.read()).containsExactly(1);
  }
}
