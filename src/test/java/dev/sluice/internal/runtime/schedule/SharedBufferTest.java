package dev.sluice.internal.runtime.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.error.DeadlockException;
import dev.sluice.type.ElementType;
import dev.sluice.type.Plan;
import java.time.Duration;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Stages that share a buffer run in parallel, and still see what their channels' depths let them
 * see.
 */
@Needs({Need.SPEED, Need.LONG_LOOPS, Need.ONE_DRIVER})
class SharedBufferTest extends OnDevice {
  private static final int SIZE = 400_000;
  private static final String SOURCE =
      """
      channel int in __attribute__((depth(8))), out __attribute__((depth(8)));
      kernel void feed(global const int *x, int from, int passes, int rows, int columns, int pitch) {
        for (int t = 0; t < passes; t++)
          for (int r = 0; r < rows; r++)
            for (int c = 0; c < columns; c++) write_channel_intel(in, x[from + r * pitch + c]);
      }
      kernel void mix(int n) {
        for (int i = 0, last = 0; i < n; i++) {
          int now = read_channel_intel(in);
          write_channel_intel(out, 3 * now + last);
          last = now;
        }
      }
      kernel void drain(global int *x, int from, int passes, int rows, int columns, int pitch) {
        for (int t = 0; t < passes; t++)
          for (int r = 0; r < rows; r++)
            for (int c = 0; c < columns; c++) x[from + r * pitch + c] = read_channel_intel(out);
      }
      """;

  private final Program program = channels(SOURCE).build();

  /**
   * Returns whether any stage was held for its memory. Each element is stored before the next is
   * loaded, or long before.
   */
  private boolean isHeld(int from, int to, int passes, int rows, int columns, int pitch) {
    int[] expected = new Random(from + to).ints(SIZE).toArray();
    DeviceBuffer<int[]> x = cl.upload(expected);
    Pipeline pipeline =
        cl.pipeline(
            program.kernel("feed").args(x, from, passes, rows, columns, pitch),
            program.kernel("mix").args(passes * rows * columns),
            program.kernel("drain").args(x, to, passes, rows, columns, pitch));
    for (int launch = 0; launch < 2; launch++) {
      pipeline.launch();
      for (int i = 0, last = 0; i < passes * rows * columns; i++) {
        int place = i / columns % rows * pitch + i % columns;
        int now = expected[from + place];
        expected[to + place] = 3 * now + last;
        last = now;
      }
      assertThat(x.read()).as("from %s to %s", from, to).isEqualTo(expected);
    }
    return pipeline.explain().stages().stream()
        .map(Plan.Stage::reason)
        .anyMatch(reason -> reason.contains("share memory"));
  }

  @Test
  void aStreamThatIsUpdatedInPlaceOrBehindItsReaderIsNotHeld() {
    assertThat(isHeld(0, 0, 1, 1, SIZE, 0)).isFalse();
    assertThat(isHeld(7, 2, 1, 300, 1000, 1024)).isFalse();
    assertThat(isHeld(0, SIZE / 2, 1, 1, SIZE / 2, 0)).isFalse();
  }

  @Test
  void aReaderSeesWhatWasStoredLongBefore() {
    assertThat(isHeld(0, 0, 3, 1, SIZE, 0)).isFalse();
    assertThat(isHeld(0, 100_001, 1, 1, 290_000, 0)).isFalse();
    assertThat(isHeld(3, 0, 2, 300, 1000, 1024)).isFalse();
  }

  @Test
  void aReaderThatFollowsItsWriterCloselyIsHeld() {
    assertThat(isHeld(0, 40, 1, 1, 300_000, 0)).isTrue();
    assertThat(isHeld(0, 0, 1000, 1, 100, 0)).isTrue();
  }

