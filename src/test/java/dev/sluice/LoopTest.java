package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.DependencyException;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.internal.lowering.Overrides;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Repeated commands give what a Java loop gives. */
@Tag("bed")
@Needs(Need.SOUND_COMPILER)
class LoopTest extends OnDevice {
  private static final String SOURCE =
      """
      kernel void collatz(global const int *now, global int *next, global int *done) {
        *next = *now % 2 ? 3 * *now + 1 : *now / 2;
        if (*next == 1) *done = 1;
      }
      kernel void count(global int *rounds, global int *marks) { *rounds += marks[1]; marks[1] = 0; }
      kernel void countTogether(global int *rounds, global int *marks) {
        local int mark[1];
        mark[0] = marks[1];
        barrier(CLK_LOCAL_MEM_FENCE);
        *rounds += mark[0];
        marks[1] = 0;
      }
      """;

  private final Program program = build(SOURCE);
  private final DeviceBuffer<int[]> now = cl.upload(new int[] {27});
  private final DeviceBuffer<int[]> done = cl.buffer(INT, 1);
  private final DeviceBuffer<int[]> rounds = cl.buffer(INT, 1);
  private final DeviceBuffer<int[]> marks = cl.buffer(INT, 3);

  private static int after(int steps) {
    return IntStream.range(0, steps).reduce(27, (n, step) -> n % 2 == 1 ? 3 * n + 1 : n / 2);
  }

  /** The flag is set by the first command of the last round. */
  private Command round(String counter) {
    DeviceBuffer<int[]> next = cl.buffer(INT, 1);
    return cl.sequence(
        program.kernel("collatz").args(now, next, done),
        cl.copy(next, now),
        cl.fill(marks.slice(1, 1), 1),
        program.kernel(counter).args(rounds, marks));
  }

  @Test
  void aCountedLoopRunsThatOftenAndTakesItsTurn() {
    Loop five = round("count").repeat(5);
    cl.sequence(five, round("count").repeat(0), five.repeat(2)).launch();
    assertThat(List.of(now.read()[0], rounds.read()[0])).containsExactly(after(15), 15);
  }

  @ParameterizedTest
  @ValueSource(strings = {"count", "countTogether"})
  void aFlagEndsTheLoopAfterTheWholeRoundThatSetsIt(String counter) {
    assertThat(round(counter).repeatUntil(done, 15).launch().rounds()).isEqualTo(15);
    assertThat(now.read()).containsExactly(after(15));
    assertThat(round(counter).repeatUntil(done, Long.MAX_VALUE).launch().rounds()).isEqualTo(96);
    assertThat(List.of(now.read()[0], rounds.read()[0])).containsExactly(1, 111);
    assertThat(marks.read()).containsOnly(0);
  }

  @Test
  @Needs(Need.COMPILER)
  void theHostDoesNotWaitInEachRound() {
    Loop loop = round("count").repeatUntil(done, 1000);
    AtomicInteger waits = new AtomicInteger();
    Calls.intercept(name -> name.equals("clFinish") && waits.incrementAndGet() < 0 ? -5 : 0);
    try {
      loop.launch().await();
    } finally {
      Calls.intercept(null);
    }
    assertThat(waits).hasValueBetween(1, 11);
  }

  @Test
  void anEndlessLoopCanBeCancelledAndAFillInALoopClearsTheFailure() {
    Event endless = round("count").repeat(Long.MAX_VALUE).launch();
    assertThat(endless.cancel()).isTrue();
    assertThatThrownBy(rounds::read).isInstanceOf(DependencyException.class);
    cl.sequence(cl.fill(rounds, 0), cl.fill(marks, 4), program.kernel("count").args(rounds, marks))
        .repeat(2)
        .launch();
    assertThat(rounds.read()).containsExactly(4);
  }

