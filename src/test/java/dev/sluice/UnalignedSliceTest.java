package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.KernelException;
import org.junit.jupiter.api.Test;

/** Every kind of launch takes a slice at any offset. */
@Needs({Need.COMPILER, Need.SOUND_COMPILER})
class UnalignedSliceTest extends OnDevice {
  private static final String ADD =
      "kernel void add(global const int *const x, global int *y) { y += get_global_id(0); *y +="
          + " x[get_global_id(0)]; }";

  private final DeviceBuffer<int[]> all = cl.upload(new int[] {1, 2, 3, 4, 5, 6});

  @Test
  void aPlainLaunchAStoppableOneAndALoop() {
    KernelCall add = build(ADD).kernel("add").args(all.slice(1, 2), all.slice(3, 2)).over(2);
    cl.sequence(add, add.stoppable(), add.repeatUntil(cl.buffer(INT, 1), 2), add.over(1)).launch();
    assertThat(all.read()).containsExactly(1, 2, 3, 14, 17, 6);
  }

  @Test
  void checkedModeKnowsTheSlicesEnd() {
    try (Sluice checked = Driver.builder().open()) {
      DeviceBuffer<int[]> y = checked.upload(new int[] {1, 2, 3, 4});
      KernelCall add =
          checked.programText(ADD).build().kernel("add").args(y.slice(1, 2), y.slice(3, 1)).over(1);
      add.launch();
      assertThat(y.read()).containsExactly(1, 2, 3, 6);
      assertThatThrownBy(() -> add.over(2).launch().await()).isInstanceOf(KernelException.class);
    }
  }

  @Test
  void aStoredPointerMayLieInTwoSlicesThatOverlap() {
    try (Sluice checked = Driver.builder().open()) {
      DeviceBuffer<int[]> x = checked.upload(new int[] {1, 2, 3, 4, 5, 6});
      DeviceBuffer<int[]> y = checked.buffer(INT, 1);
      checked
          .programText(
              """
              kernel void last(global const int *a, global const int *b, int which, global int *y) {
                global const int *both[] = {a + 4, b};
                *y = both[which][2] + 10 * both[which - 1][-4];
              }
              """)
          .build()
          .kernel("last")
          .args(x.slice(0, 4), x.slice(3, 3), 1, y)
          .launch();
      assertThat(y.read()).containsExactly(16);
    }
  }

  @Test
  void aStoredPointerMayLeadAroundASlice() {
    try (Sluice checked = Driver.builder().open()) {
      DeviceBuffer<int[]> x = checked.upload(new int[] {1, 2, 3, 4, 5, 6});
      DeviceBuffer<long[]> ends = checked.upload(new long[3]);
      Program program =
          checked
              .programText(
                  """
                  kernel void keep(global int *before, global int *after, global int *whole, global ulong *ends) {
                    ends[0] = (ulong)(before + 2);
                    ends[1] = (ulong)after;
                    ends[2] = (ulong)(whole + 3);
                  }
                  kernel void join(global int *middle, global const ulong *ends) {
                    int by = ((global int *)ends[2])[-3] + 9;
                    *middle = by * ((global int *)ends[0])[-1] + ((global int *)ends[1])[1];
                  }
                  """)
              .build();
      program.kernel("keep").args(x.slice(0, 2), x.slice(4, 2), x, ends).launch();
      program.kernel("join").args(x.slice(2, 2), ends).launch();
      assertThat(x.read()).containsExactly(1, 2, 26, 4, 5, 6);
    }
  }

  @Test
  void channelsGridBarriersAndConstantMemory() {
    Program piped =
        channels(
                """
                channel int link;
                kernel void send(global const int *x) { for (int i = 0; i < 2; i++) write_channel_intel(link, x[i]); }
                kernel void take(global int *y) { for (int i = 0; i < 2; i++) y[i] += read_channel_intel(link); }
                """)
            .build();
    Command both =
        cl.pipeline(
            piped.kernel("send").args(all.slice(1, 2)), piped.kernel("take").args(all.slice(3, 2)));
    both.repeat(2).launch();
    assertThat(all.read()).containsExactly(1, 2, 3, 8, 11, 6);
    assertThat(both.explain().toString()).contains("send");
    KernelCall swap =
        build(
                """
                kernel void swap(global int *y, constant int *plus) {
                  int other = y[1 - get_global_id(0)];
                  grid_barrier();
                  y[get_global_id(0)] = other + *plus;
                }
                """)
            .kernel("swap")
            .over(2);
    swap.args(all.slice(1, 2), all.slice(5, 1)).launch();
    assertThat(all.read()).containsExactly(1, 9, 8, 8, 11, 6);
    assertThatThrownBy(() -> swap.args(all.slice(1, 2), all.slice(2, 1)).launch())
        .hasMessageContaining("must not overlap");
  }
}
