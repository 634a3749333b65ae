package dev.sluice;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.UINT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.error.KernelException;
import dev.sluice.type.Fallback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Debug mode names each planted fault at its line, and nothing in correct kernels. */
@Tag("driver")
@Timeout(120)
@Needs({Need.COMPILER, Need.ONE_DRIVER})
class DebugTest {
  private static final Path KERNELS = Path.of("src/test/resources/debug/kernels.cl");

  private final Sluice cl = Driver.builder().debug().open();

  @AfterEach
  void close() {
    cl.close();
  }

  @Test
  void eachKernelGetsTheReportThatItsLineNames() throws IOException {
    Program program = cl.program(KERNELS).build();
    DeviceBuffer<int[]> x = cl.upload(IntStream.range(0, 64).toArray());
    List<String> lines = Files.readAllLines(KERNELS);
    SoftAssertions softly = new SoftAssertions();
    int faulty = 0;
    for (int i = 0; i < lines.size(); i++) {
      Matcher kernel = Pattern.compile("^KERNEL\\((\\w+)\\)").matcher(lines.get(i));
      if (!kernel.find()) {
        continue;
      }
      int line = lines.get(i - 1).matches("void .*//.*") ? i - 1 : i;
      String[] parts = lines.get(line).split("// ", -1);
      KernelCall call =
          program
              .kernel(kernel.group(1))
              .args(x, cl.buffer(INT, 64), cl.blankBuffer(INT, 64), LocalMemory.elements(8));
      Throwable thrown = catchThrowable(call.over(16).groupSize(8).launch()::await);
      if (parts.length == 1) {
        softly.assertThat(thrown).as(kernel.group(1)).isNull();
      } else {
        faulty++;
        softly
            .assertThat(thrown instanceof KernelException ? withoutSource(thrown) : "" + thrown)
            .as(kernel.group(1))
            .contains("kernels.cl:" + (line + 1) + ":")
            .contains(parts[1].split(" (?![0-9]+[,)])", -1));
      }
    }
    softly.assertAll();
    assertThat(faulty).isGreaterThanOrEqualTo(40);
  }

  private static String withoutSource(Throwable thrown) {
    return thrown.getMessage().replaceAll("(?m)^\\s*\\d+ \\|.*$", "");
  }

  @Test
  void aBlankBufferRemembersWhatKernelsAndTheHostHaveWritten() {
    Program program =
        cl.programText(
                """
                kernel void evens(global int *z) { z[2 * get_global_id(0)] = 7; }
                kernel void get(global const int *z, global int *y, int at) { *y = z[at]; }
                """)
            .build();
    DeviceBuffer<int[]> z = cl.blankBuffer(INT, 8);
    DeviceBuffer<int[]> y = cl.buffer(INT, 1);
    KernelCall get = program.kernel("get").args(z, y, 0);
    program.kernel("evens").args(z).over(4).repeat(2).launch();
    z.slice(1, 1).write(new int[] {5});
    get.arg("at", 6).launch();
    assertThat(y.read()).containsExactly(7);
    get.arg("at", 1).launch();
    assertThat(y.read()).containsExactly(5);
    assertThatThrownBy(get.arg("at", 3).launch()::await).hasMessageContaining("'z' at the index 3");
  }

  @Test
  void twoArgumentsThatAreOneBufferRace() {
    KernelCall shift =
        cl.programText(
                "kernel void shift(global const int *x, global int *y) { y[get_global_id(0)] ="
                    + " x[get_global_id(0) + 1]; }")
            .build()
            .kernel("shift")
            .over(4);
    DeviceBuffer<int[]> x = cl.buffer(INT, 5);
    shift.args(x, cl.buffer(INT, 4)).launch().await();
    assertThatThrownBy(shift.args(x, x).launch()::await).hasMessageContaining("data race");
  }

  @Test
  void aStageReportsAVariableThatItNeverSet() {
    Program program =
        cl.programText(
                Driver.CHANNELS
                    + """
                    channel int c;
                    kernel void put(int n) { for (int i = 0; i < n; i++) write_channel_intel(c, i); }
                    kernel void sum(global int *y, int n, int starts) {
                      int s;
                      if (starts) s = 0;
                      for (int i = 0; i < n; i++) s += read_channel_intel(c);
                      *y = s;
                    }
                    """)
            .fallback(Fallback.ALWAYS)
            .build();
    DeviceBuffer<int[]> y = cl.buffer(INT, 1);
    KernelCall put = program.kernel("put").args(100);
    cl.pipeline(put, program.kernel("sum").args(y, 100, 1)).launch();
    assertThat(y.read()).containsExactly(4950);
    assertThatThrownBy(cl.pipeline(put, program.kernel("sum").args(y, 100, 0)).launch()::await)
        .hasMessageContaining("'s', which nothing has written");
  }

