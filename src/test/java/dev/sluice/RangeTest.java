package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.CancelledException;
import dev.sluice.error.DependencyException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Ranges that run in slices or padded, which no kernel may notice. */
@Tag("rusticl")
class RangeTest extends OnDevice {
  private static final String SOURCE =
      """
      size_t place(void) {
        size_t at = 0;
        for (int d = 2; d >= 0; d--) at = at * get_global_size(d) + get_global_id(d) - get_global_offset(d);
        return at;
      }
      kernel void blind(global int *y) { y[place()] += 1 + get_global_id(0) + 1000 * get_global_size(1) + 100000 * get_work_dim(); }
      kernel void grouped(global int *y) {
        local int first[1];
        if (get_local_id(0) == 0 && get_local_id(1) == 0) first[0] = get_group_id(0) + 100 * get_group_id(1);
        barrier(CLK_LOCAL_MEM_FENCE);
        y[place()] += first[0] + 10000 * get_num_groups(0);
      }
      kernel void sees(global int *y) { y[get_global_id(0)] = get_local_size(0) * get_num_groups(0); }
      kernel void endless(global volatile int *y) { for (int i = 0; i < 100; i++) y[0] = y[1] + i; }
      """;

  private final Program program = build(SOURCE);

  private void checkBlind(long width, long height, UnaryOperator<Command> form) {
    int items = (int) (width * height);
    DeviceBuffer<int[]> y = cl.buffer(INT, items + 200);
    form.apply(program.kernel("blind").args(y).over(width, height).offset(5, 7)).launch();
    assertThat(y.read())
        .isEqualTo(
            IntStream.range(0, items + 200)
                .map(i -> i < items ? (int) (6 + i % width + 1000 * height + 200_000) : 0)
                .toArray());
  }

  @Test
  void rangesOfAnySizeRunEachWorkItemOnce() {
    for (long[] size : new long[][] {{8, 8}, {67, 31}, {3, 701}, {1, 5}, {128, 9}, {1001, 1}}) {
      checkBlind(size[0], size[1], call -> call);
      checkBlind(size[0], size[1], call -> ((KernelCall) call).stoppable());
    }
  }

  @Test
  @Needs(Need.SPEED)
  void aSizeThatComesOftenKeepsItsResultsWhenItIsNoLongerPadded() {
    checkBlind(8, 8, call -> call);
    DeviceBuffer<int[]> y = cl.buffer(INT, 999);
    KernelCall call = program.kernel("blind").args(y).over(998);
    IntStream.range(0, 1100).forEach(i -> call.launch());
    assertThat(y.read(997, 2)).containsExactly(1100 * (998 + 101_000), 0);
  }

  @Test
  void aKernelThatSeesItsGroupsIsNotPadded() {
    for (int size : new int[] {8, 1001}) {
      DeviceBuffer<int[]> y = cl.buffer(INT, size);
      program.kernel("sees").args(y).over(size).launch();
      assertThat(y.read()).containsOnly(size);
    }
  }

  @Test
  @Needs(Need.KERNEL_CACHE)
  void newSizesCompileNothing() throws IOException {
    checkBlind(8, 8, call -> call);
    checkBlind(101, 40, call -> call);
    long compiled = compiledKernels();
    LongStream.range(102, 110).forEach(width -> checkBlind(width, width - 50, call -> call));
    assertThat(compiledKernels()).isEqualTo(compiled).isPositive();
  }

  private static long compiledKernels() throws IOException {
    try (Stream<Path> files = Files.walk(Path.of(System.getenv("POCL_CACHE_DIR")))) {
      return files.filter(file -> file.toString().endsWith("blind.so")).count();
    }
  }

  @Test
  void slicesKeepTheGroupsOfTheWholeRange() {
    DeviceBuffer<int[]> y = cl.buffer(INT, 36 * 22 * 3);
    program
        .kernel("grouped")
        .args(y)
        .over(36, 22, 3)
        .groupSize(4, 2, 1)
        .offset(3, 1, 2)
        .stoppable()
        .launch();
    assertThat(y.read())
        .isEqualTo(
            IntStream.range(0, 36 * 22 * 3)
                .map(i -> i % 36 / 4 + 100 * (i / 36 % 22 / 2) + 90_000)
                .toArray());
  }

  @Test
  @Needs(Need.SPEED)
  void aLongLaunchLetsOthersInAndCanBeCancelledAsCanThoseBehindIt() {
    DeviceBuffer<int[]> y = cl.buffer(INT, 2);
    Stoppable endless = program.kernel("endless").args(y).over(1L << 30, 1L << 20).stoppable();
    Event running = endless.launch();
    Event queued = endless.launch();
    checkBlind(8, 8, call -> ((KernelCall) call).stoppable());
    checkBlind(8, 8, call -> call);
    assertThat(List.of(queued.cancel(), running.cancel())).containsOnly(true);
    assertThatThrownBy(running::await).isInstanceOf(CancelledException.class);
    assertThatThrownBy(queued::await).isInstanceOf(CancelledException.class);
    assertThatThrownBy(y::read).isInstanceOf(DependencyException.class);
  }

  @Test
  @Needs(Need.SPEED)
  void aDeadlineStopsIt() {
    KernelCall endless = program.kernel("endless").args(cl.buffer(INT, 2)).over(1L << 30, 1L << 20);
    assertThatThrownBy(endless.stoppable(Duration.ofMillis(50)).launch()::await)
        .isInstanceOf(CancelledException.class)
        .hasMessageContaining("deadline of 0.05 s");
  }
}