  /**
   * Only the first index is each work-item's own, so with any other all of one kernel must end
   * first.
   */
  @ParameterizedTest
  @CsvSource({"y * width + x, 40", "x * 3 + y, 80", "(y * width + x + 1) % 12, 80", "moved, 80"})
  @Needs(Need.COMPILER)
  void neighboursAreOneLaunchWhereTheyShareOnlyTheirOwnElements(String index, int launches) {
    Program both =
        Driver.with(
                Overrides.NONE.withJoinedKernels(),
                Driver.program(
                    cl,
                    """
                    #define PLACE int x = get_global_id(0), y = get_global_id(1), i = y * get_global_size(0) + x
                    kernel void grow(global const uint *a, global uint *restrict b) { PLACE; b[i] = 3 * a[i] + i; }
                    kernel void back(global const uint *b, global uint *a, int width) { PLACE, moved = i; moved = 11 - i; a[i] = b[INDEX]; }
                    """
                        .replace("INDEX", index)))
            .build();
    DeviceBuffer<int[]> a = cl.buffer(INT, 12);
    DeviceBuffer<int[]> b = cl.buffer(INT, 12);
    Command round =
        cl.sequence(
            both.kernel("grow").args(a, b).over(4, 3),
            both.kernel("back").args(b, a, 4).over(4, 3));
    IntStream.range(0, 40).forEach(i -> round.launch());
    int[] wanted = a.read();
    cl.fill(a, 0).launch().await();
    AtomicInteger launched = new AtomicInteger();
    Calls.intercept(
        name -> name.equals("clEnqueueNDRangeKernel") && launched.incrementAndGet() < 0 ? -5 : 0);
    try {
      round.repeat(40).launch().await();
    } finally {
      Calls.intercept(null);
    }
    assertThat(a.read()).isEqualTo(wanted);
    assertThat(launched).hasValue(launches);
  }

  @Test
  @Needs(Need.COMPILER)
  void aKernelWithItsOwnConstantTableRunsBesideANeighbour() {
    String source =
        """
        kernel void add(global int *y) {
          constant int steps[2] = {1, 2};
          y[get_global_id(0)] += steps[get_global_id(0) & 1];
        }
        """;
    DeviceBuffer<int[]> y = cl.buffer(INT, 2);
    KernelCall add =
        Driver.with(Overrides.NONE.withJoinedKernels(), Driver.program(cl, source).unchecked())
            .build()
            .kernel("add")
            .args(y)
            .over(2);
    cl.sequence(add, add).repeat(40).launch().await();
    assertThat(y.read()).containsExactly(80, 160);
  }

  @Test
  void loopsNest() {
    Loop inner = round("count").repeatUntil(done, 10);
    assertThat(inner.repeat(2).repeatUntil(done, 100).launch().rounds()).isEqualTo(6);
    assertThat(List.of(now.read()[0], rounds.read()[0])).containsExactly(1, 111);
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aFlagEndsALoopOverAnyCommand() {
    Command pinned = cl.sequence(round("count"), cl.copy(now, cl.pinnedBuffer(INT, 1)));
    assertThat(pinned.repeatUntil(done, 1000).launch().rounds()).isEqualTo(111);
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aLoopOfManyTasksKeepsAnEarlyFailure() {
    DeviceBuffer<int[]> host = cl.pinnedBuffer(INT, 1);
    marks.mapForWriting(bytes -> cl.fill(marks, 0).launch().cancel());
    Command first =
        cl.sequence(cl.fill(done, 0), cl.copy(marks.slice(0, 1), host), cl.fill(marks, 0));
    assertThatThrownBy(first.repeatUntil(done, 400).launch()::await)
        .isInstanceOf(DependencyException.class);
  }

  @Test
  void mistakesAreNamed() {
    assertThatThrownBy(() -> round("count").repeat(-1)).hasMessageContaining("-1 rounds");
    assertThatThrownBy(() -> round("count").repeatUntil(marks, 1)).hasMessageContaining("one int");
  }
}
