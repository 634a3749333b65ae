package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.DeadlineException;
import dev.sluice.error.DeadlockException;
import dev.sluice.error.KernelException;
import dev.sluice.internal.driver.call.Calls;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What ends a wait, and what a wait that ends early leaves behind. */
class WaitingTest extends OnDevice {
  private static final String SOURCE =
      """
      channel int link, lanes[2];
      kernel void stray(int lane) { write_channel_intel(lanes[lane], 1); }
      kernel void take(global int *y) { *y = read_channel_intel(link); }
      kernel void give() { write_channel_intel(link, 7); }
      kernel void count(global int *y) { ++*y; }
      """;

  @Test
  void finishReportsEachFailureOnceHoweverLongAgoItHappened() {
    Program program = channels(SOURCE).build();
    KernelCall stray = program.kernel("stray").args(5);
    stray.launch();
    cl.engine().order().awaitEnd(cl.engine().order().unfinished(), cl.engine().order().deadline());
    assertThatThrownBy(cl::finish)
        .isInstanceOf(KernelException.class)
        .hasMessageContaining("lanes");
    assertThatCode(cl::finish).doesNotThrowAnyException();
    assertThatThrownBy(stray.launch()::await).isInstanceOf(KernelException.class);
    assertThatCode(cl::finish).doesNotThrowAnyException();
  }

  @Test
  void aDeadlockIsFoundWhileAnotherThreadKeepsLaunching() {
    Program program = channels(SOURCE).build();
    DeviceBuffer<int[]> y = cl.buffer(INT, 1);
    KernelCall count = program.kernel("count").args(cl.buffer(INT, 1));
    count.launch().await();
    AtomicBoolean busy = new AtomicBoolean(true);
    CompletableFuture<Void> other =
        CompletableFuture.runAsync(
            () -> {
              while (busy.get()) {
                count.launch().await();
              }
            },
            work -> new Thread(work).start());
    try {
      assertThatThrownBy(program.kernel("take").args(y).launch()::await)
          .isInstanceOf(DeadlockException.class);
    } finally {
      busy.set(false);
      other.join();
    }
    program.kernel("give").launch();
    assertThat(y.read()).containsExactly(7);
  }

  @Test
  void closingEndsEveryWaitAtOnce() {
    CompletableFuture<Integer> driver = new CompletableFuture<>();
    DeviceBuffer<int[]> y = cl.buffer(INT, 1);
    KernelCall count = channels(SOURCE).build().kernel("count").args(y);
    Calls.intercept(name -> name.equals("clWaitForEvents") ? driver.join() : 0);
    try {
      Event pending = count.launch();
      List<CompletableFuture<?>> waits =
          List.of(
              Driver.inBackground(
                  () -> {
                    pending.await();
                    return true;
                  }),
              Driver.inBackground(y::read),
              pending.toFuture(),
              y.readAsync());
      assertThat(pending.isDone()).isFalse();
      cl.close();
      assertThat(waits)
          .allSatisfy(wait -> assertThatThrownBy(wait::join).hasMessageContaining("closed"));
    } finally {
      Calls.intercept(null);
      driver.complete(0);
    }
  }

  @Test
  void anEventSaysWhenItIsDone() throws InterruptedException {
    Program program = channels(SOURCE).build();
    Event take = program.kernel("take").args(cl.buffer(INT, 1)).launch();
    assertThat(take.isDone()).isFalse();
    program.kernel("give").launch();
    Driver.awaitThat(take::isDone);
    Driver.awaitThat(program.kernel("count").args(cl.buffer(INT, 1)).launch()::isDone);
  }

  @Test
  void anInterruptDoesNotStopALargeWrite() {
    int[] values = IntStream.range(0, 1 << 22).toArray();
    DeviceBuffer<int[]> y = cl.buffer(INT, values.length);
    Thread.currentThread().interrupt();
    try {
      y.write(values);
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
    assertThat(Arrays.mismatch(y.read(), values)).isEqualTo(-1);
  }

  @Test
  void aReadOfAPipeThatRunsOutOfTimeLosesNoPacket() {
    Pipe<int[]> pipe = cl.pipe(INT, 4);
    KernelCall put =
        build("kernel void put(write_only pipe int out) { int v = 3; write_pipe(out, &v); }")
            .kernel("put")
            .args(pipe);
    for (int round = 0; round < 20; round++) {
      put.launch().await();
      int[] got;
      try {
        got = pipe.read(1, Duration.ZERO);
      } catch (DeadlineException e) {
        got = pipe.read(1);
      }
      assertThat(got).containsExactly(3);
    }
  }
}
