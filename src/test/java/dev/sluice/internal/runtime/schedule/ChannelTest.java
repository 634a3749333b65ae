package dev.sluice.internal.runtime.schedule;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.UINT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Pipe;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.error.CancelledException;
import dev.sluice.error.DeadlineException;
import dev.sluice.error.DeadlockException;
import dev.sluice.error.DependencyException;
import dev.sluice.error.InterruptedWaitException;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.type.Fallback;
import dev.sluice.type.Plan;
import dev.sluice.type.Profile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Waiting, cancelling, depth and host ends. */
class ChannelTest extends OnDevice {
  private static final String COUNTING =
      """
      channel int link __attribute__((depth(4)));
      kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i); }
      kernel void drain(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(link); }
      """;
  private static final String DOUBLING =
      """
      channel int in __attribute__((io("in")));
      channel int out __attribute__((io("out")));
      kernel void twice(int n) { for (int i = 0; i < n; i++) write_channel_intel(out, 2 * read_channel_intel(in)); }
      """;

  @Test
  void aWaitForAnEndThatIsNotLaunchedThrowsAndTheLaunchGoesOn() {
    Program program = channels(COUNTING).build();
    DeviceBuffer<int[]> y = cl.buffer(INT, 2);
    Event drain = program.kernel("drain").args(y, 2).launch();
    assertThatThrownBy(y::read)
        .isInstanceOf(DeadlockException.class)
        .hasMessageContainingAll("program.cl:4", "'feed'", "has not been launched");
    program.kernel("feed").args(2).launch();
    drain.await();
    assertThat(y.read()).containsExactly(0, 1);
  }

  @Test
  void failurePassesToReadersOnlyAndAnOverwriteClearsIt() {
    Program program = channels(COUNTING).build();
    DeviceBuffer<int[]> y = cl.buffer(INT, 3);
    DeviceBuffer<int[]> copy = cl.buffer(INT, 3);
    DeviceBuffer<int[]> other = cl.upload(new int[] {5});
    Event starved =
        cl.pipeline(program.kernel("feed").args(2), program.kernel("drain").args(y, 3)).launch();
    cl.copy(y, copy).launch();
    assertThat(starved.toFuture())
        .failsWithin(Duration.ofMinutes(1))
        .withThrowableThat()
        .withCauseInstanceOf(DeadlockException.class);
    assertThatThrownBy(copy::read)
        .isInstanceOf(DependencyException.class)
        .hasCauseInstanceOf(DeadlockException.class);
    assertThat(other.read()).containsExactly(5);
    assertThatThrownBy(y.write(0, new int[] {9})::read).isInstanceOf(DependencyException.class);
    cl.fill(y, 9).launch();
    cl.pipeline(program.kernel("feed").args(2), program.kernel("drain").args(y, 2)).launch();
    assertThat(y.read()).containsExactly(0, 1, 9);
  }

  @Test
  void deadlinesAndInterruptsEndAWaitAndCancelEndsAnEndlessPipeline() {
    Program program =
        channels(
                """
                channel uint link;
                kernel void feed(void) { for (uint i = 0; ; i++) write_channel_intel(link, i); }
                kernel void drain(global uint *y) { while (1) *y += read_channel_intel(link); }
                kernel void other(global int *y) { *y = 1; }
                """)
            .build();
    Pipeline endless =
        cl.pipeline(program.kernel("feed"), program.kernel("drain").args(cl.buffer(UINT, 1)));
    Event running = endless.launch();
    assertThatThrownBy(() -> running.await(Duration.ofMillis(200)))
        .isInstanceOf(DeadlineException.class)
        .hasMessageContaining("kernel drain");
    Thread.currentThread().interrupt();
    assertThatThrownBy(running::await).isInstanceOf(InterruptedWaitException.class);
    assertThat(Thread.interrupted()).isTrue();
    DeviceBuffer<int[]> independent = cl.buffer(INT, 1);
    program.kernel("other").args(independent).launch();
    assertThat(independent.read()).containsExactly(1);
    assertThat(running.cancel()).isTrue();
    assertThatThrownBy(running::await).isInstanceOf(CancelledException.class);
    Event again =
        cl.pipeline(program.kernel("feed"), program.kernel("drain").args(cl.buffer(UINT, 1)))
            .launch();
    cl.close();
    assertThatThrownBy(again::await).isInstanceOf(CancelledException.class);
  }

  @Test
  void exactDepthNamesTheDepthThatWouldFinish() {
    Program program =
        cl.program(Path.of("src/test/resources/cases/channels/too_shallow.cl"))
            .exactDepth()
            .build();
    Pipeline stream =
        cl.pipeline(
            program.kernel("send").args(20), program.kernel("receive").args(cl.buffer(INT, 1)));
    assertThatThrownBy(stream.launch()::await)
        .hasMessageContainingAll(
            "'receive' waits to read 'header'", "it finishes with depth(20) on 'body'");
  }

