package dev.sluice;

import static dev.sluice.type.ElementType.LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.call.Calls;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls that overlap leave the process alive. */
@Needs(Need.ONE_DRIVER)
class RacesTest extends OnDevice {
  @AfterEach
  void stopIntercepting() {
    Calls.intercept(null);
  }

  @Test
  void manyThreadsMapTheSameBytes() {
    DeviceBuffer<int[]> x = cl.upload(new int[] {3});
    List<CompletableFuture<Integer>> sums =
        Stream.generate(
                () ->
                    Driver.inBackground(
                        () ->
                            IntStream.range(0, 2000)
                                .map(i -> x.mapForReading(ByteBuffer::getInt))
                                .sum()))
            .limit(4)
            .toList();
    assertThat(sums.stream().map(CompletableFuture::join)).containsOnly(6000);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCloseReleasesNothingDuringABuild(boolean isDerived) {
    String source = "kernel void k(global long *y) { *y = " + System.nanoTime() + "L; }";
    Runnable building =
        isDerived
            ? build(source).kernel("k").args(cl.buffer(LONG, 1)).stoppable()::launch
            : () -> build(source);
    List<String> during = new CopyOnWriteArrayList<>();
    Calls.intercept(
        name -> {
          if (name.equals("clBuildProgram")) {
            Calls.intercept(other -> during.add(other) ? 0 : -5);
            cl.close();
            Calls.intercept(null);
          }
          return 0;
        });
    Throwable failure = catchThrowable(building::run);
    assertThat(cl.isClosed()).isTrue();
    assertThat(during).doesNotContain("clRelease");
    assertThat(failure == null || failure instanceof UsageException).as("%s", failure).isTrue();
  }
}
