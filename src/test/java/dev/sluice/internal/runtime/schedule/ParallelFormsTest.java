package dev.sluice.internal.runtime.schedule;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.HiddenFaults;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.ProgramBuilder;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.type.Plan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.jocl.CL;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Windows, guards and reductions give in parallel, bit for bit, what they give one iteration at a
 * time.
 */
class ParallelFormsTest extends OnDevice {
  private static final int WIDTH = 10;

  @Override
  protected ProgramBuilder channels(String source) {
    return Driver.eager(super.channels(source));
  }

  private ProgramBuilder design(int number) throws IOException {
    return channels(Files.readString(Path.of("src/test/resources/parallel/designs.cl")))
        .define("DESIGN", number);
  }

  private Pipeline pipeline(Program program, DeviceBuffer<int[]> y, int design, int size) {
    int results =
        switch (design) {
          case 1, 11 -> Math.max(0, size / WIDTH - 2) * (WIDTH - 2);
          case 4 -> 5;
          case 7 -> 1;
          case 12, 13 -> size / WIDTH;
          default -> size;
        };
    return cl.pipeline(
        program
            .kernel("feed")
            .args(cl.upload(new Random(size).ints(size, -99, 99).toArray()), size),
        program.kernel("design").args(size, WIDTH),
        program.kernel("drain").args(y, results));
  }

  private int[] run(Program program, int design, int size, Plan.Form form) {
    DeviceBuffer<int[]> y = cl.buffer(INT, size + 5);
    Pipeline pipeline = pipeline(program, y, design, size);
    pipeline.launch().await();
    if (size > 5_000) {
      assertThat(pipeline.explain().stages().get(1).form())
          .as(pipeline.explain().toString())
          .isEqualTo(form);
    }
    return y.read();
  }

  /**
   * A serial feed leaves the window to look back into a ring, which wraps round. A parallel one is
   * computed for each tap.
   */
  @ParameterizedTest
  @CsvSource({
    "0,true",
    "0,false",
    "1,true",
    "1,false",
    "2,false",
    "3,false",
    "3,true",
    "4,false",
    "4,true",
    "5,false",
    "6,false",
    "8,false",
    "11,false",
    "12,true",
    "13,false",
    "14,true"
  })
  void theParallelFormEqualsTheSerialOne(int design, boolean serialFeed) throws IOException {
    assumeTrue(Need.ONE_DRIVER.isMet() || (serialFeed ? design == 1 : design == 3 || design == 4));
    ProgramBuilder builder = serialFeed ? design(design).define("SERIAL_FEED") : design(design);
    Program parallel = builder.build();
    Program serial = builder.exactDepth().build();
    for (int size :
        !Need.SPEED.isMet() ? new int[] {40, 60} : new int[] {70_000, 0, 10, 30, 5_000}) {
      assertThat(
              Arrays.mismatch(
                  run(parallel, design, size, Plan.Form.PARALLEL),
                  run(serial, design, size, Plan.Form.SERIAL)))
          .as("size " + size)
          .isEqualTo(-1);
    }
  }

