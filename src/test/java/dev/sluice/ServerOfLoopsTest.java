package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.CancelledException;
import dev.sluice.error.DeadlockException;
import dev.sluice.error.DependencyException;
import dev.sluice.error.SluiceException;
import dev.sluice.interop.Interop;
import dev.sluice.type.Fallback;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A launched kernel that never ends stands between a writer's loops and a reader's. */
@Needs({Need.COMPILER, Need.ONE_DRIVER})
class ServerOfLoopsTest extends OnDevice {
  /** A loop submits fewer rounds ahead. */
  private static final int ROUNDS = 1200;

  private final DeviceBuffer<int[]> x = cl.upload(INT, new int[] {3});
  private final DeviceBuffer<int[]> gain = cl.upload(INT, new int[] {2});
  private final DeviceBuffer<int[]> seen = cl.buffer(INT, 1);
  private final DeviceBuffer<int[]> y = cl.buffer(INT, 1);
  private KernelCall send;
  private KernelCall take;
  private KernelCall serve;

  @BeforeEach
  void launchTheServer() {
    Program program =
        cl.programText(
                Driver.CHANNELS
                    + """
                    channel int a, b;
                    kernel void send(global const int *x) { write_channel_intel(a, *x); }
                    kernel void serve(global const int *gain, global int *seen) {
                      for (int count = 1;; count++) {
                        int value = read_channel_intel(a);
                        *seen = count;
                        write_channel_intel(b, *gain * value);
                      }
                    }
                    kernel void take(global int *y) { *y += read_channel_intel(b); }
                    """)
            .fallback(Fallback.ALWAYS)
            .build();
    send = program.kernel("send").args(x);
    take = program.kernel("take").args(y);
    serve = program.kernel("serve").args(gain, seen);
    serve.launch();
    send.launch();
    take.launch();
    assertThat(y.read()).containsExactly(6);
    assertThat(seen.read()).containsExactly(1);
    y.write(new int[1]);
  }

  private static Command loop(Command body, int inner) {
    return inner == 1 ? body.repeat(ROUNDS) : body.repeat(inner).repeat(ROUNDS / inner);
  }

  private static void spoil(Sluice cl, DeviceBuffer<int[]> buffer) {
    Event failing =
        Interop.calls(cl, "a planted failure")
            .writes(buffer)
            .launch(
                raw -> {
                  throw new IllegalStateException("planted");
                });
    assertThatThrownBy(failing::await).isInstanceOf(SluiceException.class);
  }

  @ParameterizedTest
  @CsvSource({"true, 1, 1", "true, 30, 1", "true, 1, 30", "false, 30, 30"})
  void theLoopsMayComeInEitherOrder(boolean readerFirst, int innerTakes, int innerSends) {
    (readerFirst ? loop(take, innerTakes) : loop(send, innerSends)).launch();
    (readerFirst ? loop(send, innerSends) : loop(take, innerTakes)).launch();
    assertThat(y.read()).containsExactly(6 * ROUNDS);
    assertThat(seen.read()).containsExactly(1 + ROUNDS);
  }

  @Test
  void aWritersLoopEndsWhileTheReadersGoesOn() {
    take.repeat(ROUNDS + 11).launch();
    send.repeat(10).launch().await();
    send.repeat(ROUNDS).launch();
    send.launch();
    assertThat(y.read()).containsExactly(6 * (ROUNDS + 11));
  }

