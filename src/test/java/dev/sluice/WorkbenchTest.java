package dev.sluice;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.sluice.error.DeadlockException;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import dev.sluice.type.Plan;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Taps, feeds and least depths. */
@Needs({Need.COMPILER, Need.SOUND_COMPILER})
class WorkbenchTest extends OnDevice {
  record Packet(short tag, int value) {}

  /** A frame's header follows its body, which passes a stage on its way. */
  private static final String FRAMES =
      """
      channel int numbers, header;
      channel int body[2] __attribute__((depth(2)));
      kernel void count(int n) { for (int i = 0; i < n; i++) write_channel_intel(numbers, i); }
      kernel void send(int n, int frame) {
        for (int i = 0; i < n; i++) {
          write_channel_intel(body[0], read_channel_intel(numbers));
          if (i % frame == frame - 1) write_channel_intel(header, frame);
        }
      }
      __attribute__((autorun, max_global_work_dim(0)))
      kernel void twice(void) { for (;;) write_channel_intel(body[1], 2 * read_channel_intel(body[0])); }
      kernel void receive(global int *y, int frames) {
        for (int f = 0; f < frames; f++)
          for (int left = read_channel_intel(header); left > 0; left--) *y += read_channel_intel(body[1]);
      }
      """;

  private final DeviceBuffer<int[]> y = cl.buffer(INT, 1);

  private Pipeline frames(Program program, int frames, int frame) {
    return cl.pipeline(
        program.kernel("count").args(frames * frame),
        program.kernel("send").args(frames * frame, frame),
        program.kernel("receive").args(y, frames));
  }

  @Test
  void aTapHoldsAllThatPassedAShallowChannel() {
    int frames = Need.SPEED.isMet() && Need.LONG_LOOPS.isMet() ? 600_000 : 20;
    Workbench bench = channels(FRAMES).exactDepth().workbench();
    Tap<int[]> tap = bench.tap("body[1]", INT);
    frames(bench.program(), frames, 4).launch();
    assertThat(
            Arrays.mismatch(tap.read(), IntStream.range(0, 4 * frames).map(i -> 2 * i).toArray()))
        .isEqualTo(-1);
    assertThat(y.read()).containsExactly(IntStream.range(0, 4 * frames).map(i -> 2 * i).sum());
  }

  @Test
  void aDeadlockNamesOnlyWhatMustGrowAndLeavesTheTapAsItWas() {
    int frame = Need.SPEED.isMet() ? 7001 : 31;
    Workbench bench = channels(FRAMES).exactDepth().workbench();
    Tap<int[]> tap = bench.tap("body[0]", INT);
    assertThatThrownBy(frames(bench.program(), 3, frame).launch()::await)
        .isInstanceOf(DeadlockException.class)
        .hasMessageEndingWith("it finishes with depth(" + (frame - 3) + ") on 'body[0]'");
    assertThat(tap.read()).containsExactly(0, 1, 2, 3, 4);
  }

  @Test
  void leastDepthsLeaveNoTraceOfTheirTrial() {
    Workbench bench = channels(FRAMES).workbench();
    Tap<int[]> tap = bench.tap("header", INT);
    bench.feed("numbers", INT, IntStream.range(0, 20).toArray());
    Pipeline rest =
        cl.pipeline(bench.kernel("send").args(20, 10), bench.kernel("receive").args(y, 2));
    // Of a frame's 10 elements, 'twice' holds one.
    assertThat(bench.leastDepths(rest))
        .containsExactly(
            entry("numbers", 1L), entry("header", 1L), entry("body[0]", 8L), entry("body[1]", 1L));
    assertThat(y.read()).containsExactly(0);
    rest.launch();
    assertThat(y.read()).containsExactly(380);
    assertThat(tap.read()).containsExactly(10, 10);
    assertThat(rest.explain().channels())
        .extracting(Plan.Channel::traffic)
        .containsExactly(20L, 2L, 20L, 20L);
  }

