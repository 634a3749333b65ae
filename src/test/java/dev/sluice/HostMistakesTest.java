package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.error.DeadlockException;
import dev.sluice.error.KernelException;
import dev.sluice.error.UsageException;
import dev.sluice.type.Fallback;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Mistakes in the Java code are named, with the lines that made them. */
@Needs({Need.COMPILER, Need.ONE_DRIVER})
class HostMistakesTest extends OnDevice {
  private final DeviceBuffer<int[]> y = cl.buffer(INT, 4);

  private static List<String> methods(Throwable thrown) {
    return Stream.of(thrown.getStackTrace()).map(StackTraceElement::getMethodName).toList();
  }

  private static Event launchHere(Command command) {
    return command.launch();
  }

  private static Throwable awaitHere(Event event) {
    return catchThrowable(event::await);
  }

  private static void assertLaunchedHere(Throwable thrown) {
    assertThat(thrown.getSuppressed())
        .singleElement()
        .satisfies(site -> assertThat(methods(site)).contains("launchHere"));
  }

  private Program channels() {
    return cl.programText(
            Driver.CHANNELS
                + """
                channel int c;
                kernel void put(void) { write_channel_intel(c, 1); }
                kernel void take(global int *y) { *y = read_channel_intel(c) + read_channel_intel(c); }
                """)
        .fallback(Fallback.ALWAYS)
        .build();
  }

  @Test
  void aKernelThatUsesItsIdsNeedsARange() {
    Program program =
        cl.programText(
                """
                size_t me(void) { return get_group_id(0); }
                kernel void many(global int *y) { y[me()] += 1; }
                kernel void one(global int *y) { y[1] = 5; }
                """)
            .build();
    KernelCall many = program.kernel("many").args(y);
    assertThatThrownBy(many::launch)
        .isInstanceOf(UsageException.class)
        .hasMessageContaining("over(1)");
    many.over(1).launch();
    program.kernel("one").args(y).repeat(2).launch();
    assertThat(y.read()).containsExactly(1, 5, 0, 0);
  }

  @Test
  void eachWaiterGetsItsOwnStackAndTheLaunchingOne() {
    Program program = channels();
    Event event = launchHere(cl.pipeline(program.kernel("put"), program.kernel("take").args(y)));
    Throwable first = awaitHere(event);
    Throwable second = catchThrowable(event::await);
    assertThat(List.of(first, second))
        .hasOnlyElementsOfType(DeadlockException.class)
        .allSatisfy(HostMistakesTest::assertLaunchedHere);
    assertThat(methods(first)).contains("awaitHere");
    assertThat(methods(second)).doesNotContain("awaitHere");
    assertLaunchedHere(catchThrowable(y::read).getCause());
  }

  @Test
  void aWaitForAMissingLaunchNamesTheLaunchThatWaits() {
    assertLaunchedHere(awaitHere(launchHere(channels().kernel("take").args(y))));
  }

  @Test
  void aRoundNamesTheLaunchOfItsLoop() {
    Program program = channels();
    assertLaunchedHere(
        awaitHere(
            launchHere(
                cl.pipeline(program.kernel("put"), program.kernel("take").args(y)).repeat(3))));
  }

  @Test
  void aLaunchAfterThousandsStillNamesALine() {
    try (Sluice checked = Driver.builder().open()) {
      KernelCall set =
          checked
              .programText("kernel void set(global int *y, global int *at) { y[*at] = 1; }")
              .build()
              .kernel("set");
      DeviceBuffer<int[]> target = checked.buffer(INT, 1);
      KernelCall good = set.args(target, checked.upload(new int[] {0}));
      KernelCall bad = set.args(target, checked.upload(new int[] {1}));
      for (int i = 0; i < 2000; i++) {
        launchHere(good);
      }
      Throwable thrown = awaitHere(launchHere(bad));
      assertThat(thrown).isInstanceOf(KernelException.class);
      assertLaunchedHere(thrown);
    }
  }
}
