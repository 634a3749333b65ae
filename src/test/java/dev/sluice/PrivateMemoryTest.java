package dev.sluice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Private objects that would overflow a stack of a CPU driver. */
@Needs({Need.SPEED, Need.LONG_LOOPS, Need.SOUND_COMPILER})
class PrivateMemoryTest extends OnDevice {
  private static final String PARENT =
      """
      kernel void parent(global int *y) {
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(256), ^{
          int me = get_global_id(0), large[LENGTH];
          for (int i = 0; i < LENGTH; i++) large[i] = me + i;
          barrier(CLK_GLOBAL_MEM_FENCE);
          y[me] = large[y[me]];
        });
      }
      """;

  @BeforeEach
  void onlyOnCpus() {
    assumeTrue(Driver.device().runsOnHost());
  }

  @Test
  void aChildMayHaveAnArrayOfSeveralMegabytes() {
    DeviceBuffer<int[]> y = cl.upload(new int[256]);
    build(PARENT.replace("LENGTH", "600000")).kernel("parent").args(y).launch();
    assertThat(y.read()).isEqualTo(IntStream.range(0, 256).toArray());
  }

  @Test
  void aChildThatNoStackHoldsIsRefused() {
    assumeTrue(Driver.device().isPocl());
    DeviceBuffer<int[]> y = cl.upload(new int[256]);
    build(PARENT.replace("LENGTH", "100000000")).kernel("parent").args(y).launch();
    assertThatThrownBy(y::read).hasStackTraceContaining("bytes of private variables");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "int *p = (int[40000]){0}; p[n] = me; y[me] = p[2 * n];",
        "Large a; a.v[n] = me - 4; y[me] = next(next(next(next(a, n), n), n), n).v[2 * n];",
        "if (me == 0) huge[n] = huge[n + 1]; y[me] = me;",
        "y[me] = me ? me : ^(Huge a) { a.v[n + 1] = 7; return a.v[2 * n]; }(huge[0]);"
      })
  void objectsWithoutANameCountToo(String body) {
    assumeTrue(Driver.device().isPocl());
    DeviceBuffer<int[]> y = cl.upload(new int[4096]);
    build(
            """
            typedef struct { int v[5000]; } Large;
            Large next(Large a, int n) { a.v[n]++; return a; }
            typedef struct { int v[34000]; } Huge;
            kernel void use(global int *y, global int *room) {
              global Huge *huge = (global Huge *)room;
              int me = get_global_id(0), n = y[me];
              BODY
            }
            """
                .replace("BODY", body))
        .kernel("use")
        .args(y, cl.upload(new int[2 * 34000]))
        .over(4096)
        .groupSize(4096)
        .launch();
    assertThat(y.read()).isEqualTo(IntStream.range(0, 4096).toArray());
  }
}
