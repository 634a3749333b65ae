package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.sluice.algorithms.Algorithms;
import dev.sluice.algorithms.Expression;
import dev.sluice.algorithms.Operator;
import dev.sluice.error.DependencyException;
import dev.sluice.error.KernelException;
import dev.sluice.internal.runtime.Engine;
import dev.sluice.interop.Interop;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/** A failure spoils no more than it must, and nothing that the application cannot restore. */
@Needs(Need.ONE_DRIVER)
class RecoveryTest extends OnDevice {
  private static final String SOURCE =
      """
      kernel void count(global int *x) { ++*x; }
      kernel void set(global int *x, int at) { x[at] = 1; }
      kernel void step_on(global int *x, global int *done) { *done = ++*x >= 12; }
      """;

  private final Sluice checked = Driver.builder().open();

  @AfterEach
  void closeChecked() {
    checked.close();
  }

  /** Cancels a launch that a mapping holds back. */
  private static void cancel(Command command, DeviceBuffer<?> used) {
    used.mapForWriting(bytes -> assertThat(command.launch().cancel()).isTrue());
  }

  private DeviceBuffer<int[]> spoiled(DeviceBuffer<int[]> buffer) {
    cancel(cl.fill(buffer, 0), buffer);
    return buffer;
  }

  @Test
  void anAlgorithmWorksAgainOnceItsBuffersAreRewritten() {
    DeviceBuffer<int[]> x = cl.buffer(INT, 1_000_000);
    DeviceBuffer<int[]> total = cl.buffer(INT, 1);
    try (Algorithms algorithms = Algorithms.on(cl)) {
      Command sum = algorithms.commands().reduce(Expression.of(x), Operator.SUM, total);
      for (Command command : List.of(sum, sum.repeat(2))) {
        // Nothing waits in between, so the failure is still to come when the next launch is made.
        x.mapForWriting(
            bytes -> {
              cl.fill(x, 0).launch().cancel();
              command.launch();
              cl.sequence(cl.fill(x, 2), cl.fill(total, 0), command).launch();
            });
        assertThat(total.read()).containsExactly(2_000_000);
      }
    }
  }

  @Test
  void aReadReportsTheFailureOfAPipeOnceAndEmptiesIt() {
    KernelCall send =
        build(
                "kernel void send(global int *x, write_only pipe int out) { int v = *x;"
                    + " write_pipe(out, &v); }")
            .kernel("send");
    Pipe<int[]> pipe = cl.pipe(INT, 4);
    send.args(cl.upload(new int[] {1}), pipe).launch();
    send.args(spoiled(cl.buffer(INT, 1)), pipe).launch();
    assertThatThrownBy(pipe::drain).isInstanceOf(DependencyException.class);
    send.args(cl.upload(new int[] {3}), pipe).launch();
    assertThat(pipe.drain()).containsExactly(3);
  }

  @Test
  void eachVariableIsUsableOnceItIsWritten() {
    Program program = build("global int a, b; kernel void add(global int *y) { *y = a += b; }");
    DeviceBuffer<int[]> y = cl.buffer(INT, 1);
    cancel(program.kernel("add").args(y), y);
    program.write("a", INT, new int[] {1});
    assertThatThrownBy(() -> program.read("b", INT)).isInstanceOf(DependencyException.class);
    program.write("b", INT, new int[] {2});
    cl.sequence(cl.discard(y), program.kernel("add").args(y)).launch();
    assertThat(y.read()).containsExactly(3);
  }

  @Test
  void aLoopGoesOnBesideASpoiledBufferAndEndsAtASpoiledFlag() {
    KernelCall count = build(SOURCE).kernel("count");
    DeviceBuffer<int[]> bad = spoiled(cl.buffer(INT, 1));
    DeviceBuffer<int[]> copy = cl.buffer(INT, 1);
    DeviceBuffer<int[]> good = cl.buffer(INT, 1);
    Event loop = cl.sequence(cl.copy(bad, copy), count.args(good)).repeat(3).launch();
    count.args(good).repeatUntil(bad, 50).launch();
    assertThat(good.read()).containsExactly(4);
    assertThatThrownBy(copy::read).isInstanceOf(DependencyException.class);
    assertThatThrownBy(loop::await).isInstanceOf(DependencyException.class);
    assertThatThrownBy(count.args(bad).repeat(Long.MAX_VALUE).launch()::await)
        .isInstanceOf(DependencyException.class);
  }

  @Test
  void aBadAccessInALoopReachesOnlyWhatDependsOnIt() {
    Program program = checked.programText(SOURCE).build();
    DeviceBuffer<int[]> bad = checked.buffer(INT, 1);
    DeviceBuffer<int[]> copy = checked.buffer(INT, 1);
    DeviceBuffer<int[]> good = checked.buffer(INT, 1);
    DeviceBuffer<int[]> done = checked.buffer(INT, 1);
    Event loop =
        checked
            .sequence(
                program.kernel("set").args(bad, 1),
                checked.copy(bad, copy),
                program.kernel("step_on").args(good, done))
            .repeatUntil(done, 100)
            .launch();
    assertThatThrownBy(loop::await)
        .isInstanceOf(KernelException.class)
        .hasMessageContaining("at the index 1");
    assertThatThrownBy(copy::read).isInstanceOf(DependencyException.class);
    assertThat(good.read()).containsExactly(12);
  }

