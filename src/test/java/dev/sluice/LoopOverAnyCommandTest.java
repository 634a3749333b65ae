package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.CancelledException;
import dev.sluice.error.DeadlockException;
import dev.sluice.error.DependencyException;
import dev.sluice.interop.Interop;
import dev.sluice.type.Fallback;
import dev.sluice.type.ImageFormat;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** A loop is one task, also over channels, raw calls and the buffers of another device. */
@Needs(Need.COMPILER)
class LoopOverAnyCommandTest extends OnDevice {
  private static final String SOURCE =
      Driver.CHANNELS
          + """
          channel int numbers;
          kernel void send(global int *next) { write_channel_intel(numbers, ++*next); }
          kernel void add(global int *sum, global int *done) { *done = (*sum += read_channel_intel(numbers)) >= 55; }
          """;

  private final DeviceBuffer<int[]> next = cl.buffer(INT, 1);
  private final DeviceBuffer<int[]> sum = cl.buffer(INT, 1);
  private final DeviceBuffer<int[]> done = cl.buffer(INT, 1);

  private Command round(Program program) {
    return cl.pipeline(program.kernel("send").args(next), program.kernel("add").args(sum, done));
  }

  private Program fallback() {
    return cl.programText(SOURCE).fallback(Fallback.ALWAYS).build();
  }

  /** The channels are native where the device has them. */
  @Test
  @Needs(Need.SOUND_COMPILER)
  void itReturnsAtOnceAndOutlivesTheCloseOfItsBuffers() {
    Command round = round(build(SOURCE));
    List<Event> events = new ArrayList<>();
    next.mapForWriting(
        bytes -> events.addAll(List.of(round.repeatUntil(done, 100).launch(), round.launch())));
    next.close();
    done.close();
    assertThat(events.get(0).rounds()).isEqualTo(10);
    assertThat(sum.read()).containsExactly(66);
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void anEndlessOneHasBoundedTasksAndCanBeCancelled() throws InterruptedException {
    DeviceBuffer<int[]> host = cl.pinnedBuffer(INT, 1);
    AtomicLong rounds = new AtomicLong();
    AtomicInteger most = new AtomicInteger();
    Command look =
        Interop.calls(cl, "a look")
            .writes(sum)
            .command(
                raw -> {
                  rounds.incrementAndGet();
                  most.accumulateAndGet(cl.engine().order().unfinished().size(), Math::max);
                });
    Event endless =
        cl.sequence(round(fallback()), cl.copy(sum, host), look).repeat(Long.MAX_VALUE).launch();
    Driver.awaitThat(() -> rounds.get() > 1000);
    assertThat(endless.cancel()).isTrue();
    assertThatThrownBy(endless::await).isInstanceOf(CancelledException.class);
    assertThat(most).hasValueBetween(1, 1100);
    assertThat(cl.unreportedFailures()).isEmpty();
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void closingItsProgramEndsIt() {
    Program program = fallback();
    Event endless = round(program).repeat(Long.MAX_VALUE).launch();
    program.close();
    assertThatThrownBy(endless::await).isInstanceOf(CancelledException.class);
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void closingItsSluiceIsNoFailure() throws InterruptedException {
    Sluice own = Driver.open();
    try (own) {
      own.programText(SOURCE)
          .fallback(Fallback.ALWAYS)
          .build()
          .kernel("add")
          .args(own.buffer(INT, 1), own.buffer(INT, 1))
          .repeat(Long.MAX_VALUE)
          .launch();
    }
    Driver.awaitThat(() -> own.engine().order().unfinished().isEmpty());
    assertThat(own.unreportedFailures()).isEmpty();
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aCancelEndsTheEndlessLoopsDownstream() {
    Program program = fallback();
    Event writer = program.kernel("send").args(next).repeat(Long.MAX_VALUE).launch();
    Event reader = program.kernel("add").args(sum, done).repeat(Long.MAX_VALUE).launch();
    assertThat(writer.cancel()).isTrue();
    Event nested = round(program).repeat(Long.MAX_VALUE).repeat(Long.MAX_VALUE).launch();
    for (Event loop : List.of(reader, nested)) {
      assertThatThrownBy(() -> loop.await(Duration.ofSeconds(30)))
          .isInstanceOf(DependencyException.class);
    }
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aGoodStepRunsInEveryRoundBesideRefusedOnes() {
    KernelCall count = build("kernel void count(global int *x) { ++*x; }").kernel("count");
    count.args(next).repeat(Long.MAX_VALUE).launch().cancel();
    Command refused = count.args(next).stoppable();
    for (Command bad : List.of(count.args(next), refused)) {
      cl.sequence(refused, cl.sequence(bad, count.args(sum)).repeat(2)).repeat(300).launch();
    }
    assertThat(sum.read()).containsExactly(1200);
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aReaderWaitsForALoopWhoseRoundsAreSlow() {
    Program program = fallback();
    // It takes longer than a wait gives a missing launch to come.
    Command pause =
        Interop.calls(cl, "a pause")
            .writes(done)
            .command(raw -> LockSupport.parkNanos(900_000_000));
    Event reader = program.kernel("add").args(sum, cl.buffer(INT, 1)).repeat(2).launch();
    cl.sequence(program.kernel("send").args(next), pause).repeatUntil(done, 2).launch();
    reader.await();
    assertThat(sum.read()).containsExactly(3);
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aLoopThatLacksItsOtherEndIsADeadlock() {
    Event reader = fallback().kernel("add").args(sum, done).repeat(5000).launch();
    assertThatThrownBy(reader::await)
        .isInstanceOf(DeadlockException.class)
        .hasMessageContaining("'send'");
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void itHoldsItsTurnOnTheSourceOfACopyFromAnotherSluice() {
    try (Sluice other = Driver.open()) {
      DeviceBuffer<int[]> source = other.upload(new int[] {4});
      Command loop = cl.sequence(cl.copy(source, next), round(fallback())).repeatUntil(done, 100);
      sum.mapForWriting(
          bytes -> {
            loop.launch();
            other.fill(source, 1000).launch();
          });
      assertThat(sum.read()).containsExactly(55);
      assertThat(source.read()).containsExactly(1000);
    }
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aTrialCountsALongLoopAndPutsBackAllThatItWrote() {
    Workbench bench = cl.programText(SOURCE).workbench();
    DeviceBuffer<int[]> filled = cl.upload(new int[] {1});
    DeviceImage<int[]> image = cl.image(ImageFormat.of(INT), 1, 1).write(new int[] {2});
    Pipe<int[]> pipe = cl.pipe(INT, 4);
    pipe.write(new int[] {3});
    KernelCall drop =
        build("kernel void drop(read_only pipe int p) { int v; read_pipe(p, &v); }")
            .kernel("drop")
            .args(pipe);
    Command all =
        cl.sequence(
            cl.fill(filled, 9), cl.copy(filled, image), drop, round(bench.program()).repeat(4500));
    assertThat(bench.cycles(all).count()).isGreaterThanOrEqualTo(4500);
    assertThat(List.of(next.read()[0], filled.read()[0], image.read()[0], pipe.drain()[0]))
        .containsExactly(0, 1, 2, 3);
  }
}