  @Test
  void theTimeStepsOfAStencilFuseAndRunOneAfterTheOther() {
    int side = 200;
    int steps = 5;
    Program stencil =
        channels(
                """
                channel int in __attribute__((depth(8))), out __attribute__((depth(8)));
                #define AREA (SIDE * SIDE)
                kernel void feed(global const int *x, int steps) {
                  for (int t = 0; t < steps; t++)
                    for (int i = 0; i < AREA; i++) write_channel_intel(in, x[t % 2 * AREA + i]);
                }
                kernel void mix(int steps) {
                  int rows[2 * SIDE + 1];
                  for (int i = 0; i < steps * AREA; i++) {
                    for (int k = 0; k < 2 * SIDE; k++) rows[k] = rows[k + 1];
                    rows[2 * SIDE] = read_channel_intel(in);
                    if (i % AREA >= 2 * SIDE)
                      write_channel_intel(out, rows[0] + 3 * rows[SIDE] - rows[2 * SIDE]);
                  }
                }
                kernel void drain(global int *x, int steps) {
                  for (int t = 1; t <= steps; t++)
                    for (int i = SIDE; i < AREA - SIDE; i++) x[t % 2 * AREA + i] = read_channel_intel(out);
                }
                """)
            .options("-DSIDE=" + side)
            .build();
    int area = side * side;
    int[] expected = new Random(side).ints(2L * area, -9, 9).toArray();
    DeviceBuffer<int[]> x = cl.upload(expected);
    Pipeline pipeline =
        cl.pipeline(
            stencil.kernel("feed").args(x, steps),
            stencil.kernel("mix").args(steps),
            stencil.kernel("drain").args(x, steps));
    for (int launch = 0; launch < 2; launch++) {
      pipeline.launch();
      for (int t = 0; t < steps; t++) {
        for (int i = side, from = t % 2 * area; i < area - side; i++) {
          expected[area - from + i] =
              expected[from + i - side] + 3 * expected[from + i] - expected[from + i + side];
        }
      }
      assertThat(x.read()).isEqualTo(expected);
    }
    assertThat(pipeline.explain().stages().get(0).reason())
        .contains("feed + mix + drain are fused");
  }

  @Test
  void aValueThatIsLoadedBeforeItsTimeStepIsNotLoadedAgain() {
    Program passes =
        channels(
                """
                channel int in __attribute__((depth(8)));
                kernel void feed(global const int *x, int n) {
                  for (int t = 0; t < 4; t++)
                    for (int i = 0; i < n; i++) write_channel_intel(in, x[i]);
                }
                // Each pass stores what was loaded in the pass before.
                kernel void drain(global int *x, int n) {
                  int kept[20000];
                  for (int t = 0; t < 4; t++)
                    for (int i = 0; i < n; i++) {
                      int now = read_channel_intel(in);
                      x[i] = 5 * kept[i] + now;
                      kept[i] = now;
                    }
                }
                """)
            .build();
    int[] expected = new Random(1).ints(20_000, -9, 9).toArray();
    DeviceBuffer<int[]> x = cl.upload(expected);
    cl.pipeline(passes.kernel("feed").args(x, 20_000), passes.kernel("drain").args(x, 20_000))
        .launch();
    // The passes give a, 6a, 11a and 41a.
    assertThat(x.read()).isEqualTo(IntStream.of(expected).map(first -> 41 * first).toArray());
  }

  @Test
  void aStageDoesNotRunAheadOfASharerThatStartsLate() {
    Program steps =
        channels(
                """
                channel int link;
                kernel void feed(global volatile int *x, int n) {
                  for (int i = 0; i < 4 * n; i++) write_channel_intel(link, x[i % n]);
                }
                kernel void drain(global volatile int *x, int n, global int *done) {
                  for (int i = 0; i < 4 * n; i++) x[i % n] = read_channel_intel(link) + 1;
                  *done = 1;
                }
                """)
            .build();
    DeviceBuffer<int[]> x = cl.upload(new int[500]);
    DeviceBuffer<int[]> done = cl.upload(new int[1]);
    Pipeline pipeline =
        cl.pipeline(steps.kernel("feed").args(x, 500), steps.kernel("drain").args(x, 500, done));
    done.mapForWriting(
        bytes ->
            assertThatThrownBy(() -> pipeline.launch().await())
                .isInstanceOf(DeadlockException.class));
    assertThat(x.read()).containsOnly(4);
  }

  /** The array of pointers makes it seem that 'deal' may write the buffer of 'feed'. */
  @Test
  void aGuessAtStoredPointersDoesNotNarrowTheRingOfARunningStage() {
    Program guessed =
        channels(
                """
                channel int link;
                typedef struct { global int *p; } Box;
                kernel void keep(global int *x, global ulong *box) { ((global Box *)box)->p = x; }
                kernel void feed(global const int *x, int n) {
                  for (int i = 0; i < n; i++) write_channel_intel(link, x[i] + 3);
                }
                kernel void deal(global int *even, global int *odd, int n) {
                  global int *to[2] = {even, odd};
                  for (int i = 0; i < n; i++) to[i & 1][i / 2] = read_channel_intel(link);
                }
                """)
            .build();
    int size = 6_000_000;
    DeviceBuffer<int[]> x = cl.upload(new int[size]);
    DeviceBuffer<int[]> odd = cl.upload(new int[size / 2]);
    guessed.kernel("keep").args(x, cl.buffer(ElementType.ULONG, 1)).launch().await();
    guessed.kernel("feed").args(x, size).launch();
    guessed.kernel("deal").args(cl.upload(new int[size / 2]), odd, size).launch();
    assertThat(IntStream.of(odd.read()).allMatch(value -> value == 3)).isTrue();
  }