  @Test
  void aStageRunsAloneBetweenAutorunNeighbours() {
    int n = Need.SPEED.isMet() ? 20_000 : 20;
    Workbench bench = channels(FRAMES).exactDepth().workbench();
    bench.feed("numbers", INT, IntStream.range(0, n).toArray());
    Tap<int[]> body = bench.tap("body[0]", INT);
    Tap<int[]> header = bench.tap("header", INT);
    bench.kernel("send").args(n, n / 2).launch().await();
    assertThat(body.read()).isEqualTo(IntStream.range(0, n).toArray());
    assertThat(header.read()).containsExactly(n / 2, n / 2);

    Workbench last = channels(FRAMES).workbench();
    last.feed("header", INT, new int[] {2});
    last.feed("body[1]", INT, new int[] {30, 4});
    last.kernel("receive").args(y, 1).launch();
    assertThat(y.read()).containsExactly(34);
    assertThatThrownBy(last.kernel("receive").args(y, 1).launch()::await)
        .isInstanceOf(DeadlockException.class)
        .hasMessageContaining("the feed of 'header' has ended");
  }

  @Test
  void aLateTapFindsWhatTheChannelHolds() {
    Workbench bench = cl.program(Path.of("docs/level.cl")).workbench();
    bench.feed("levels", INT, new int[] {4});
    bench.feed("held", INT, new int[] {1, 2, 3, 4, 5, 6, 7, 8});
    bench.kernel("scale").args(1).launch().await();
    assertThat(bench.tap("scaled", INT).read()).containsExactly(16, 32, 48, 64, 80, 96, 112, 128);
  }

  @Test
  void computeUnitsAndIoChannelsNeedNoLaunch() {
    Workbench bench =
        channels(
                """
                typedef struct { short tag; int value; } Packet;
                channel Packet in __attribute__((io("eth0")));
                channel Packet chain[3];
                __attribute__((autorun, max_global_work_dim(0), num_compute_units(3)))
                kernel void unit(void) {
                  int id = get_compute_id(0);
                  Packet p = id == 0 ? read_channel_intel(in) : read_channel_intel(chain[id - 1]);
                  p.value = 10 * p.value + id;
                  write_channel_intel(chain[id], p);
                }
                """)
            .exactDepth()
            .workbench();
    ElementType<Packet[]> type = ElementType.of(Packet.class);
    Packet[] packets =
        IntStream.range(0, 9).mapToObj(i -> new Packet((short) i, i)).toArray(Packet[]::new);
    Tap<Packet[]> tap = bench.tap("chain[2]", type);
    bench.feed("eth0", type, packets);
    assertThat(bench.cycles().count()).isEqualTo(9);
    assertThat(tap.read()).hasSize(9).endsWith(new Packet((short) 8, 8012));
    bench.feed("chain[1]", type, new Packet[] {new Packet((short) 1, 7)});
    assertThat(tap.read()).hasSize(10).endsWith(new Packet((short) 1, 72));
  }

  @Test
  void aFeedStandsInForAGeneratorAndServesAnEndlessKernel() {
    Workbench bench =
        channels(
                """
                channel int numbers, sums;
                __attribute__((autorun, max_global_work_dim(0)))
                kernel void count(void) { for (int i = 0;; i++) write_channel_intel(numbers, i); }
                kernel void total(void) { for (int sum = 0;;) write_channel_intel(sums, sum += read_channel_intel(numbers)); }
                kernel void keep(global int *y, int n) { while (n--) *y = read_channel_intel(sums); }
                """)
            .workbench();
    Tap<int[]> sums = bench.tap("sums", INT);
    Pipeline whole = cl.pipeline(bench.kernel("total"), bench.kernel("keep").args(y, 4));
    whole.launch();
    assertThat(sums.read()).containsExactly(0, 1, 3, 6);
    assertThat(bench.cycles(whole).count()).isEqualTo(4);
    bench.feed("numbers", INT, new int[] {5, 6});
    bench.kernel("total").launch().await();
    assertThat(sums.read()).containsExactly(0, 1, 3, 6, 5, 11);
  }

