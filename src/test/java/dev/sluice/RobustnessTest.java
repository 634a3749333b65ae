package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.SluiceException;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.internal.order.Resource;
import dev.sluice.type.Fallback;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Faults are contained, and load leaves nothing behind. */
@Tag("driver")
class RobustnessTest {
  private static final String SOURCE =
      Driver.CHANNELS
          + """
          channel int link;
          kernel void add(global int *y, int amount) { y[get_global_id(0)] += amount; }
          kernel void feed(global int *x) { for (int i = 0, sum = 0; i < 2; i++) write_channel_intel(link, sum += x[i]); }
          kernel void drain(global int *y) { for (int i = 0; i < 2; i++) y[i] = read_channel_intel(link); }
          """;

  private static int[] job(Sluice cl) {
    try (Program program = cl.programText(SOURCE).fallback(Fallback.ALWAYS).build();
        DeviceBuffer<int[]> x = cl.upload(new int[] {1, 2});
        DeviceBuffer<int[]> y = cl.buffer(INT, 2)) {
      program.kernel("add").args(x, 10).over(2).launch();
      cl.pipeline(program.kernel("feed").args(x), program.kernel("drain").args(y)).launch();
      cl.copy(y, x).launch();
      return x.read();
    }
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void anErrorAtEachDriverCallInTurnThrowsOrIsOvercomeAndTheRestWorksOn() {
    try (Sluice cl = Driver.open()) {
      int thrown = 0;
      AtomicInteger countdown = new AtomicInteger();
      for (int failing = 1; countdown.get() <= 0; failing++) {
        countdown.set(failing);
        Calls.intercept(
            name -> !name.equals("clRelease") && countdown.decrementAndGet() == 0 ? -5 : 0);
        try {
          assertThat(job(cl)).containsExactly(11, 23);
        } catch (SluiceException e) {
          assertThat(e).hasMessageContaining("CL_OUT_OF_RESOURCES");
          thrown++;
        } finally {
          Calls.intercept(null);
        }
      }
      assertThat(thrown).isGreaterThan(10);
      assertThat(job(cl)).containsExactly(11, 23);
    }
  }

  @Test
  void outOfMemoryEmptiesThePoolAndThenReportsTheBytes() {
    try (Sluice cl = Driver.open()) {
      cl.buffer(INT, 7).close();
      cl.finish();
      AtomicInteger attempts = new AtomicInteger();
      Calls.intercept(
          name -> name.equals("clCreateBuffer") && attempts.incrementAndGet() > 0 ? -4 : 0);
      assertThatThrownBy(() -> cl.buffer(INT, 1000))
          .hasMessageContaining("out of device memory: 4000 bytes");
      assertThat(attempts).hasValue(2);
    } finally {
      Calls.intercept(null);
    }
  }

  @Test
  void sixteenThreadsShareOneSluiceAndOneCall() {
    int launches = Need.SPEED.isMet() ? 1000 : 20;
    ExecutorService threads = Executors.newFixedThreadPool(16);
    try (Sluice cl = Driver.open()) {
      DeviceBuffer<int[]> shared = cl.buffer(INT, 1);
      KernelCall add = cl.programText(SOURCE).build().kernel("add").over(1).args(shared, 1);
      List<CompletableFuture<Integer>> own =
          IntStream.range(0, 16)
              .mapToObj(
                  thread ->
                      CompletableFuture.supplyAsync(
                          () -> {
                            DeviceBuffer<int[]> mine = cl.buffer(INT, 1);
                            IntStream.range(0, launches)
                                .forEach(i -> (i % 2 == 0 ? add : add.args(mine, thread)).launch());
                            return mine.read()[0];
                          },
                          threads))
              .toList();
      assertThat(own.stream().map(CompletableFuture::join))
          .isEqualTo(IntStream.range(0, 16).mapToObj(thread -> thread * launches / 2).toList());
      assertThat(shared.read()).containsExactly(8 * launches);
    } finally {
      threads.shutdown();
    }
  }

  /** The properties {@code soak.launches} and {@code soak.cycles} make it longer. */
  @Test
  @Timeout(3600)
  @Needs(Need.SPEED)
  void aSoakLeavesHandlesThreadsAndMemoryFlat() throws InterruptedException {
    try (Sluice cl = Driver.open()) {
      DeviceBuffer<int[]> count = cl.buffer(INT, 1);
      KernelCall add = cl.programText(SOURCE).build().kernel("add").over(1).args(count, 1);
      long heap = heapAfterCollection();
      int launches = Integer.getInteger("soak.launches", Driver.isDefault() ? 100_000 : 20_000);
      for (int i = 0; i < launches; i++) {
        add.launch();
      }
      assertThat(cl.engine().order().unfinished()).hasSizeLessThanOrEqualTo(8192);
      assertThat(count.read()).containsExactly(launches);
      for (int i = 0; i < Integer.getInteger("soak.cycles", Driver.isDefault() ? 150 : 10); i++) {
        assertThat(job(cl)).containsExactly(11, 23);
      }
      assertThat(heapAfterCollection() - heap).isLessThan(8 << 20);
      assertThat(cl.engine().context().handleCount()).isLessThan(50);
      assertThat(
              Thread.getAllStackTraces().keySet().stream()
                  .filter(thread -> thread.getName().startsWith("sluice")))
          .hasSizeLessThan(24);
    }
  }

  @Test
  void aSlidingSliceLeavesNoDriverObjectsBehind() throws InterruptedException {
    try (Sluice cl = Driver.open()) {
      int step = (int) Driver.device().baseAlignment() / 4;
      DeviceBuffer<int[]> y = cl.buffer(INT, 2000L * step);
      KernelCall add = cl.programText(SOURCE).build().kernel("add").over(1);
      KernelCall kept = add.args(y.slice(step, 1), 1);
      kept.launch();
      IntStream.range(0, 2000).forEach(i -> add.args(y.slice((long) i * step, 2), i).launch());
      cl.finish();
      for (int tries = 0; tries < 100 && cl.engine().context().handleCount() > 50; tries++) {
        heapAfterCollection();
      }
      assertThat(cl.engine().context().handleCount()).isLessThanOrEqualTo(50);
      kept.launch();
      assertThat(y.read(step, 1)).containsExactly(3);
    }
  }

  @Test
  @Needs(Need.SPEED)
  void theRingsOfClosedPipesAreUsedAgain() {
    try (Sluice cl = Driver.open()) {
      KernelCall twice =
          cl.programText(
                  """
                  #define HOST __attribute__((intel_host_accessible)) __attribute__((blocking))
                  kernel void twice(HOST read_only pipe int in, HOST write_only pipe int out) {
                    int value; read_pipe(in, &value); value *= 2; write_pipe(out, &value);
                  }
                  """)
              .fallback(Fallback.ALWAYS)
              .build()
              .kernel("twice");
      AtomicInteger allocations = new AtomicInteger();
      for (int i = 0; i < 300; i++) {
        try (Pipe<int[]> in = cl.pipe(INT, 8);
            Pipe<int[]> out = cl.pipe(INT, 8)) {
          Event event = twice.args(in, out).launch();
          in.write(new int[] {i});
          assertThat(out.read(1)).containsExactly(2 * i);
          event.await();
        }
        if (i == 10) {
          Calls.intercept(
              name -> {
                allocations.addAndGet(name.equals("clCreateBuffer") ? 1 : 0);
                return 0;
              });
        }
      }
      assertThat(allocations).hasValueLessThan(4);
    } finally {
      Calls.intercept(null);
    }
  }

  private static long heapAfterCollection() throws InterruptedException {
    Thread.sleep(100);
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  /** The index comes from data, so the launch keeps its check. */
  private static Resource usedAndForgotten(Sluice cl) {
    DeviceBuffer<int[]> y = cl.buffer(INT, 4);
    cl.programText("kernel void mark(global int *y) { y[y[0]] = 1; }")
        .build()
        .kernel("mark")
        .args(y)
        .launch();
    return y.region().allocation().resource();
  }

  @Test
  @Timeout(30)
  void aForgottenBufferIsReclaimed() throws InterruptedException {
    try (Sluice cl = Driver.open()) {
      Resource forgotten = usedAndForgotten(cl);
      cl.finish();
      while (!forgotten.isClosed()) {
        heapAfterCollection();
      }
      assertThatThrownBy(forgotten::requireOpen).hasMessageContaining("closed");
    }
  }

  @Test
  void pendingTransfersHoldNoThreadAndLetTheCollectorRun() throws InterruptedException {
    try (Sluice cl = Driver.open()) {
      Program program = cl.programText(SOURCE).fallback(Fallback.ALWAYS).build();
      DeviceBuffer<int[]> y = cl.buffer(INT, 2);
      program.kernel("drain").args(y).launch();
      int threads = Thread.activeCount();
      IntStream.range(0, 300).forEach(i -> y.write(new int[] {i, i}));
      CompletableFuture<int[]> last = y.readAsync();
      heapAfterCollection();
      assertThat(Thread.activeCount() - threads).isLessThan(10);
      program.kernel("feed").args(cl.buffer(INT, 2)).launch();
      assertThat(last.join()).containsExactly(299, 299);
    }
  }

  @Test
  @Needs(Need.LARGE_BUFFERS)
  void transfersReachPastTwoGibibytes() {
    try (Sluice cl = Driver.open()) {
      int[] values = new Random(1).ints(1 << 21).toArray();
      long from = (1L << 29) - values.length / 2;
      DeviceBuffer<int[]> large = cl.buffer(INT, from + values.length);
      cl.finish();
      assertThat(Arrays.mismatch(large.write(from, values).read(from, values.length), values))
          .isEqualTo(-1);
    }
  }

  @Test
  @Needs(Need.CACHED_BINARIES)
  void aDamagedCacheCostsOnlyARebuild(@TempDir Path cache) throws IOException {
    System.setProperty("sluice.cache", cache.toString());
    try (Sluice cl = Driver.open()) {
      IntStream.range(0, 2).forEach(i -> job(cl));
      assertThat(cache.toFile().listFiles()).anyMatch(entry -> entry.length() > 1000);
      for (File entry : cache.toFile().listFiles()) {
        Files.write(
            entry.toPath(),
            Arrays.copyOf(Files.readAllBytes(entry.toPath()), (int) entry.length() / 2));
      }
      assertThat(job(cl)).containsExactly(11, 23);
    } finally {
      System.clearProperty("sluice.cache");
    }
  }
}