  /** The stage in the middle starts in a parallel form, before it is known to lie between two. */
  @ParameterizedTest
  @CsvSource({"1, 5", "2, 6", "16, 20"})
  void aRunningStageKeepsTheDepthsBetweenLaterSharers(int block, int n) {
    Program late =
        channels(
                """
                channel int in, out;
                kernel void feed(global volatile int *x, int n, int passes) {
                  for (int i = 0; i < passes * n; i++) write_channel_intel(in, x[i % n]);
                }
                kernel void add(int n) {
                  for (int i = 0; i < n / BLOCK; i++) {
                    int kept[BLOCK];
                    #pragma unroll
                    for (int k = 0; k < BLOCK; k++) kept[k] = read_channel_intel(in);
                    #pragma unroll
                    for (int k = 0; k < BLOCK; k++) write_channel_intel(out, kept[k] + 1);
                  }
                }
                kernel void drain(global volatile int *x, int n, int passes, int delay, global uint *h) {
                  for (int i = 0; i < passes * n; i++) {
                    int now = read_channel_intel(out);
                    uint hash = now;
                    for (int k = 0; k < delay; k++) hash = hash * hash + k;
                    *h = hash;
                    x[i % n] = now;
                  }
                }
                """)
            .options("-DBLOCK=" + block)
            .build();
    int first = 64_000;
    int passes = block * 2;
    DeviceBuffer<int[]> hash = cl.upload(new int[1]);
    DeviceBuffer<int[]> x = cl.upload(new int[n]);
    Event middle = late.kernel("add").args(first + passes * n).launch();
    cl.pipeline(
            late.kernel("feed").args(cl.upload(new int[first]), first, 1),
            late.kernel("drain").args(cl.upload(new int[first]), first, 1, 0, hash))
        .launch()
        .await();
    cl.pipeline(
            late.kernel("feed").args(x, n, passes),
            late.kernel("drain").args(x, n, passes, block < 16 ? 20_000_000 : 100_000, hash))
        .launch();
    assertThat(x.read()).containsOnly(passes);
    middle.await();
  }

  @Test
  void anAutorunKernelWithStateStaysFastWhenAnUpdateInPlaceIsRepeated() {
    Program filter =
        channels(
                """
                channel int in, out;
                kernel void feed(global const int *x, int n) {
                  for (int i = 0; i < n; i++) write_channel_intel(in, x[i]);
                }
                __attribute__((autorun)) __attribute__((max_global_work_dim(0)))
                kernel void mix(void) {
                  for (int last = 0;;) {
                    int now = read_channel_intel(in);
                    write_channel_intel(out, 3 * now + last);
                    last = now;
                  }
                }
                kernel void drain(global int *x, int n) {
                  for (int i = 0; i < n; i++) x[i] = read_channel_intel(out);
                }
                """)
            .build();
    int[] expected = new Random(2).ints(2_000_000).toArray();
    DeviceBuffer<int[]> x = cl.upload(expected);
    Pipeline pipeline =
        cl.pipeline(
            filter.kernel("feed").args(x, expected.length),
            filter.kernel("drain").args(x, expected.length));
    for (int launch = 0, last = 0; launch < 2; launch++) {
      pipeline.launch().await(Duration.ofSeconds(30));
      for (int i = 0; i < expected.length; i++) {
        int now = expected[i];
        expected[i] = 3 * now + last;
        last = now;
      }
    }
    assertThat(x.read()).isEqualTo(expected);
  }

  @Test
  void aDeadlockIsStillOne() {
    DeviceBuffer<int[]> x = cl.upload(new int[SIZE]);
    assertThatThrownBy(
            () ->
                cl.pipeline(
                        program.kernel("feed").args(x, 0, 2, 1, SIZE, 0),
                        program.kernel("mix").args(2 * SIZE),
                        program.kernel("drain").args(x, 0, 3, 1, SIZE, 0))
                    .launch()
                    .await())
        .isInstanceOf(DeadlockException.class);
  }
}