  @Test
  void aStageChoosesBetweenPointersToAnEnumAndToItsIntegers() {
    Program program =
        cl.program(Path.of("src/test/resources/cases/types/choice_of_pointers_to_enum_and_uint.cl"))
            .fallback(Fallback.ALWAYS)
            .build();
    DeviceBuffer<int[]> y = cl.buffer(UINT, 4);
    cl.pipeline(program.kernel("feed"), program.kernel("pick").args(y)).launch();
    assertThat(y.read()).containsExactly(7, 11, 7, 13);
  }

  @Test
  void theFirstNanOrInfinityIsReportedOnlyOnRequest() {
    String source =
        """
        kernel void f(global float *y, float a, float b) {
          y[0] = a + 1;
          y[1] = sqrt(b);
          y[2] /= b;
        }
        """;
    KernelCall quiet = cl.programText(source).build().kernel("f");
    quiet.args(cl.buffer(FLOAT, 3), 1f, -1f).launch().await();
    try (Sluice finite = Driver.builder().debugFinite().open()) {
      KernelCall f = finite.programText(source).build().kernel("f");
      DeviceBuffer<float[]> y = finite.upload(new float[] {0, 0, 8});
      f.args(y, Float.NaN, 4f).launch();
      assertThat(y.read()).containsExactly(Float.NaN, 2, 2);
      assertThatThrownBy(f.args(finite.buffer(FLOAT, 3), 1f, -1f).launch()::await)
          .hasMessageContainingAll("program.cl:3:", "NaN");
      assertThatThrownBy(f.args(y, 1f, 0f).launch()::await)
          .hasMessageContainingAll("program.cl:4:", "infinity");
    }
  }

  @Test
  void eachLaneAndEachNarrowingMayMakeAnInfinity() {
    try (Sluice finite = Driver.builder().debugFinite().open()) {
      Program program =
          finite
              .programText(
                  """
                  kernel void lanes(global float *y) { vstore2((float2)(INFINITY, 1) / (float2)(1, *y), 0, y); }
                  #ifdef cl_khr_fp64
                  kernel void narrows(global float *y) { double d = 1e300 + *y; *y = d; }
                  #else
                  kernel void narrows(global float *y) { *y = 1 / *y; }
                  #endif
                  kernel void constants(global float *y) {
                    const float h = 2;
                    const int n = (int)(h * 2);
                    switch ((int)*y + 4) case n: *y = 1;
                  }
                  """)
              .build();
      for (String name : List.of("lanes", "narrows")) {
        assertThatThrownBy(program.kernel(name).args(finite.buffer(FLOAT, 2)).launch()::await)
            .hasMessageContaining("makes an infinity");
      }
      DeviceBuffer<float[]> y = finite.buffer(FLOAT, 1);
      program.kernel("constants").args(y).launch();
      assertThat(y.read()).containsExactly(1);
    }
  }

  @Test
  void theEndOfOneObjectMayBeTheStartOfAnother() {
    Program program =
        cl.programText(
                """
                kernel void slices(global int *a, global int *b, global int *y, int back) {
                  global int *ends[2] = {a + 4, b + 4};
                  *y = ends[*y][-back];
                }
                kernel void tiles(global int *y) {
                  local int a[32], b[32];
                  local int *ends[2] = {a + 32, b + 32};
                  a[31] = 3, b[31] = 4;
                  *y = ends[*y][-1] * ends[1 - *y][-1];
                }
                """)
            .build();
    DeviceBuffer<int[]> x = cl.upload(IntStream.range(0, 2048).toArray());
    DeviceBuffer<int[]> y = cl.buffer(INT, 1);
    KernelCall slices = program.kernel("slices").args(x.slice(1020, 4), x.slice(1024, 4), y, 1);
    slices.launch();
    assertThat(y.read()).containsExactly(1023);
    y.write(new int[] {0});
    program.kernel("tiles").args(y).launch();
    assertThat(y.read()).containsExactly(12);
    y.write(new int[] {0});
    assertThatThrownBy(slices.arg("back", 5).launch()::await)
        .hasMessageContaining("its length is 4");
  }

  @Test
  void storesOfOnePointerDoNotRace() {
    DeviceBuffer<int[]> y = cl.buffer(INT, 2);
    cl.programText(
            "kernel void k(global int *y) { global int *local p; p = y;"
                + " barrier(CLK_LOCAL_MEM_FENCE); p[get_local_id(0)] = 1; }")
        .build()
        .kernel("k")
        .args(y)
        .over(2)
        .groupSize(2)
        .launch();
    assertThat(y.read()).containsExactly(1, 1);
  }

  @Test
  void aPointerMayLoseItsAlignmentThroughVoid() {
    KernelCall load =
        cl.programText(
                "kernel void load(global char *x) { global void *v = x + 1; global int *p = v; *x ="
                    + " *p; }")
            .build()
            .kernel("load");
    assertThatThrownBy(load.args(cl.upload(new byte[8])).launch()::await)
        .hasMessageContaining("not aligned");
  }

  @Test
  void theDriversWarningsAreShown() {
    assertThat(
            cl.programText("kernel void k(global char *y) {\n  *y = 1000;\n}").build().warnings())
        .singleElement()
        .satisfies(warning -> assertThat(warning.toString()).contains("program.cl:2:", "1000"));
  }
}
