package dev.sluice.internal.runtime.schedule;

import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.ULONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Program;
import dev.sluice.internal.lowering.Overrides;
import org.junit.jupiter.api.Test;

/** A stage stays at home where a copy of its buffer cannot stand for the buffer. */
@Needs({Need.SPEED, Need.ONE_DRIVER})
class OffloadMemoryTest extends OnDevice {
  /** The atomics keep the stages serial, and the sine keeps 'drain' at home. */
  private static final String SOURCE =
      """
      channel int link;
      typedef struct { global int *p; } Box;
      %s
      kernel void drain(global int *y, int n, float zero) {
        for (int i = 0; i < n; i++) atomic_xchg(y + i, read_channel_intel(link) + (int)sin(zero));
      }
      """;

  private Program with(String kernels) {
    return Driver.with(
            Overrides.NONE.withEagerForms().withCpuBeside(cl.device().name()),
            channels(SOURCE.formatted(kernels)))
        .build();
  }

  private int[] afterBothOf(String kernels) {
    Program program = with(kernels);
    DeviceBuffer<int[]> x = cl.buffer(INT, 2);
    DeviceBuffer<long[]> box = cl.buffer(ULONG, 1);
    program.kernel("drain").args(cl.buffer(INT, 1), 1, 0f).launch();
    program.kernel("first").args(x, box).launch();
    program.kernel("second").args(x, box).launch();
    return x.read();
  }

  @Test
  void aStageStoresTheAddressOfTheBufferItself() {
    assertThat(
            afterBothOf(
                """
                kernel void first(global int *x, global ulong *box) {
                  ((global Box *)box)->p = x;
                  write_channel_intel(link, atomic_inc(x + 1));
                }
                kernel void second(global int *x, global ulong *box) { *((global Box *)box)->p = 42; }
                """))
        .containsExactly(42, 1);
  }

  @Test
  void aWriteThroughAStoredPointerIsKept() {
    assertThat(
            afterBothOf(
                """
                kernel void first(global int *x, global ulong *box) { ((global Box *)box)->p = x; }
                kernel void second(global int *x, global ulong *box) {
                  *((global Box *)box)->p = 42;
                  write_channel_intel(link, atomic_inc(x + 1));
                }
                """))
        .containsExactly(42, 1);
  }

  @Test
  void anEmptySliceDoesNotUndoWritesToItsBuffer() {
    Program program =
        with(
            """
            kernel void feed(global int *none, int count, int n) {
              for (int i = 0; i < count; i++) atomic_inc(none + i);
              for (int i = 0; i < n; i++) write_channel_intel(link, 7);
            }
            """);
    int size = 20_000;
    DeviceBuffer<int[]> y = cl.buffer(INT, size);
    cl.pipeline(
            program.kernel("feed").args(y.slice(0, 0), 0, size),
            program.kernel("drain").args(y, size, 0f))
        .launch();
    assertThat(y.read()).containsOnly(7);
  }
}