  @ParameterizedTest
  @CsvSource({"20, it finishes with depth(20) on 'body'", "10, needs more packets from the host"})
  void adviceOnDepthsTakesThePacketsOfTheHost(int written, String advice) {
    Program program =
        channels(
                """
                channel int in __attribute__((io("in")));
                channel int out __attribute__((io("out")));
                channel int body __attribute__((depth(4)));
                channel int header;
                kernel void send(int n) {
                  for (int i = 0; i < n; i++) write_channel_intel(body, read_channel_intel(in));
                  write_channel_intel(header, n);
                }
                kernel void receive(void) {
                  for (int n = read_channel_intel(header); n > 0; n--) write_channel_intel(out, read_channel_intel(body));
                }
                """)
            .exactDepth()
            .build();
    program.io("in", INT, 64).write(new int[written]);
    program.io("out", INT, 4);
    Event run = cl.pipeline(program.kernel("send").args(20), program.kernel("receive")).launch();
    assertThatThrownBy(run::await).hasMessageContaining(advice);
  }

  @Test
  void explainGivesFormsAndCounts() {
    for (boolean exact : new boolean[] {false, true}) {
      Program program = (exact ? channels(COUNTING).exactDepth() : channels(COUNTING)).build();
      Pipeline stream =
          cl.pipeline(
              program.kernel("feed").args(10),
              program.kernel("drain").args(cl.buffer(INT, 10), 10));
      stream.launch().await();
      Plan plan = stream.explain();
      assertThat(plan.stages())
          .extracting(Plan.Stage::form)
          .containsOnly(exact ? Plan.Form.SERIAL : Plan.Form.PARALLEL);
      assertThat(plan.stages().get(0).fullStalls()).isEqualTo(exact ? 2 : 0);
      assertThat(plan.channels())
          .singleElement()
          .extracting(Plan.Channel::traffic, Plan.Channel::highestFill)
          .containsExactly(10L, exact ? 4L : 0L);
      assertThat(plan.toDot()).contains("\"feed\" -> \"drain\"");
      assertThat(plan.toString())
          .endsWith(exact ? "highest fill 4" : "fused away")
          .doesNotContain(" ms ");
    }
  }

  @Test
  @Needs(Need.SPEED)
  void stagesThatShareAKernelShareOneTime() {
    try (Sluice profiled = Driver.builder().profiling().open()) {
      Program program =
          profiled
              .programText(
                  Driver.CHANNELS
                      + """
                      channel uint ask, answer, sums;
                      kernel void client(int n) {
                        for (uint v = 1; n > 0; n--) { write_channel_intel(ask, v); v = read_channel_intel(answer); write_channel_intel(sums, v); }
                      }
                      kernel void server(int n) { while (n-- > 0) write_channel_intel(answer, 3 * read_channel_intel(ask)); }
                      kernel void hash(global uint *y, int n) { uint h = 0; while (n-- > 0) h = 31 * h + read_channel_intel(sums); *y = h; }
                      """)
              .fallback(Fallback.ALWAYS)
              .build();
      Pipeline stream =
          profiled.pipeline(
              program.kernel("client").args(100),
              program.kernel("server").args(100),
              program.kernel("hash").args(profiled.buffer(UINT, 1), 100));
      stream.launch().await();
      List<Plan.Stage> stages = stream.explain().stages();
      assertThat(stages)
          .extracting(Plan.Stage::timedWith)
          .containsExactly(List.of("server"), List.of("client"), List.of());
      assertThat(
              profiled.profile().entries().stream()
                  .filter(entry -> entry.name().startsWith("kernel")))
          .extracting(Profile.Entry::name, Profile.Entry::total)
          .containsExactlyInAnyOrder(
              tuple("kernel client | kernel server", stages.get(0).time()),
              tuple("kernel hash", stages.get(2).time()));
    }
  }

  @Test
  @Needs(Need.NATIVE_CHANNELS)
  void nativeChannelsClaimNoCounts() {
    Program program = channels(COUNTING).fallback(Fallback.NEVER).build();
    Plan plan =
        cl.pipeline(
                program.kernel("feed").args(10),
                program.kernel("drain").args(cl.buffer(INT, 10), 10))
            .explain();
    assertThat(plan.channels()).singleElement().matches(channel -> !channel.isCounted());
    assertThat(plan.toString()).doesNotContain("elements");
  }

