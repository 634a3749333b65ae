package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.DeadlockException;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.type.ElementType;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Writes that a kernel's arguments do not show are ordered too. */
@Needs(Need.ONE_DRIVER)
class HiddenWritesTest extends OnDevice {
  private static final String UNPARSED = "__asm__ volatile(\"\" ::: \"memory\");";

  private final DeviceBuffer<int[]> y = cl.buffer(INT, 1);
  private final DeviceBuffer<int[]> gate = cl.buffer(INT, 1);
  private final DeviceBuffer<int[]> other = cl.upload(new int[] {5});

  /**
   * While this thread maps the gate, the writer cannot start, so a read that waits for it is
   * refused.
   */
  private void assertThatReadWaitsFor(KernelCall writer) {
    gate.mapForWriting(
        bytes -> {
          writer.launch();
          assertThat(other.read()).containsExactly(5);
          assertThatThrownBy(y::read).isInstanceOf(DeadlockException.class);
        });
    assertThat(y.read()).containsExactly(9);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "kept = y;|*kept = *gate + 9;",
        "*store = (ulong)y;|*(global int *)*store = *gate + 9;",
        "((global Holder *)store)->p = y;|Holder h = *(global Holder *)store; h.p[0] = *gate + 9;",
        "UNPARSED *store = (ulong)y;|*(global int *)*store = *gate + 9;"
      })
  void aWriteThroughAStoredPointer(String keep, String poke) {
    Program program =
        build(
            """
            typedef struct { global int *p; } Holder;
            %s
            kernel void keep(global int *y, global ulong *store) { %s }
            kernel void poke(global int *gate, global ulong *store) { %s }
            """
                .formatted(
                    keep.startsWith("kept") ? "global int *global kept;" : "",
                    keep.replace("UNPARSED", UNPARSED),
                    poke));
    DeviceBuffer<long[]> store = cl.buffer(LONG, 1);
    program.kernel("keep").args(y, store).launch().await();
    assertThatReadWaitsFor(program.kernel("poke").args(gate, store));
  }

  @Test
  void aWriteThroughConstInSourceThatIsNotParsed() {
    assertThatReadWaitsFor(
        build(
                "kernel void poke(global const int *y, global int *gate) {"
                    + UNPARSED
                    + "*(global int *)y = *gate + 9; }")
            .kernel("poke")
            .args(y, gate));
  }

  @Test
  void aLaunchWithABufferAndItsSliceUsesNoSubBuffer() {
    DeviceBuffer<int[]> whole = cl.buffer(INT, 2048);
    KernelCall call =
        build(
                "kernel void k(global int *all, global int *part) { part[1] = 4; all[0] = all[1025]"
                    + " + 1; }")
            .kernel("k")
            .args(whole, whole.slice(1024, 1024));
    DeviceBuffer<int[]> start = whole.slice(0, 1);
    Calls.intercept(name -> name.equals("clCreateSubBuffer") ? -5 : 0);
    try {
      call.launch().await();
    } finally {
      Calls.intercept(null);
    }
    assertThat(start.read()).containsExactly(5);
  }

  @Test
  void aKeptViewCannotReachTheNextBuffer() {
    ByteBuffer[] kept = new ByteBuffer[1];
    try (DeviceBuffer<int[]> old = cl.buffer(INT, 99)) {
      old.mapForWriting(bytes -> kept[0] = bytes);
    }
    cl.finish();
    DeviceBuffer<int[]> next = cl.upload(new int[99]);
    cl.finish();
    kept[0].putInt(0, 7);
    assertThat(next.read()).containsOnly(0);
  }

  /** The writer sends more than a ring holds, so it cannot end before its reader starts. */
  @Test
  @Needs({Need.COMPILER, Need.SPEED, Need.SOUND_COMPILER})
  void channelKernelsThatFollowPointersRunSideBySideWhenLaunchedOneByOne() {
    Program program =
        channels(
                """
                channel int c;
                typedef struct { global int *target; } Link;
                kernel void keep(global int *y, global ulong *link) { ((global Link *)link)->target = y; }
                kernel void send(global const ulong *link) {
                  for (int i = 0; i < 10000; i++) write_channel_intel(c, ((global const Link *)link)->target[0]);
                }
                kernel void take(global const ulong *link) {
                  for (int i = 0; i < 10000; i++) ((global const Link *)link)->target[1] += read_channel_intel(c);
                }
                """)
            .build();
    DeviceBuffer<int[]> both = cl.upload(new int[] {3, 0});
    DeviceBuffer<long[]> link = cl.buffer(ElementType.LONG, 1);
    program.kernel("keep").args(both, link).launch();
    for (String kernel : List.of("take", "send", "send", "take")) {
      program.kernel(kernel).args(link).launch();
    }
    assertThat(both.read()).containsExactly(3, 60_000);
  }
}
