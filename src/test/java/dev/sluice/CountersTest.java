package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.KernelException;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.type.Counters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The figures that a service reads of itself. */
@Timeout(120)
@Needs(Need.ONE_DRIVER)
class CountersTest {
  private static final String BUMP = "kernel void bump(global int *x, int at) { x[at]++; }";

  @AutoClose private final Sluice cl = Driver.builder().checked().profiling().open();

  @Test
  void countersFollowMemoryCommandsBuildsAndFailures() throws InterruptedException {
    DeviceBuffer<int[]> x = cl.upload(new int[1000]);
    cl.blankBuffer(INT, 50).close();
    assertThat(cl.counters())
        .extracting(Counters::bytesInUse, Counters::bytesPooled, Counters::builds)
        .containsExactly(4000L, 200L, 0L);
    KernelCall bump = cl.programText(BUMP).build().kernel("bump");
    assertThat(cl.counters().builds()).isPositive();
    x.mapForWriting(
        bytes -> {
          bump.args(x, 0).launch();
          bump.args(x, 1000).launch();
          assertThat(cl.counters())
              .extracting(Counters::commandsWaiting, Counters::commandsRunning, Counters::failures)
              .containsExactly(2L, 1L, 0L);
        });
    // Nothing else waits for the two launches.
    Driver.awaitThat(() -> cl.counters().failures() == 1);
    assertThat(cl.counters())
        .extracting(Counters::commandsWaiting, Counters::commandsRunning)
        .containsExactly(0L, 0L);
    assertThatThrownBy(cl::finish).isInstanceOf(KernelException.class);
  }

  @Test
  void theTimeOfALoopLeavesOutTheWaitsOfTheHost() {
    DeviceBuffer<int[]> x = cl.buffer(INT, 1);
    Command loop = cl.programText(BUMP).build().kernel("bump").args(x, 0).repeat(3);
    loop.launch().await();
    AtomicLong paused = new AtomicLong();
    Calls.intercept(
        name -> {
          if (name.equals("clEnqueueNDRangeKernel") && paused.get() == 0) {
            long before = System.nanoTime();
            LockSupport.parkNanos(1_000_000_000);
            paused.set(System.nanoTime() - before);
          }
          return 0;
        });
    try {
      assertThat(loop.launch().deviceTime().toNanos()).isPositive().isLessThan(paused.get());
    } finally {
      Calls.intercept(null);
    }
  }

  @Test
  void slicesOnOneTrackDoNotOverlap(@TempDir Path folder) throws IOException {
    KernelCall bump = cl.programText(BUMP).build().kernel("bump");
    List<DeviceBuffer<int[]>> buffers = List.of(cl.buffer(INT, 1), cl.buffer(INT, 1));
    for (int i = 0; i < 3000; i++) {
      bump.args(buffers.get(i % 2), 0).launch();
    }
    cl.writeTrace(folder.resolve("trace.json"));
    Map<String, Double> ends = new HashMap<>();
    List<MatchResult> slices =
        Pattern.compile("\"tid\":(\\d+),\"ts\":([^,]+),\"dur\":([^}]+)")
            .matcher(Files.readString(folder.resolve("trace.json")))
            .results()
            .sorted(Comparator.comparingDouble(slice -> Double.parseDouble(slice.group(2))))
            .toList();
    assertThat(slices)
        .hasSizeGreaterThanOrEqualTo(3000)
        .allSatisfy(
            slice -> {
              double start = Double.parseDouble(slice.group(2));
              assertThat(start).isGreaterThanOrEqualTo(ends.getOrDefault(slice.group(1), 0.0));
              ends.put(slice.group(1), start + Double.parseDouble(slice.group(3)));
            });
  }
}
