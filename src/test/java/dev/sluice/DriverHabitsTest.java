package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.DeadlineException;
import dev.sluice.error.DependencyException;
import dev.sluice.error.DriverException;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.type.Fallback;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What OpenCL allows any driver to do, and some do. */
@Tag("bed")
class DriverHabitsTest extends OnDevice {
  private static final String SOURCE =
      """
      kernel void inc(global int *x) { x[get_global_id(0)] += 1; }
      kernel void dec(global int *x) { x[get_global_id(0)] -= 1; }
      kernel void slow(global volatile int *x, int rounds) { for (int i = 0; i < rounds; i++) *x += 1; }
      kernel void faulty(global int *x, int k) { *x += 1; }
      """;

  private final CompletableFuture<Boolean> unblocked = new CompletableFuture<>();

  @AfterEach
  void restoreTheDriver() {
    Calls.intercept(null);
    unblocked.complete(true);
  }

  @Test
  void kernelsOnSlicesKeepTheirResults() throws InterruptedException {
    KernelCall inc = build(SOURCE).kernel("inc").over(256);
    DeviceBuffer<int[]> x = cl.upload(new int[64 * 256]);
    IntStream.range(0, 64).forEach(row -> inc.args(x.slice(256L * row, 256)).launch());
    cl.finish();
    System.gc();
    Thread.sleep(200);
    assertThat(IntStream.of(x.read()).sum()).isEqualTo(16384);
  }

  @Test
  @Needs({Need.SPEED, Need.LONG_LOOPS})
  void aKernelOnASliceIsNotDisturbedByOtherUsesOfItsBuffer() throws InterruptedException {
    Program program = build(SOURCE);
    DeviceBuffer<int[]> x = cl.upload(new int[1024]);
    cl.finish();
    program.kernel("slow").args(x.slice(512, 1), 100_000_000).launch();
    Thread.sleep(20);
    x.write(3, new int[] {7});
    cl.fill(x.slice(4, 2), 8).launch();
    cl.copy(x.slice(3, 2), x.slice(1000, 2)).launch();
    assertThat(x.read(1000, 2)).containsExactly(7, 8);
    assertThat(x.read(512, 1)).containsExactly(100_000_000);
    cl.finish();
  }

  /** Makes the next call of this name block. The future completes when it does. */
  private CompletableFuture<Boolean> block(String call) {
    CompletableFuture<Boolean> blocked = new CompletableFuture<>();
    Calls.intercept(
        name -> name.equals(call) && blocked.complete(true) && !unblocked.join() ? -5 : 0);
    return blocked;
  }

  @ParameterizedTest
  @Timeout(30)
  @ValueSource(
      strings = {
        "clFlush",
        "clSetKernelArg",
        "clEnqueueNDRangeKernel",
        "clEnqueueWriteBuffer",
        "clCreateBuffer",
        "clCreateCommandQueue",
        "clWaitForEvents",
        "clRelease"
      })
  void aCallThatBlocksStopsNeitherOtherThreadsNorDeadlinesNorClose(String call) throws Exception {
    Program program = build(SOURCE);
    CompletableFuture<Boolean> blocked = block(call);
    CompletableFuture<DeviceBuffer<int[]>> first = new CompletableFuture<>();
    CompletableFuture<int[]> stopped =
        Driver.inBackground(
            () -> {
              first.complete(cl.upload(new int[] {1}));
              program.kernel("inc").args(first.join()).over(1).launch();
              return first.join().read();
            });
    CompletableFuture.anyOf(blocked, stopped).get();
    Calls.intercept(null);

    DeviceBuffer<int[]> other = cl.upload(new int[] {5});
    program.kernel("dec").args(other).over(1).launch();
    assertThat(other.read()).containsExactly(4);
    if (call.equals("clEnqueueNDRangeKernel")) {
      Event behind = program.kernel("inc").args(first.join()).over(1).launch();
      assertThatThrownBy(() -> behind.await(Duration.ofMillis(50)))
          .isInstanceOf(DeadlineException.class);
    }
    // Closing takes its whole second while the call blocks.
    if (call.equals("clFlush") || call.equals("clEnqueueNDRangeKernel")) {
      cl.close();
    }
  }

  @Test
  @Timeout(30)
  void aLaunchDoesNotWaitForAFlush() {
    KernelCall inc = build(SOURCE).kernel("inc").over(1).args(cl.buffer(INT, 1));
    Thread launcher = Thread.currentThread();
    AtomicInteger own = new AtomicInteger();
    Calls.intercept(
        name ->
            name.equals("clFlush") && Thread.currentThread() == launcher
                ? -own.incrementAndGet()
                : 0);
    IntStream.range(0, 40).forEach(i -> inc.launch());
    assertThat(own).hasValue(0);
  }