  @ParameterizedTest
  @CsvSource({"7,sum", "9,bins"})
  @Needs(Need.ONE_DRIVER)
  void stateThatIsKeptStaysSerialAndIsNamed(int design, String variable) throws IOException {
    Pipeline pipeline = pipeline(design(design).build(), cl.buffer(INT, 3000), design, 3000);
    pipeline.launch().await();
    Plan.Stage stage = pipeline.explain().stages().get(1);
    assertThat(stage.form()).isEqualTo(Plan.Form.SERIAL);
    assertThat(stage.reason())
        .contains("'" + variable + "' carries a value")
        .containsPattern("program.cl:\\d+");
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aFloatSumIsParallelWhenAllowed() throws IOException {
    assertThat(
            run(
                design(7).options("-cl-unsafe-math-optimizations").build(),
                7,
                9_000,
                Plan.Form.PARALLEL)[0])
        .isEqualTo(new Random(9_000).ints(9_000, -99, 99).sum());
  }

  @Test
  void repeatedLaunchesAreCountedAndOrdered() throws IOException {
    DeviceBuffer<int[]> y = cl.buffer(INT, 5);
    Pipeline pipeline = pipeline(design(4).build(), y, 4, 30);
    pipeline.launch();
    int[] first = y.read();
    cl.sequence(pipeline, cl.fill(y, 0), pipeline).launch();
    assertThat(y.read()).isEqualTo(first);
    assertThat(pipeline.explain().channels())
        .extracting(Plan.Channel::traffic)
        .containsExactly(90L, 15L);
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void oddLoopsAreParallelOnlyWhereThatIsRight() throws IOException {
    String idioms = Files.readString(Path.of("src/test/resources/parallel/idioms.cl"));
    ProgramBuilder builder =
        channels(
            "#define PUT(value) write_channel_intel(OUT, value)\n"
                + idioms.replaceAll(
                    "(?m)^STAGE\\((\\w+), (.*)\\)$",
                    """
                    channel int $1_out;
                    #undef OUT
                    #define OUT $1_out
                    kernel void $1(global const int *x, global int *z, int n) { $2 }
                    kernel void $1_drain(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(OUT); }
                    """));
    List<Program> programs = List.of(builder.build(), builder.exactDepth().build());
    DeviceBuffer<int[]> x = cl.upload(new int[] {3, 1, 4, 15, 9, 2, 6, 5, 35, 8, 7, 10});
    assertThat(programs.get(0).kernelNames())
        .filteredOn(name -> !name.endsWith("_drain"))
        .hasSize(33)
        .allSatisfy(
            name -> {
              List<String> results = new ArrayList<>();
              for (Program program : programs) {
                List<DeviceBuffer<int[]>> outputs = List.of(cl.buffer(INT, 12), cl.buffer(INT, 12));
                Pipeline pipeline =
                    cl.pipeline(
                        program.kernel(name).args(x, outputs.get(0), 12),
                        program.kernel(name + "_drain").args(outputs.get(1), 12));
                if (results.isEmpty() && name.startsWith("parallel")) {
                  assertThat(pipeline.explain().stages().get(0).form())
                      .as(pipeline.explain().toString())
                      .isEqualTo(Plan.Form.PARALLEL);
                }
                pipeline.launch();
                results.add(
                    Arrays.toString(outputs.get(0).read())
                        + Arrays.toString(outputs.get(1).read()));
              }
              assertThat(results.get(0)).as(name).isEqualTo(results.get(1));
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"PUT(GET); PUT(GET);", "for (int k = 0; k < 100; k++) PUT(GET);"})
  @Needs(Need.ONE_DRIVER)
  void anAutorunKernelPassesOnAPartOfAnIteration(String iteration) {
    Program program =
        channels(
                """
                channel int in, out;
                #define GET read_channel_intel(in)
                #define PUT(value) write_channel_intel(out, value)
                __attribute__((max_global_work_dim(0))) __attribute__((autorun))
                kernel void pass() { while (1) { %s } }
                kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(in, i); }
                kernel void drain(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(out); }
                """
                    .formatted(iteration))
            .build();
    for (int size : new int[] {400, 100, 200, 255, 101}) {
      DeviceBuffer<int[]> y = cl.buffer(INT, size);
      cl.pipeline(program.kernel("feed").args(size), program.kernel("drain").args(y, size))
          .launch();
      assertThat(y.read()).isEqualTo(IntStream.range(0, size).toArray());
    }
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void anAutorunKernelGivesAnEndlessReaderAllAndLetsItsFeedEnd() {
    Program program =
        channels(
                """
                #define AUTORUN __attribute__((max_global_work_dim(0))) __attribute__((autorun)) kernel void
                channel int a, b, c __attribute__((depth(8192))), d;
                AUTORUN pairs() { while (1) for (int k = 0; k < 2; k++) write_channel_intel(b, read_channel_intel(a)); }
                kernel void feed_a(int n) { for (int i = 0; i < n; i++) write_channel_intel(a, i + 1); }
                kernel void sink(global int *y) { for (int i = 0; ; i++) y[i] = read_channel_intel(b); }
                AUTORUN expand() { while (1) { int v = read_channel_intel(c); for (int k = 0; k < 100; k++) write_channel_intel(d, v + k); } }
                kernel void feed_c(int n) { for (int i = 0; i < n; i++) write_channel_intel(c, i); }
                kernel void some(global int *y) { for (int i = 0; i < 4; i++) y[i] = read_channel_intel(d); }
                """)
            .build();
    DeviceBuffer<int[]> y = cl.buffer(INT, 4);
    cl.pipeline(program.kernel("feed_a").args(3), program.kernel("sink").args(y)).launch();
    assertThat(y.read()).containsExactly(1, 2, 3, 0);
    cl.pipeline(program.kernel("feed_c").args(5000), program.kernel("some").args(y))
        .launch()
        .await();
    assertThat(y.read()).containsExactly(0, 1, 2, 3);
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aSumThatIsLoadedBeforeItsRowSeesTheRowBefore() {
    Program program =
        channels(
                """
                channel int in;
                kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(in, i % 7); }
                kernel void add(global int *y, int rows, int width) {
                  for (int r = 0; r < rows; r++) {
                    int sum = y[0];
                    for (int k = 0; k < width; k++) sum += read_channel_intel(in);
                    y[0] = sum;
                  }
                }
                """)
            .build();
    DeviceBuffer<int[]> y = cl.buffer(INT, 1);
    cl.pipeline(program.kernel("feed").args(12_000), program.kernel("add").args(y, 4, 3000))
        .launch();
    assertThat(y.read()).containsExactly(IntStream.range(0, 12_000).map(i -> i % 7).sum());
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aLastRowThatSendsNothingLeavesNothingInItsChannel() {
    Program program =
        channels(
                """
                channel int in, out;
                kernel void feed(int rows, int width) {
                  for (int r = 0; r < rows; r++) {
                    write_channel_intel(in, r == rows - 1);
                    for (int k = 0; k < width; k++) write_channel_intel(in, k);
                  }
                }
                kernel void pass(int width) {
                  int last;
                  do {
                    last = read_channel_intel(in);
                    for (int k = 0; k < width; k++) { int x = read_channel_intel(in); if (!last) write_channel_intel(out, x); }
                  } while (!last);
                  write_channel_intel(out, -5);
                }
                kernel void drain(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(out); }
                """)
            .build();
    DeviceBuffer<int[]> y = cl.buffer(INT, 6001);
    cl.pipeline(
            program.kernel("feed").args(3, 3000),
            program.kernel("pass").args(3000),
            program.kernel("drain").args(y, 6001))
        .launch();
    assertThat(y.read())
        .isEqualTo(IntStream.range(0, 6001).map(i -> i < 6000 ? i % 3000 : -5).toArray());
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void contractionStaysOffWhereTheSourceSaysSo() {
    Program program =
        channels(
                """
                channel float out;
                kernel void feed(int n) {
                  for (int i = 0; i < n; i++) {
                    #pragma OPENCL FP_CONTRACT OFF
                    write_channel_intel(out, 0.1f * i + 1.7f * (0.37f * i));
                  }
                }
                kernel void drain(global float *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(out); }
                """)
            .build();
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, 500);
    cl.pipeline(program.kernel("feed").args(500), program.kernel("drain").args(y, 500)).launch();
    float[] got = y.read();
    assertThat(IntStream.range(0, 500).filter(i -> got[i] != 0.1f * i + 1.7f * (0.37f * i)))
        .isEmpty();
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void stagesStaySerialIfTheDriverRefusesTheirParallelForm() throws IOException {
    DeviceBuffer<int[]> y = cl.buffer(INT, 5);
    Pipeline pipeline = pipeline(design(4).build(), y, 4, 30);
    Calls.intercept(call -> call.equals("clBuildProgram") ? CL.CL_BUILD_PROGRAM_FAILURE : 0);
    try {
      pipeline.launch().await();
    } finally {
      Calls.intercept(null);
    }
    assertThat(y.read()[1]).isEqualTo(new Random(30).ints(30, -99, 99).min().orElseThrow());
    assertThat(pipeline.explain().stages())
        .allMatch(stage -> stage.reason().contains("does not build"));
    assertThat(HiddenFaults.take()).isNotEmpty();
  }
}
