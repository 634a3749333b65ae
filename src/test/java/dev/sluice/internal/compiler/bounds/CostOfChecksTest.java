package dev.sluice.internal.compiler.bounds;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.KernelCall;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.ProgramBuilder;
import dev.sluice.Sluice;
import dev.sluice.error.KernelException;
import dev.sluice.internal.lowering.Overrides;
import dev.sluice.type.Plan;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The forms that make checks cheap give the same results, and find the same faults. */
@Tag("driver")
@Needs(Need.ONE_DRIVER)
class CostOfChecksTest {
  private static final int SIZE = 1 << 16;

  private final Sluice cl = Driver.open();

  @AfterEach
  void close() {
    cl.close();
  }

  private static float[] floats(int size) {
    Random random = new Random(size);
    float[] values = new float[size];
    IntStream.range(0, size).forEach(i -> values[i] = random.nextFloat());
    return values;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "v = v + v + v + v + v + v + v + v + v + v + v + v + v + v + v + v; v /= 16;"})
  void aLargeLaunchKeepsTheTestsThatItMayFail(String arithmetic) {
    KernelCall gather =
        cl.programText(
                """
                float fetch(global const float *x, int at) { return x[at]; }
                kernel void gather(global const float *x, global const int *at, global float *y, int shift) {
                  size_t i = get_global_id(0);
                  if (at[i] == 7) return;
                  float v = x[at[i]] + fetch(x, shift);
                """
                    + arithmetic
                    + "y[i + shift] = v; }")
            .build()
            .kernel("gather");
    int[] at = IntStream.range(0, SIZE + 64).map(i -> i % 8).toArray();
    DeviceBuffer<float[]> x = cl.upload(new float[] {1, 2, 3, 4, 5, 6, 7, 8});
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, SIZE);
    KernelCall good = gather.args(x, cl.upload(at), y, 0).over(SIZE);
    good.launch();
    float[] expected = new float[SIZE];
    IntStream.range(0, SIZE).forEach(i -> expected[i] = i % 8 == 7 ? 0 : i % 8 + 2);
    assertThat(y.read()).isEqualTo(expected);
    at[50_001] = -3;
    Map.of(
            "reads 'x' at the index -3, but its length is 8, in the work-item (50001, 0, 0)",
            good.arg("at", cl.upload(at)).arg("y", cl.buffer(FLOAT, SIZE)),
            "writes 'y' at the index 65536, but its length is 65536, in the work-item (65534, 0,"
                + " 0)",
            good.arg("shift", 2),
            "writes 'y' at the index 65536, but its length is 65536, in the work-item (65536, 0,"
                + " 0)",
            good.arg("y", cl.buffer(FLOAT, SIZE)).over(SIZE + 1))
        .forEach(
            (message, bad) ->
                assertThatThrownBy(bad.launch()::await).hasMessageContaining(message));
  }

  /** Each body stays within both slices if n is 1, and leaves one if it is 0. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "global int *bytes = y; bytes[i + (i == 9 ? x[0] + (n ? 0 : SIZE) : 0)] = 0;",
        "global int *p; if (n) p = y; p[i] = 0;",
        "x[i + 1 - n] = 1; y[i + 8 * (1 - x[i + 1 - n])] = n ? 0 : 7;"
      })
  void aProofLetsNoBadStoreThrough(String body) {
    KernelCall call =
        cl.programText(
                "kernel void k(global int *x, global int *y, int n) { int i = get_global_id(0); "
                    + body
                    + " }")
            .define("SIZE", SIZE)
            .build()
            .kernel("k")
            .over(SIZE);
    DeviceBuffer<int[]> whole = cl.buffer(INT, 2 * SIZE);
    call.args(cl.buffer(INT, SIZE), whole.slice(0, SIZE), 1).launch().await();
    assertThatThrownBy(call.args(cl.buffer(INT, SIZE), whole.slice(0, SIZE), 0).launch()::await)
        .isInstanceOf(KernelException.class);
    assertThat(whole.slice(SIZE, SIZE).read()).containsOnly(0);
  }

  @Test
  void checksChangeNoBitOfASumOfProducts() {
    ProgramBuilder builder =
        cl.programText(
            """
            kernel void sums(global float *y, global const float *x, global const int *at) {
              y[at[get_global_id(0)]] += x[get_global_id(0)] * x[get_global_id(0) + 1];
              y[at[get_global_id(0)]] -= 0.7f * x[get_global_id(0)];
            }
            """);
    List<float[]> results =
        Stream.of(builder, builder.unchecked())
            .map(
                each -> {
                  DeviceBuffer<float[]> y = cl.upload(floats(256));
                  each.build()
                      .kernel("sums")
                      .args(y, cl.upload(floats(257)), cl.upload(IntStream.range(0, 256).toArray()))
                      .over(256)
                      .launch();
                  return y.read();
                })
            .toList();
    assertThat(results.get(0)).isEqualTo(results.get(1));
  }

  @Test
  void aKernelThatComesOftenIsStillCheckedWhereItMayFail() {
    DeviceBuffer<int[]> y = cl.buffer(INT, 8);
    KernelCall bump =
        cl.programText("kernel void bump(global int *y, int at) { y[at]++; }")
            .build()
            .kernel("bump")
            .args(y, 0);
    IntStream.range(0, 4000).forEach(i -> bump.arg("at", i % 8).launch());
    assertThat(y.read()).containsOnly(500);
    assertThatThrownBy(bump.arg("at", 8).launch()::await)
        .hasMessageContaining("'y' at the index 8");
  }

  @Test
  void countersThatAreKeptByHandAreFollowedToTheLastElement() {
    Program program =
        Driver.eager(
                cl.programText(
                    Driver.CHANNELS
                        + """
                        channel int raw;
                        kernel void feed(global const int *x, int rows, int width) {
                          for (int i = 0, row = 0, column = 0; i < rows * width; i++) {
                            write_channel_intel(raw, x[column * rows + row]);
                            if (++column == width) { column = 0; row++; }
                          }
                        }
                        kernel void keep(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(raw); }
                        """))
            .build();
    DeviceBuffer<int[]> x = cl.upload(IntStream.range(0, 3000).toArray());
    DeviceBuffer<int[]> y = cl.buffer(INT, 3000);
    KernelCall keep = program.kernel("keep").args(y, 3000);
    cl.pipeline(program.kernel("feed").args(x, 100, 30), keep).launch();
    assertThat(y.read())
        .isEqualTo(IntStream.range(0, 3000).map(i -> i % 30 * 100 + i / 30).toArray());
    assertThatThrownBy(
            cl.pipeline(program.kernel("feed").args(x.slice(0, 2999), 100, 30), keep).launch()
                ::await)
        .hasMessageContaining("reads 'x' at the index 2999, but its length is 2999");
  }

  private static final String APPENDING =
      Driver.CHANNELS
          + """
          channel int raw;
          kernel void feed(global const int *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(raw, x[i]); }
          kernel void keep(global int *y, int n) {
            for (int i = 0, count = 0; i < n; i++) {
              int value = read_channel_intel(raw);
              if (value % 3 == 0) y[count++] = value;
            }
          }
          """;

  @Test
  void aBriefStageIsStillCheckedAfterLaunchesThatWereProvedSafe() {
    Program program =
        cl.programText(
                Driver.CHANNELS
                    + """
                    channel int sums __attribute__((depth(8)));
                    kernel void add(global const int *x, int n) {
                      int sum = 0;
                      for (int i = 0; i < n; i++) sum = 3 * sum + x[i];
                      write_channel_intel(sums, sum);
                    }
                    kernel void keep(global int *y) { *y = read_channel_intel(sums); }
                    """)
            .build();
    KernelCall add = program.kernel("add").args(cl.upload(new int[] {1, 2, 3}), 3);
    DeviceBuffer<int[]> y = cl.buffer(INT, 1);
    add.launch().await();
    program.kernel("keep").args(y).launch();
    assertThat(y.read()).containsExactly(18);
    assertThatThrownBy(add.arg("n", 4).launch()::await).hasMessageContaining("'x' at the index 3");
  }

  @Test
  void aSafeLaunchLosesNoWriteThroughAStoredPointerThatLiesInAnotherBuffer() {
    DeviceBuffer<int[]> both = cl.buffer(INT, 1028);
    cl.programText(
            """
            typedef struct { global int *base; } View;
            kernel void far(global int *y, global int *z, int shift) {
              View view = {y + shift};
              for (int i = 0; i < 4; i++) view.base[i - shift] = i + 1;
              z[0] = 9;
            }
            """)
        .build()
        .kernel("far")
        .args(both.slice(0, 4), both.slice(1024, 4), 1025)
        .launch();
    assertThat(both.read()).startsWith(1, 2, 3, 4, 0).endsWith(9, 0, 0, 0);
  }

  @Test
  void aStageThatAppendsStaysParallel() {
    Program program = Driver.eager(cl.programText(APPENDING)).build();
    int[] input = new Random(1).ints(4 * SIZE, 0, 1000).toArray();
    int[] expected = IntStream.of(input).filter(value -> value % 3 == 0).toArray();
    KernelCall feed = program.kernel("feed").args(cl.upload(input), input.length);
    DeviceBuffer<int[]> y = cl.buffer(INT, expected.length);
    Pipeline fitting = cl.pipeline(feed, program.kernel("keep").args(y, input.length));
    fitting.launch();
    assertThat(y.read()).isEqualTo(expected);
    assertThat(fitting.explain().stages()).allMatch(stage -> stage.form() == Plan.Form.PARALLEL);
    int room = expected.length - 1;
    Pipeline tight = cl.pipeline(feed, program.kernel("keep").args(y.slice(0, room), input.length));
    assertThatThrownBy(tight.launch()::await)
        .hasMessageContaining("writes 'y' at the index " + room + ", but its length is " + room);
  }

  /** The device stands in for its own CPU, in a second context. */
  @Test
  void anAutorunStageReportsFromTheCpuBesideTheDevice() {
    Program program =
        Driver.with(
                Overrides.NONE.withEagerForms().withCpuBeside(cl.device().name()),
                cl.programText(
                    Driver.CHANNELS
                        + """
                        channel int in, out;
                        __attribute__((max_global_work_dim(0), autorun)) kernel void tally(void) {
                          local int seen[40];
                          for (int i = 0; i < 40; i++) seen[i] = 0;
                          for (;;) write_channel_intel(out, atomic_inc(seen + read_channel_intel(in)) + 1);
                        }
                        kernel void feed(int key, int n) { for (int i = 0; i < n; i++) write_channel_intel(in, key); }
                        kernel void take(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(out); }
                        """))
            .build();
    DeviceBuffer<int[]> y = cl.buffer(INT, 100);
    KernelCall take = program.kernel("take").args(y, 100);
    Pipeline good = cl.pipeline(program.kernel("feed").args(39, 100), take);
    for (int round = 0; round < 3; round++) {
      good.launch();
      assertThat(y.read())
          .isEqualTo(IntStream.rangeClosed(100 * round + 1, 100 * round + 100).toArray());
    }
    assertThat(good.explain().toString()).containsPattern("tally.*on the CPU");
    assertThatThrownBy(cl.pipeline(program.kernel("feed").args(40, 100), take).launch()::await)
        .hasMessageContaining("'seen' at the index 40");
  }
}