  @Test
  void aLateFailurePassesAKernelThatOnlyWrites() {
    KernelCall set = checked.programText(SOURCE).build().kernel("set");
    DeviceBuffer<int[]> x = checked.buffer(INT, 2);
    checked.sequence(set.args(x, 2), set.args(x, 0)).launch();
    assertThatThrownBy(x::read).isInstanceOf(DependencyException.class);
    checked
        .sequence(checked.fill(x, 0), set.args(x, 2), set.args(x, 0), checked.fill(x, 3))
        .launch()
        .toFuture()
        .exceptionally(failure -> null)
        .join();
    assertThat(x.read()).containsOnly(3);
  }

  @Test
  void aFailureThatIsSeenLateKeepsItsPlaceAmongTheOverwrites() {
    KernelCall set = checked.programText(SOURCE).build().kernel("set");
    DeviceBuffer<int[]> x = checked.buffer(INT, 1);
    DeviceBuffer<int[]> copy = checked.buffer(INT, 1);
    Event first = set.args(x, 1).launch();
    checked.copy(x, copy).launch();
    assertThatThrownBy(first::await).isInstanceOf(KernelException.class);
    checked.fill(x, 3).launch();
    assertThatThrownBy(copy::read).isInstanceOf(DependencyException.class);
  }

  @Test
  void anOverwriteCountsThoughTheFailureBeforeItIsSeenAfterItsLaunch() {
    KernelCall set = checked.programText(SOURCE).build().kernel("set");
    DeviceBuffer<int[]> x = checked.buffer(INT, 1);
    Event first = set.args(x, 1).launch();
    checked.fill(x, 3).launch();
    assertThatThrownBy(first::await).isInstanceOf(KernelException.class);
    assertThat(x.read()).containsExactly(3);
  }

  @Test
  void aLongLoopIsNotBlamedForTheBadAccessOfAnotherLaunch() {
    KernelCall follow =
        checked
            .programText("kernel void follow(global int *x) { x[x[0]] = 1; }")
            .build()
            .kernel("follow");
    KernelCall good = follow.args(checked.upload(new int[] {1, 0}));
    Event bad = follow.args(checked.upload(new int[] {2, 0})).launch();
    assertThat(good.repeat(17_000).launch().rounds()).isEqualTo(17_000);
    assertThatThrownBy(bad::await).isInstanceOf(KernelException.class);
  }

  @Test
  void closingLogsOnlyTheFailuresThatNothingHasReported() throws InterruptedException {
    KernelCall set = checked.programText(SOURCE).build().kernel("set");
    KernelCall seen = set.args(checked.buffer(INT, 1), 5);
    assertThatThrownBy(checked.sequence(seen, seen).launch()::await)
        .isInstanceOf(KernelException.class);
    DeviceBuffer<int[]> x = checked.buffer(INT, 1);
    cancel(set.args(x, 0), x);
    Driver.awaitThat(set.args(checked.buffer(INT, 1), 7).launch()::isDone);
    ListAppender<ILoggingEvent> log = new ListAppender<>();
    Logger logger = (Logger) LoggerFactory.getLogger(Engine.class);
    logger.setLevel(Level.ERROR);
    log.start();
    logger.addAppender(log);
    try {
      checked.close();
    } finally {
      logger.detachAppender(log);
      logger.setLevel(null);
    }
    assertThat(log.list).singleElement().asString().contains("ERROR", "at the index 7");
    assertThat(checked.unreportedFailures()).hasSize(1);
  }

  @Test
  void twoReadsOfASpoiledPipeDropNoLaterPacket() throws InterruptedException {
    KernelCall send =
        build(
                "kernel void send(global int *x, write_only pipe int out) { int v = *x;"
                    + " write_pipe(out, &v); }")
            .kernel("send");
    Pipe<int[]> pipe = cl.pipe(INT, 4);
    DeviceBuffer<int[]> held = cl.buffer(INT, 1);
    CompletableFuture<Boolean> gate = new CompletableFuture<>();
    Interop.calls(cl, "a gate").writes(held).launch(raw -> gate.join());
    send.args(held, pipe).launch().cancel();
    List<CompletableFuture<int[]>> reads =
        List.of(Driver.inBackground(pipe::drain), Driver.inBackground(pipe::drain));
    Driver.awaitThat(
        () ->
            cl.engine().order().unfinished().stream()
                    .filter(task -> task.name().equals("a read of a pipe"))
                    .count()
                == 2);
    send.args(cl.upload(new int[] {7}), pipe).launch();
    gate.complete(true);
    assertThat(
            reads.stream().map(read -> read.handle((packets, failure) -> failure != null).join()))
        .containsExactlyInAnyOrder(true, false);
    assertThat(pipe.drain()).containsExactly(7);
  }
}
