package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.sluice.type.Cycles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Cycle counts, against those worked out on paper. */
@Needs({Need.COMPILER, Need.SOUND_COMPILER})
class CyclesTest extends OnDevice {
  private final DeviceBuffer<int[]> y = cl.buffer(INT, 64);

  @Test
  void loopsCostWhatTheirPragmasSay() {
    Workbench bench =
        channels(
                """
                #define LANES 2
                #define TWICE(s) do { s; s; } while (0)
                int find(global int *y, int n) { for (int i = 0;; i++) if (i + y[0] >= n - 1) return i; }
                kernel void none(global int *y, int n) { y[1] = n; }
                kernel void plain(global int *y, int n) { for (int i = 0; i < n; i++) { if (i & 1) continue; TWICE(y[1]++); } }
                kernel void slow(global int *y, int n) {
                  #pragma ii 3
                  for (int i = 0; i < n; i++) y[1]++;
                }
                kernel void nested(global int *y, int n) { for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) y[1]++; }
                kernel void unrolled(global int *y, int n) {
                  for (int i = 0; i < n; i++) {
                    #pragma unroll
                    for (int j = 0; j < 16; j++) y[j + 1]++;
                    __attribute__((opencl_unroll_hint(4)))
                    for (int j = 0; j < 4; j++) y[j + 1]++;
                  }
                }
                kernel void partly(global int *y, int n) {
                  #pragma unroll (2 * LANES)
                  for (int i = 0; i < n; i++) y[1]++;
                }
                kernel void outer(global int *y, int n) {
                  #pragma ii 5
                  for (int i = 0; i < n; i++) for (int j = 0; j < 3; j++) y[1]++;
                }
                kernel void leaves(global int *y, int n) { for (int k = 0;; k++) { y[1] += find(y, n); if (k == 1) break; } }
                """)
            .workbench();
    Map.of(
            "none",
            1,
            "plain",
            10,
            "slow",
            30,
            "nested",
            1 + 45,
            "unrolled",
            10,
            "partly",
            3,
            "outer",
            50,
            "leaves",
            20)
        .forEach(
            (kernel, cycles) ->
                assertThat(bench.cycles(bench.kernel(kernel).args(y, 10)).count())
                    .as(kernel)
                    .isEqualTo((long) cycles));
    // The second needs the first one's buffer.
    assertThat(
            bench
                .cycles(
                    cl.pipeline(
                        bench.kernel("plain").args(y, 10), bench.kernel("slow").args(y, 10)))
                .count())
        .isEqualTo(40);
  }

  @Test
  void aShallowChannelCostsCyclesThatItsStallFreeDepthSaves(@TempDir Path folder)
      throws IOException {
    Workbench bench = cl.program(Path.of("docs/level.cl")).define("HELD", 8).workbench();
    Cycles cycles =
        bench.cycles(
            cl.pipeline(
                bench.kernel("wave").args(8),
                bench.kernel("measure").args(8),
                bench.kernel("scale").args(8),
                bench.kernel("store").args(y, 64)));
    // A frame takes 8 + 4 cycles in 'measure', and 7 + 8 in 'scale'. With room for one frame, only
    // the two 8s overlap.
    assertThat(cycles.count()).isEqualTo(8 + 8 * (4 + 7 + 8));
    assertThat(cycles.stallFreeCount()).isEqualTo(8 + 4 + 8 * (7 + 8));
    assertThat(cycles.limitingStage()).isEqualTo("scale");
    // A frame must be in 4 cycles before 'scale' is ready for it, when 4 elements of the one before
    // are still there.
    assertThat(cycles.channels())
        .extracting(Cycles.Channel::fastestDepth)
        .containsExactly(1L, 1L, 1L, 12L);
    assertThat(cycles.channels())
        .extracting(Cycles.Channel::name, Cycles.Channel::fullStalls)
        .contains(tuple("held", 7 * 7L), tuple("scaled", 0L));
    cycles.writeTrace(folder.resolve("trace.json"));
    assertThat(Files.readString(folder.resolve("trace.json")))
        .containsPattern("\"waits to write held\".*\"ts\":12.0,\"dur\":7.0")
        .containsPattern("\"held\".*\"ph\":\"C\".*\"ts\":7.0,\"args\":.\"fill\":8");
  }