  @Test
  void eachCallSeesTheWritesBeforeIt() {
    for (int i = 1; i <= 50; i++) {
      gain.write(new int[] {i});
      send.launch();
      take.launch();
    }
    assertThat(y.read()).containsExactly(3 * 50 * 51 / 2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLoopIsServedWithTheDataAndArgumentsOfItsTime(boolean relaunches) {
    Command both = cl.sequence(send, take).repeat(100);
    DeviceBuffer<int[]> between = cl.buffer(INT, 1);
    both.launch();
    cl.copy(seen, between).launch();
    if (relaunches) {
      serve.arg("gain", cl.upload(new int[] {5})).launch();
    } else {
      gain.write(new int[] {5});
    }
    both.launch();
    assertThat(y.read()).containsExactly(100 * 6 + 100 * 15);
    assertThat(between.read()).containsExactly(101);
    cl.finish();
  }

  @Test
  void aWriteComesBetweenAWaitingReaderAndItsWriter() {
    take.repeat(3).launch();
    send.launch();
    gain.write(new int[] {5});
    send.repeat(2).launch();
    assertThat(y.read()).containsExactly(6 + 2 * 15);
  }

  @Test
  void aCopyThatNeedsAWaitingReaderComesAfterItsWriter() {
    take.launch();
    cl.copy(y, gain).launch();
    send.launch();
    assertThat(gain.read()).containsExactly(6);
  }

  @Test
  void aLaterCancelLeavesEarlierLoopsAlone() {
    DeviceBuffer<int[]> between = cl.buffer(INT, 1);
    cl.sequence(send, take).repeat(100).launch();
    cl.pipeline(send, take).repeat(ROUNDS).launch();
    cl.copy(seen, between).launch();
    cl.pipeline(send, take.args(cl.buffer(INT, 1))).launch().cancel();
    assertThat(y.read()).containsExactly(6 * (100 + ROUNDS));
    assertThat(between.read()).containsExactly(101 + ROUNDS);
  }

  @Test
  void aReadOfTheServersBufferNamesAMissingWriter() {
    take.repeat(3).launch();
    assertThatThrownBy(seen::read)
        .isInstanceOf(DeadlockException.class)
        .hasMessageContaining("'send'");
  }

  @Test
  void aLoopThatWritesTheServersBufferComesBetweenTwoOthers() {
    Command both = cl.sequence(send, take).repeat(100);
    KernelCall count =
        cl.programText("kernel void count(global int *x) { ++*x; }")
            .build()
            .kernel("count")
            .args(gain);
    cl.sequence(both, count.stoppable().repeat(3), both).launch();
    assertThat(y.read()).containsExactly(100 * 6 + 100 * 15);
  }

  @Test
  void aCallWaitsForAGainThatOtherChannelsBring() throws InterruptedException {
    Program other =
        cl.programText(
                Driver.CHANNELS
                    + """
                    channel int c;
                    kernel void put(int v) { write_channel_intel(c, v); }
                    kernel void get(global int *y) { *y = read_channel_intel(c); }
                    """)
            .fallback(Fallback.ALWAYS)
            .build();
    Command both = cl.sequence(send, take);
    cl.sequence(other.kernel("get").args(gain), both, cl.fill(gain, 7), both).launch();
    // The later call must not lose patience.
    Thread.sleep(100);
    other.kernel("put").args(5).launch();
    assertThat(y.read()).containsExactly(3 * 5 + 3 * 7);
  }

  @Test
  void aServerWorksOffItsInputBeforeALaterWrite() {
    Program program =
        cl.programText(
                Driver.CHANNELS
                    + """
                    channel int a, b;
                    kernel void send(int n) { for (int i = 0; i < n; i++) write_channel_intel(a, 1); }
                    kernel void serve(global const int *gain) { for (;;) { int v = read_channel_intel(a); write_channel_intel(b, v * *gain); } }
                    kernel void take(global int *y, int n) { for (int i = 0; i < n; i++) *y += read_channel_intel(b); }
                    """)
            .fallback(Fallback.ALWAYS)
            .build();
    Command many = program.kernel("send").args(6000);
    cl.sequence(
            program.kernel("serve").args(gain),
            many,
            cl.fill(gain, 5),
            many,
            program.kernel("take").args(y, 12000))
        .launch();
    assertThat(y.read()).containsExactly(6000 * 2 + 6000 * 5);
  }

  private Program restless(String kernels) {
    return cl.programText(
            Driver.CHANNELS
                + """
                channel int a, b, c, d;
                kernel void send(int n) { for (int i = 0; i < n; i++) write_channel_intel(a, i + 1); }
                kernel void take(global int *y, int n) { for (int i = 0; i < n; i++) *y += read_channel_intel(b); }
                """
                + kernels)
        .fallback(Fallback.ALWAYS)
        .build();
  }

  @Test
  void serversThatPassAnElementRoundForEverEnd() {
    Program program =
        restless(
            """
            kernel void ping(void) { for (int v = read_channel_intel(a);; v = read_channel_intel(d)) { write_channel_intel(c, v); write_channel_nb_intel(b, v); } }
            kernel void pong(void) { for (;;) write_channel_intel(d, read_channel_intel(c)); }
            """);
    cl.sequence(
            program.kernel("ping"),
            program.kernel("pong"),
            program.kernel("send").args(1),
            program.kernel("take").args(y, 3))
        .launch()
        .await();
    assertThat(y.read()).containsExactly(3);
  }

  @Test
  void aServerThatCountsItsPollsEndsWithAnElementUnread() {
    Program program =
        restless(
            """
            kernel void gate(void) {
              for (uint cycle = 0, credits = 2;; cycle++) {
                bool ok = false;
                int v = credits ? read_channel_nb_intel(a, &ok) : 0;
                if (ok) { credits--; write_channel_intel(b, cycle + 1 ? v : 0); }
              }
            }
            """);
    cl.pipeline(
            program.kernel("gate"),
            program.kernel("send").args(3),
            program.kernel("take").args(y, 2))
        .launch()
        .await();
    assertThat(y.read()).containsExactly(1 + 2);
  }

  @Test
  void aReaderOfTheLatestValueRunsBesideAnEndlessSource() {
    Program program =
        restless(
            """
            __attribute__((autorun, max_global_work_dim(0))) kernel void source(void) { for (;;) write_channel_intel(c, 3); }
            kernel void latest(int gain) { for (;;) write_channel_nb_intel(b, gain * read_channel_intel(c)); }
            """);
    cl.sequence(program.kernel("latest").args(5), program.kernel("take").args(y, 2))
        .launch()
        .await();
    assertThat(y.read()).containsExactly(2 * 15);
  }

  @Test
  void aServerWaitsForItsSourceToWorkOffItsInput() {
    Program program =
        restless(
            """
            kernel void source(void) { for (;;) write_channel_intel(c, 1); }
            kernel void mix(global const int *gain) {
              for (;;) {
                int v = read_channel_intel(a);
                for (int i = 0; i < 256; i++) v *= read_channel_intel(c);
                write_channel_intel(b, v * *gain);
              }
            }
            """);
    cl.sequence(
            program.kernel("source"),
            program.kernel("mix").args(gain),
            program.kernel("send").args(1000),
            cl.fill(gain, 5),
            program.kernel("take").args(y, 1000))
        .launch();
    assertThat(y.read()).containsExactly(2 * 1000 * 1001 / 2);
  }

  @Test
  void aCancelOfALoopReachesTheServersBuffer() {
    Event writer = send.repeat(Long.MAX_VALUE).launch();
    take.repeat(5).launch().await();
    assertThat(writer.cancel()).isTrue();
    assertThatThrownBy(writer::await).isInstanceOf(CancelledException.class);
    assertThatThrownBy(seen::read).isInstanceOf(DependencyException.class);
  }

  @Test
  void aWritersSpoiledInputReachesTheServersBuffer() {
    spoil(cl, x);
    assertThatThrownBy(send.repeat(3).launch()::await).isInstanceOf(DependencyException.class);
    assertThatThrownBy(seen::read).isInstanceOf(DependencyException.class);
  }

  @Test
  void aServersSpoiledInputReachesTheReadersLoop() {
    spoil(cl, gain);
    assertThatThrownBy(take.repeat(ROUNDS).launch()::await).isInstanceOf(DependencyException.class);
    assertThatThrownBy(y::read).isInstanceOf(DependencyException.class);
  }
}
