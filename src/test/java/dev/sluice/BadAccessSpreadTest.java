package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.DependencyException;
import dev.sluice.error.KernelException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A bad access is noticed after its launch has run. It must still reach just what it should. */
@Needs(Need.ONE_DRIVER)
class BadAccessSpreadTest extends OnDevice {
  private static final String SOURCE =
      """
      kernel void pick(global int *x, global int *y, int at) { *y = x[at]; }
      kernel void add(global int *x, global int *y) { *y += *x; }
      """;

  @Test
  void aLaunchOfASteadyLoopDoesNotShareTheFailureOfItsNeighbours() {
    Program program = build(SOURCE);
    DeviceBuffer<int[]> x = cl.buffer(INT, 1);
    DeviceBuffer<int[]> y = cl.buffer(INT, 1);
    KernelCall pick = program.kernel("pick").args(x, y, 0);
    KernelCall count = program.kernel("add").args(cl.upload(new int[] {1}), x);
    KernelCall use = program.kernel("add").args(y, x);
    for (boolean usesIt : new boolean[] {false, true}) {
      cl.sequence(cl.fill(x, 0), cl.fill(y, 0)).launch();
      for (int i = 0; i < 40; i++) {
        pick.launch();
        count.launch();
      }
      Event bad = pick.arg("at", 1).launch();
      Event good = count.launch();
      if (usesIt) {
        assertThatThrownBy(use.launch()::await).isInstanceOf(DependencyException.class);
      } else {
        assertThat(x.read()).containsExactly(41);
      }
      good.await();
      assertThatThrownBy(bad::await).isInstanceOf(KernelException.class);
    }
  }

  @Test
  void aFailureIsListedAlthoughNothingWaits() throws InterruptedException {
    build(SOURCE).kernel("pick").args(cl.buffer(INT, 1), cl.buffer(INT, 1), 1).launch();
    Driver.awaitThat(() -> !cl.unreportedFailures().isEmpty());
    assertThatThrownBy(cl::finish).isInstanceOf(KernelException.class);
  }

  @Test
  void aStageThatSendsNothingFailsWhileItsStreamIsOpen() {
    Program program =
        channels(
                """
                channel int in __attribute__((io("in")));
                kernel void tally(global int *y) { for (;;) y[read_channel_intel(in)]++; }
                """)
            .build();
    Pipe<int[]> in = program.io("in", INT, 4);
    Event tally = program.kernel("tally").args(cl.buffer(INT, 2)).launch();
    in.write(new int[] {1, 2});
    assertThatThrownBy(() -> tally.await(Duration.ofSeconds(30)))
        .isInstanceOf(KernelException.class);
  }
}