  @Test
  void workItemsAndShiftRegistersTakeACycleAnIteration() {
    Workbench bench =
        channels(
                """
                channel int in, out;
                kernel void rows(int n) { for (int i = 0; i < n; i++) write_channel_intel(in, i); }
                kernel void delay(int n) {
                  int line[64] = {0};
                  #pragma ii 2
                  for (int i = 0; i < n; i++) {
                    #pragma unroll
                    for (int j = 63; j > 0; j--) line[j] = line[j - 1];
                    line[0] = read_channel_intel(in);
                    write_channel_intel(out, line[63] + line[1]);
                  }
                }
                kernel void items(global int *y) { y[get_global_id(0)] = read_channel_intel(out); }
                """)
            .workbench();
    Cycles cycles =
        bench.cycles(
            cl.pipeline(
                bench.kernel("rows").args(8).over(8).groupSize(4),
                bench.kernel("delay").args(64),
                bench.kernel("items").args(y).over(64).groupSize(16)));
    assertThat(cycles.count()).isEqualTo(128);
    assertThat(cycles.stages())
        .extracting(Cycles.Stage::name, Cycles.Stage::working)
        .containsExactlyInAnyOrder(tuple("delay", 128L), tuple("rows", 64L), tuple("items", 64L));
  }

  @Test
  void workGroupsWithABarrierOverlap() {
    Workbench bench =
        channels(
                """
                channel int in, out;
                kernel void count(int n) { for (int i = 0; i < n; i++) write_channel_intel(in, i); }
                kernel void reverse(void) {
                  local int tile[8];
                  tile[get_local_id(0)] = read_channel_intel(in);
                  barrier(CLK_LOCAL_MEM_FENCE);
                  write_channel_intel(out, tile[7 - get_local_id(0)]);
                }
                kernel void keep(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(out); }
                """)
            .workbench();
    Cycles cycles =
        bench.cycles(
            cl.pipeline(
                bench.kernel("count").args(64),
                bench.kernel("reverse").over(64).groupSize(8),
                bench.kernel("keep").args(y, 64)));
    // The first element comes out when the eighth is in, and then one in each cycle.
    assertThat(cycles.count()).isEqualTo(7 + 64);
    assertThat(cycles.stages()).extracting(Cycles.Stage::working).containsOnly(64L);
  }

  @Test
  void aPollFindsWhatItWouldOnABoard() {
    Workbench bench =
        channels(
                """
                channel int fast __attribute__((depth(2))), rare __attribute__((depth(2)));
                kernel void often(int n) { for (int i = 0; i < n; i++) write_channel_intel(fast, i); }
                kernel void seldom(int n) {
                  #pragma ii 10
                  for (int i = 0; i < n; i++) write_channel_intel(rare, i);
                }
                kernel void merge(global int *y, int n) {
                  while (n > 0) {
                    bool got;
                    int v = read_channel_nb_intel(rare, &got);
                    if (!got) v = read_channel_nb_intel(fast, &got);
                    if (got) *y += v, n--;
                  }
                }
                """)
            .workbench();
    Function<Integer, Cycles> merged =
        n ->
            bench.cycles(
                cl.pipeline(
                    bench.kernel("often").args(n),
                    bench.kernel("seldom").args(10),
                    bench.kernel("merge").args(y, n + 10)));
    // The fast stream fits into the gaps of the rare one, until the merge is the limit.
    Cycles gaps = merged.apply(50);
    assertThat(gaps.count()).isEqualTo(100);
    assertThat(gaps.limitingStage()).isEqualTo("seldom");
    Cycles full = merged.apply(200);
    assertThat(full.count()).isEqualTo(210);
    assertThat(full.limitingStage()).isEqualTo("merge");
    assertThat(full.channels().get(0).stallFreeDepth()).isEqualTo(10);
  }
}