  @Test
  @Needs(Need.FAULTY_KERNELS)
  void aKernelThatFailsOnTheDeviceFailsItsEventWithTheDriversWords() {
    DeviceBuffer<int[]> x = cl.buffer(INT, 1);
    KernelCall faulty = build(SOURCE).kernel("faulty").args(x, 40);
    assertThatThrownBy(faulty.launch()::await)
        .isInstanceOf(DriverException.class)
        .hasMessageContainingAll("kernel faulty", "the kernel has hit a fault");
    assertThatThrownBy(x::read).isInstanceOf(DependencyException.class);
    x.write(new int[1]);
    faulty.arg(1, 0).launch();
    assertThat(x.read()).containsExactly(1);
  }

  @Test
  @Needs(Need.FAULTY_KERNELS)
  void soDoesOneInTheMiddleOfALoop() {
    DeviceBuffer<int[]> x = cl.buffer(INT, 1);
    KernelCall faulty = build(SOURCE).kernel("faulty").args(x, 0);
    IntStream.range(0, 100).forEach(k -> faulty.arg(1, k).launch());
    assertThatThrownBy(x::read).hasMessageContaining("the kernel has hit a fault");
  }

  @Test
  @Needs({Need.FAULTY_KERNELS, Need.COMPILER})
  void soDoesOneThatTheHostDrives() {
    KernelCall faulty =
        build(
                "kernel void faulty(global int *x, int k) { while (*x < k) { grid_barrier(); *x +="
                    + " 20; } }")
            .kernel("faulty");
    assertThatThrownBy(faulty.args(cl.buffer(INT, 1), 40).launch()::await)
        .hasMessageContaining("the kernel has hit a fault");
  }

  @Test
  @Needs(Need.NATIVE_DEVICE_ENQUEUE)
  void aProbeThatFailsInTheDriverChoosesTheFallback() {
    Calls.intercept(name -> name.equals("clCreateCommandQueueWithProperties") ? -6 : 0);
    DeviceBuffer<int[]> y = cl.buffer(INT, 1);
    KernelCall parent =
        build(
                "kernel void k(global int *y) { enqueue_kernel(get_default_queue(),"
                    + " CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ *y = 1; }); }")
            .kernel("k")
            .args(y);
    parent.launch();
    assertThat(y.read()).containsExactly(1);
    assertThat(parent.explain().toString()).contains("CL_OUT_OF_HOST_MEMORY");
  }

  @Test
  @Needs(Need.ROCM)
  void whenTheDriversQueueIsTooSmallTheAdviceWorks() {
    String source =
        "kernel void k(global int *y) { enqueue_kernel(get_default_queue(),"
            + " CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ atomic_inc(y); }); }";
    Function<Fallback, Event> run =
        fallback ->
            cl.programText(source)
                .fallback(fallback)
                .build()
                .kernel("k")
                .args(cl.buffer(INT, 2))
                .over(70_000)
                .launch();
    assertThatThrownBy(run.apply(Fallback.NEVER)::await)
        .hasMessageContaining("Fallback.ALWAYS")
        .hasMessageNotContaining("enlarge it");
    run.apply(Fallback.ALWAYS).await();
  }

  @Test
  @Needs(Need.SVM)
  void aKernelsListOfSharedMemoryIsRenewedAtEachLaunch() {
    KernelCall inc = build(SOURCE).kernel("inc").over(1);
    DeviceBuffer<int[]> plain = cl.buffer(INT, 1);
    try (DeviceBuffer<int[]> shared = cl.svmBuffer(INT, 1)) {
      inc.args(shared).launch().await();
    }
    cl.finish();
    inc.args(plain).launch();
    assertThat(plain.read()).containsExactly(1);
  }

  @Test
  @Needs({Need.SVM, Need.LONG_LOOPS})
  void andNothingOnTheListIsFreedBeforeTheLaunchHasEnded() {
    Program program = build(SOURCE);
    DeviceBuffer<int[]> kept = cl.svmBuffer(INT, 1);
    DeviceBuffer<int[]> closed = cl.svmBuffer(INT, 1);
    program.kernel("slow").args(closed, 30_000_000).launch();
    closed.close();
    program.kernel("slow").args(kept, 30_000_000).launch();
    program.kernel("inc").args(kept).over(1).launch();
    assertThat(kept.read()).containsExactly(30_000_001);
  }
}
