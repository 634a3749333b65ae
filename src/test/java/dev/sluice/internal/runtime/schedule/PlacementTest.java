package dev.sluice.internal.runtime.schedule;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.Event;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Pipe;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.error.CancelledException;
import dev.sluice.error.KernelException;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.internal.lowering.Overrides;
import dev.sluice.type.Plan;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntBinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Each stage takes its own form, whatever its neighbours need and however it is launched. */
@Needs({Need.SPEED, Need.LONG_LOOPS})
class PlacementTest extends OnDevice {
  private static final int SIZE = 300_000;
  private static final String ENDS =
      """
      channel int in, out;
      kernel void feed(global const int *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(in, x[i]); }
      kernel void drain(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(out); }
      """;
  private static final String FILTER =
      "kernel void filter(int n) { for (int i = 0, s = 0; i < n; i++) write_channel_intel(out, s ="
          + " s / 2 + read_channel_intel(in)); }\n";

  private final int[] input = new Random(1).ints(SIZE, -999, 999).toArray();
  private final DeviceBuffer<int[]> x = cl.upload(input);
  private final DeviceBuffer<int[]> y = cl.buffer(INT, SIZE);

  private int[] scanned(IntBinaryOperator step) {
    int[] result = input.clone();
    for (int i = 0; i < SIZE; i++) {
      result[i] = step.applyAsInt(i == 0 ? 0 : result[i - 1], input[i]);
    }
    return result;
  }

  private static List<String> serial(Plan plan) {
    return plan.stages().stream()
        .filter(stage -> stage.form() == Plan.Form.SERIAL)
        .map(Plan.Stage::kernel)
        .toList();
  }

  private Pipeline between(Program program, String... stages) {
    return cl.pipeline(
        Stream.of(
                Stream.of(program.kernel("feed").args(x, SIZE)),
                Stream.of(stages).map(name -> program.kernel(name).args(SIZE)),
                Stream.of(program.kernel("drain").args(y, SIZE)))
            .flatMap(part -> part)
            .toList());
  }

  @Test
  void aStageThatFailsInChunksAlsoSaysWhyItIsNotFused() {
    Program program =
        channels(
                ENDS
                    + """
                    kernel void sift(int n) {
                      uint s = 0;
                      for (int i = 0; i < n; i++) {
                        s = s * 31 + read_channel_intel(in);
                        if (s & 1) write_channel_intel(out, s); else write_channel_intel(out, s / 2);
                      }
                    }
                    """)
            .build();
    Pipeline pipeline = between(program, "sift");
    pipeline.launch();
    assertThat(y.read())
        .isEqualTo(
            Arrays.stream(scanned((s, v) -> s * 31 + v))
                .map(s -> s % 2 == 0 ? s >>> 1 : s)
                .toArray());
    assertThat(pipeline.explain().stages().get(1).reason())
        .contains("; it is not fused, as the loop's counters do not tell when this call moves");
  }

  @Test
  void kernelsThatAreLaunchedOneByOneAreParallelToo() {
    Program program = channels(ENDS + FILTER).build();
    program.kernel("drain").args(y, SIZE).launch();
    program.kernel("filter").args(SIZE).launch();
    program.kernel("feed").args(x, SIZE).launch();
    assertThat(y.read()).isEqualTo(scanned((s, v) -> s / 2 + v));
    Plan plan = between(program, "filter").explain();
    assertThat(serial(plan)).isEmpty();
    assertThat(plan.stages().get(1).reason()).contains("warm-up of");
    assertThat(plan.stages())
        .allMatch(stage -> stage.time().isZero() && stage.device().equals(cl.device().name()));
  }