  @Test
  @Needs(Need.SPEED)
  void aDesignThatPollsGetsItsDepthsFromRealRuns() {
    Workbench bench =
        channels(
                """
                channel int lossy __attribute__((depth(2))), retried __attribute__((depth(64))), go;
                kernel void send(void) {
                  for (int i = 0; i < 11; i++) write_channel_nb_intel(lossy, i);
                  for (int i = 0; i < 5;) i += write_channel_nb_intel(retried, i);
                  write_channel_intel(go, 1);
                  for (int i = 0; i < 100;) i += write_channel_nb_intel(retried, i);
                }
                kernel void receive(global int *y) {
                  bool ok = false;
                  while (!ok) read_channel_nb_intel(go, &ok);
                  for (int i = 0; i < 11; i++) *y += read_channel_intel(lossy);
                  for (int i = 0; i < 105; i++) *y += read_channel_intel(retried);
                }
                """)
            .workbench();
    assertThat(
            bench.leastDepths(cl.pipeline(bench.kernel("send"), bench.kernel("receive").args(y))))
        .containsExactly(entry("lossy", 11L), entry("retried", 5L), entry("go", 1L));
    assertThat(y.read()).containsExactly(0);
  }

  @Test
  void mistakesAreNamed() {
    Workbench bench = channels(FRAMES).workbench();
    assertThatThrownBy(() -> bench.tap("body", INT))
        .isInstanceOf(UsageException.class)
        .hasMessageContaining("numbers, header, body[0] to body[1]");
    assertThatThrownBy(() -> bench.feed("header", FLOAT, new float[1]))
        .hasMessageContaining("carries int, and not float");
    assertThatThrownBy(
            () ->
                bench.leastDepths(
                    cl.pipeline(bench.kernel("count").args(3), bench.kernel("send").args(4, 4))))
        .isInstanceOf(DeadlockException.class)
        .hasMessageContaining("'count' has ended after writing 3");
    bench.feed("numbers", INT, new int[1]);
    assertThatThrownBy(bench.kernel("count").args(1).launch()::await)
        .hasMessageContaining("'numbers' is fed, and its writer 'count' is launched too");
    Tap<int[]> tap = bench.tap("header", INT);
    bench.close();
    assertThatThrownBy(tap::read).isInstanceOf(UsageException.class);
  }

  @Test
  void anOrdinaryRunWarnsOfWhatWouldHangOnABoard() {
    Program program = channels(FRAMES).build();
    Function<Integer, Pipeline> unread =
        n ->
            cl.pipeline(
                program.kernel("count").args(n),
                program.kernel("send").args(8, 4),
                program.kernel("receive").args(y, 2));
    unread.apply(9).launch().await();
    assertThat(program.warnings()).isEmpty();
    unread.apply(10).launch().await();
    assertThat(program.warnings())
        .singleElement()
        .asString()
        .contains(
            "'count' would hang on a board: it leaves 3 elements unread, and 'numbers' has a depth"
                + " of 1",
            "still held 1 element left by an earlier launch");
    cl.pipeline(
            program.kernel("count").args(7),
            program.kernel("send").args(10, 4),
            program.kernel("receive").args(y, 2))
        .launch()
        .await();
    assertThat(program.warnings()).hasSize(1);
    cl.pipeline(
            program.kernel("count").args(8),
            program.kernel("send").args(8, 4),
            program.kernel("receive").args(y, 1))
        .launch()
        .await();
    assertThat(program.warnings())
        .hasSize(2)
        .last()
        .asString()
        .contains("'send' would hang", "from 'body[0]' to 'body[1]' holds 5");
    assertThatThrownBy(
            cl.pipeline(
                        program.kernel("count").args(0),
                        program.kernel("send").args(0, 4),
                        program.kernel("receive").args(y, 2))
                    .launch()
                ::await)
        .isInstanceOf(DeadlockException.class)
        .hasMessageContaining("'header' still held 1 element left by an earlier launch");
  }
}
