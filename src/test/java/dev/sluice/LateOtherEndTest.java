package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.DeadlineException;
import dev.sluice.error.DeadlockException;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.order.lock.Deadline;
import dev.sluice.type.Fallback;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A channel's other end that has been launched, and is only late, makes no deadlock. */
@Needs({Need.COMPILER, Need.ONE_DRIVER})
class LateOtherEndTest extends OnDevice {
  /** It is longer than a wait gives a missing launch to come. */
  private static final Duration A_WHILE = Duration.ofMillis(1500);

  private static final Duration AMPLE = Duration.ofSeconds(30);

  private final DeviceBuffer<int[]> x = cl.buffer(INT, 1);
  private final DeviceBuffer<int[]> y = cl.buffer(INT, 1);

  private Program program() {
    return cl.programText(
            Driver.CHANNELS
                + """
                channel int in __attribute__((io("in")));
                channel int c, a, b;
                kernel void get(global int *x) { *x = read_channel_intel(in); }
                kernel void send(global int *x) { write_channel_intel(c, *x); }
                kernel void take(global int *y) { *y = read_channel_intel(c); }
                kernel void ask(global int *x) { write_channel_intel(a, *x); }
                kernel void serve(global int *x) { for (;;) write_channel_intel(b, *x = read_channel_intel(a)); }
                kernel void hear(global int *y) { *y = read_channel_intel(b); }
                """)
        .fallback(Fallback.ALWAYS)
        .build();
  }

  @Test
  void aReaderWaitsForAWriterWhoseBufferTheHostFeeds() {
    Program program = program();
    Pipe<int[]> in = program.io("in", INT, 4);
    Event reader = program.kernel("take").args(y).launch();
    assertThatThrownBy(() -> reader.await(AMPLE)).isInstanceOf(DeadlockException.class);
    program.kernel("get").args(x).launch();
    program.kernel("send").args(x).launch();
    assertThatThrownBy(() -> reader.await(A_WHILE)).isInstanceOf(DeadlineException.class);
    in.write(new int[] {7});
    assertThat(y.read()).containsExactly(7);
  }

  @Test
  void aWriterBehindTheWaitersOwnMappingIsADeadlock() {
    Program program = program();
    Event reader = program.kernel("take").args(y).launch();
    x.mapForWriting(
        bytes -> {
          bytes.putInt(0, 7);
          program.kernel("send").args(x).launch();
          assertThatThrownBy(() -> reader.await(AMPLE)).isInstanceOf(DeadlockException.class);
        });
    reader.await(AMPLE);
    assertThat(y.read()).containsExactly(7);
  }

  @Test
  void aWriterBehindAConnectedServerIsADeadlock() {
    Program program = program();
    Event reader = program.kernel("hear").args(y).launch();
    program.kernel("serve").args(x).launch();
    program.kernel("ask").args(x).launch();
    assertThatThrownBy(() -> reader.await(AMPLE)).isInstanceOf(DeadlockException.class);
  }

  @Test
  void aFindingThatIsOlderThanTheLatestLaunchEndsNoWait() {
    Order order = cl.engine().order();
    Task task = order.submit(new Task("a reader", List.of(), Work.Driven.IDLE));
    task.stall("its writer has not been launched", List.of(), () -> false);
    assertThatThrownBy(() -> order.await(List.of(task), Deadline.after(A_WHILE)))
        .isInstanceOf(DeadlineException.class);
    order.finish(task, null);
  }
}