  @Test
  void chunksReadATableThatAnEarlierLoopHasShiftedIn() {
    Program program =
        channels(
                ENDS
                    + """
                    kernel void filter(int n) {
                      int table[256] = {0};
                      for (int j = 0; j < 300; j++) {
                        for (int k = 0; k < 255; k++) table[k] = table[k + 1];
                        table[255] = j * j + n;
                      }
                      for (int i = 0, s = 0; i < n; i++)
                        write_channel_intel(out, s = s / 2 + table[read_channel_intel(in) & 255]);
                    }
                    """)
            .build();
    Pipeline pipeline = between(program, "filter");
    pipeline.launch();
    assertThat(y.read())
        .isEqualTo(scanned((s, v) -> s / 2 + (44 + (v & 255)) * (44 + (v & 255)) + SIZE));
    assertThat(pipeline.explain().stages().get(1).reason()).contains("warm-up of");
  }

  /**
   * The filter reads the buffer in place of a ring, and leaves a part that the next launch must
   * still find.
   */
  @Test
  void elementsThatWereSentKeepTheirValuesWhenTheirBufferChanges() {
    Program program = Driver.eager(channels(ENDS + FILTER)).build();
    cl.pipeline(
            program.kernel("feed").args(x, 8192),
            program.kernel("filter").args(8000),
            program.kernel("drain").args(y, 8000))
        .launch();
    assertThat(y.read(0, 8000)).isEqualTo(Arrays.copyOf(scanned((s, v) -> s / 2 + v), 8000));
    cl.fill(x, 0).launch().await();
    cl.pipeline(program.kernel("filter").args(192), program.kernel("drain").args(y, 192)).launch();
    System.arraycopy(input, 8000, input, 0, 192);
    assertThat(y.read(0, 192)).isEqualTo(Arrays.copyOf(scanned((s, v) -> s / 2 + v), 192));
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aCycleHoldsBackOnlyItself() {
    Pipeline pipeline =
        between(
            channels(
                    ENDS
                        + """
                        channel int question, answer;
                        kernel void ask(int n) {
                          for (int i = 0, s = 0; i < n; i++) {
                            write_channel_intel(question, s + read_channel_intel(in));
                            write_channel_intel(out, s = read_channel_intel(answer));
                          }
                        }
                        kernel void reply(int n) { for (int i = 0; i < n; i++) write_channel_intel(answer, read_channel_intel(question) % 1000); }
                        """)
                .build(),
            "ask",
            "reply");
    pipeline.launch();
    assertThat(y.read()).isEqualTo(scanned((s, v) -> (s + v) % 1000));
    assertThat(serial(pipeline.explain())).containsExactly("ask", "reply");
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void anAutorunKernelKeepsItsStateFromLaunchToLaunch() {
    Program program =
        channels(
                ENDS
                    + """
                    __attribute__((max_global_work_dim(0))) __attribute__((autorun)) kernel void unit() {
                      int line[100] = {0};
                      while (1) {
                        int v = read_channel_intel(in);
                        write_channel_intel(out, line[99]);
                        for (int k = 99; k > 0; k--) line[k] = line[k - 1];
                        line[0] = line[0] / 2 + v;
                      }
                    }
                    """)
            .build();
    int[] filtered = scanned((s, v) -> s / 2 + v);
    for (int[] part : new int[][] {{0, 7}, {7, 200_001}, {200_001, SIZE}}) {
      int count = part[1] - part[0];
      Pipeline pipeline =
          cl.pipeline(
              program
                  .kernel("feed")
                  .args(cl.upload(Arrays.copyOfRange(input, part[0], part[1])), count),
              program.kernel("drain").args(y, count));
      pipeline.launch();
      assertThat(y.read(0, count))
          .isEqualTo(
              IntStream.range(part[0], part[1])
                  .map(i -> i < 100 ? 0 : filtered[i - 100])
                  .toArray());
      assertThat(serial(pipeline.explain())).hasSize(count == 7 ? 1 : 0);
    }
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aStageBesideAHostEndRunsInChunks() {
    Program program =
        Driver.eager(
                channels(
                    ENDS.replace(
                                "channel int in, out;",
                                "channel int in, out __attribute__((io(\"out\")));")
                            .replaceAll("kernel void drain.*", "")
                        + FILTER))
            .build();
    Pipe<int[]> out = program.io("out", INT, SIZE);

    Pipeline pipeline =
        cl.pipeline(program.kernel("feed").args(x, SIZE), program.kernel("filter").args(SIZE));
    Event done = pipeline.launch();
    assertThat(out.read(SIZE)).isEqualTo(scanned((s, v) -> s / 2 + v));
    done.await();
    assertThat(serial(pipeline.explain())).isEmpty();
  }

  /** The device stands in for its own CPU, in a second context. */
  @Test
  @Needs(Need.ONE_DRIVER)
  void serialStagesMoveToTheCpuWithTheirStateAndBuffers() {
    Program program =
        Driver.with(
                Overrides.NONE
                    .withEagerForms()
                    .withCpuBeside(cl.device().name())
                    .withStart(Overrides.Start.SOONEST),
                channels(
                    ENDS
                        + """
                        channel int hashed;
                        kernel void hash(global int *z, int n) { for (uint i = 0, s = 0; i < n; i++) write_channel_intel(hashed, z[i] = s = s * 31 + read_channel_intel(in)); }
                        kernel void count(global int *z, int n) { for (int i = 0; i < n; i++) write_channel_intel(out, read_channel_intel(hashed) + (atomic_inc(z) < 0)); }
                        """))
            .build();
    DeviceBuffer<int[]> z = cl.buffer(INT, SIZE);
    DeviceBuffer<int[]> calls = cl.buffer(INT, 1);
    Pipeline pipeline =
        cl.pipeline(
            program.kernel("feed").args(x, SIZE),
            program.kernel("hash").args(z, SIZE),
            program.kernel("count").args(calls, SIZE),
            program.kernel("drain").args(y, SIZE));
    int launches = 0;
    // The CPU's kernels are built while the first launches run.
    while (launches == 0
        || pipeline.explain().stages().stream()
                .filter(stage -> stage.reason().contains("on the CPU"))
                .count()
            < 2) {
      cl.sequence(cl.fill(y, 0), cl.fill(z, 0), pipeline).launch().await();
      assertThat(List.of(y.read(), z.read()))
          .allSatisfy(got -> assertThat(got).isEqualTo(scanned((s, v) -> s * 31 + v)));
      assertThat(calls.read()[0]).isEqualTo(++launches * SIZE);
      assertThat(launches).isLessThan(2000);
    }
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aRingBeyondTheLimitIsNoDeadlock() {
    Program program =
        channels(
                """
                channel long16 body; channel int header;
                kernel void send(global int *n) { for (int i = 0; i < *n; i++) write_channel_intel(body, (long16)i); write_channel_intel(header, *n); }
                kernel void receive(global int *y) { for (int n = read_channel_intel(header); n > 0; n--) *y = read_channel_intel(body).s3; }
                """)
            .build();
    cl.pipeline(
            program.kernel("send").args(cl.upload(new int[] {500_000})),
            program.kernel("receive").args(y))
        .launch();
    assertThat(y.read(0, 1)).containsExactly(499_999);
    assertThatThrownBy(
            () ->
                cl.pipeline(
                        program.kernel("send").args(cl.upload(new int[] {3_000_000})),
                        program.kernel("receive").args(y))
                    .launch()
                    .await())
        .isInstanceOf(KernelException.class)
        .hasMessageContaining("'body' must hold more than");
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void cancellingDoesNotWaitForTheCompiler() throws InterruptedException {
    Pipeline pipeline =
        between(
            channels(ENDS + FILTER.replace("s / 2", "s / " + (System.nanoTime() % 100_000 + 2)))
                .build(),
            "filter");
    CountDownLatch building = new CountDownLatch(1);
    CompletableFuture<Integer> cancelled = new CompletableFuture<>();
    Calls.intercept(
        call -> {
          if (!call.equals("clBuildProgram")) {
            return 0;
          }
          building.countDown();
          return cancelled.join();
        });
    try {
      Event event = pipeline.launch();
      assertThat(building.await(1, TimeUnit.MINUTES)).isTrue();
      assertThat(event.cancel()).isTrue();
      assertThatThrownBy(event::await).isInstanceOf(CancelledException.class);
    } finally {
      cancelled.complete(0);
      Calls.intercept(null);
    }
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aLaunchRunsSeriallyWhileItsParallelFormIsBuilt() {
    long factor = System.nanoTime() % 100_000;
    Pipeline pipeline =
        between(
            Driver.with(
                    Overrides.NONE.withStart(Overrides.Start.SERIALLY),
                    channels(ENDS + FILTER.replace("s / 2 +", factor + "u *")))
                .build(),
            "filter");
    int[] expected = scanned((last, now) -> (int) factor * now);
    CompletableFuture<Integer> ran = new CompletableFuture<>();
    Calls.intercept(call -> call.equals("clBuildProgram") ? ran.join() : 0);
    try {
      pipeline.launch().await();
      assertThat(pipeline.explain().stages())
          .allMatch(stage -> stage.reason().contains("still being built"));
    } finally {
      ran.complete(0);
      Calls.intercept(null);
    }
    assertThat(y.read()).isEqualTo(expected);
    while (!serial(pipeline.explain()).isEmpty()) {
      y.write(new int[SIZE]);
      pipeline.launch().await();
      assertThat(y.read()).isEqualTo(expected);
    }
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void trialsOfAStateThatIsKeptEndAtATenthOfTheStream() {
    Pipeline pipeline =
        between(channels(ENDS + FILTER.replace("s / 2", "s * 31")).build(), "filter");
    pipeline.launch();
    assertThat(y.read()).isEqualTo(scanned((last, now) -> last * 31 + now));
    // The trials of 16 to 4,096 iterations take as long as 24,528 of the 300,000.
    assertThat(pipeline.explain().stages().get(1).reason()).contains("within 4096 iterations");
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aStageMayChooseAmongAFewChannels() {
    Pipeline pipeline =
        between(
            channels(
                    ENDS
                        + """
                        channel int lanes[3];
                        kernel void deal(int n) { for (int i = 0; i < n; i++) write_channel_intel(lanes[i % 3], read_channel_intel(in)); }
                        kernel void gather(int n) { for (int i = 0; i < n; i++) write_channel_intel(out, read_channel_intel(lanes[(i + 2 - 2 * (i % 3)) % 3])); }
                        """)
                .build(),
            "deal",
            "gather");
    pipeline.launch();
    assertThat(y.read())
        .isEqualTo(IntStream.range(0, SIZE).map(i -> input[i + 2 - 2 * (i % 3)]).toArray());
    assertThat(serial(pipeline.explain())).isEmpty();
  }

  @Test
  void groupsWithMoreLocalMemoryThanTheDeviceHasStillRunSideBySide() {
    long cells = cl.device().localMemoryBytes() / 4 + 64;
    Program program =
        channels(
                ENDS
                    + """
                    __attribute__((reqd_work_group_size(20, 1, 1))) kernel void mirror() {
                      local int tile[CELLS];
                      int me = get_local_id(0);
                      tile[me * (CELLS / 20)] = read_channel_intel(in);
                      barrier(CLK_LOCAL_MEM_FENCE);
                      write_channel_intel(out, tile[(19 - me) * (CELLS / 20)]);
                    }
                    """)
            .define("CELLS", cells)
            .build();
    Pipeline pipeline =
        cl.pipeline(
            program.kernel("feed").args(x, 2000),
            program.kernel("mirror").over(2000),
            program.kernel("drain").args(y, 2000));
    pipeline.launch();
    assertThat(y.read(0, 2000))
        .isEqualTo(IntStream.range(0, 2000).map(i -> input[i + 19 - 2 * (i % 20)]).toArray());
    assertThat(serial(pipeline.explain())).isEmpty();
  }
}