  @Test
  void fusionNeverContractsAcrossAChannel() {
    Program program =
        channels(
                """
                channel float link;
                kernel void square(global float *x) { for (int i = 0; i < 1; i++) write_channel_intel(link, x[i] * x[i]); }
                kernel void less(global float *y) { for (int i = 0; i < 1; i++) y[i] = read_channel_intel(link) - 1.0f; }
                """)
            .options("-cl-mad-enable")
            .build();
    float x = 1 + 0x1p-12f;
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, 1);
    cl.pipeline(
            program.kernel("square").args(cl.upload(new float[] {x})),
            program.kernel("less").args(y))
        .launch();
    assertThat(y.read()[0]).isEqualTo(x * x - 1).isNotEqualTo(Math.fma(x, x, -1));
  }

  @ParameterizedTest
  @EnumSource(names = {"ALWAYS", "NEVER"})
  void theHostStreamsThroughIoChannels(Fallback fallback) throws Exception {
    assumeTrue(fallback == Fallback.ALWAYS || Driver.device().isEmulator());
    int count = fallback == Fallback.NEVER ? 20 : 10_000;
    Program program = channels(DOUBLING).fallback(fallback).build();
    stream(
        program.kernel("twice").args(count),
        program.io("in", INT, 8),
        program.io("out", INT, 8),
        count);
  }

  @ParameterizedTest
  @EnumSource(names = {"ALWAYS", "NEVER"})
  void theHostStreamsThroughHostPipes(Fallback fallback) throws Exception {
    assumeTrue(fallback == Fallback.ALWAYS || Driver.device().isEmulator());
    Program program =
        cl.programText(
                """
                #pragma OPENCL EXTENSION cl_intel_fpga_host_pipe : enable
                #define HOST __attribute__((intel_host_accessible)) __attribute__((blocking))
                kernel void twice(HOST read_only pipe int in, HOST write_only pipe int out, int n) {
                  for (int i = 0, value; i < n; i++) { read_pipe(in, &value); value *= 2; write_pipe(out, &value); }
                }
                """)
            .fallback(fallback)
            .build();
    Pipe<int[]> in = cl.pipe(INT, 8);
    Pipe<int[]> out = cl.pipe(INT, 8);
    stream(program.kernel("twice").args(in, out, 50), in, out, 50);
  }

  private static void stream(KernelCall twice, Pipe<int[]> in, Pipe<int[]> out, int count)
      throws Exception {
    Event running = twice.launch();
    in.write(new int[] {0});
    assertThatThrownBy(() -> out.read(2, Duration.ofMillis(100)))
        .isInstanceOf(DeadlineException.class);
    CompletableFuture<Void> writer =
        CompletableFuture.runAsync(() -> in.write(IntStream.range(1, count).toArray()));
    assertThat(out.drain()).isEqualTo(IntStream.range(0, count).map(i -> 2 * i).toArray());
    writer.get();
    running.await();
  }

  @Test
  void aFullStreamHoldsTheWriterBackAndItsEndReachesTheReader() {
    Program program =
        channels(
                DOUBLING
                    .replace(
                        "kernel void twice(int n)",
                        "__attribute__((autorun)) kernel void twice(void)")
                    .replace("i < n", ""))
            .exactDepth()
            .build();
    Pipe<int[]> in = program.io("in", INT, 2);
    Pipe<int[]> out = program.io("out", INT, 2);
    assertThatThrownBy(() -> in.write(IntStream.range(0, 100).toArray(), Duration.ofSeconds(1)))
        .isInstanceOf(DeadlineException.class)
        .hasMessageContaining("of 100 packets");
    in.end();
    int[] received = out.drain();
    assertThat(received)
        .hasSizeBetween(2, 7)
        .isEqualTo(IntStream.range(0, received.length).map(i -> 2 * i).toArray());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  @Needs(Need.NATIVE_CHANNELS)
  void aBinaryRunsWithOrWithoutItsSource(boolean withSource, @TempDir Path folder)
      throws IOException {
    Context context = new Context(Driver.device(), false);
    Path binary =
        Files.write(
            folder.resolve("design.aocx"),
            DeviceProgram.compile(context, Driver.CHANNELS + COUNTING, "").binary());
    context.close();
    if (withSource) {
      Files.writeString(folder.resolve("design.cl"), Driver.CHANNELS + COUNTING);
    }
    Program program = cl.programBinary(binary).build();
    DeviceBuffer<int[]> y = cl.buffer(INT, 6);
    Event drain = program.kernel("drain").args(y, 6).launch();
    assertThatThrownBy(() -> drain.await(Duration.ofMillis(100)))
        .hasMessageContainingAll("kernel drain", "Fallback.ALWAYS");
    assertThat(drain.cancel()).isFalse();
    program.kernel("feed").args(6).launch();
    assertThat(y.read()).containsExactly(0, 1, 2, 3, 4, 5);
  }
}
