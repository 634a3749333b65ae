package example;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Sluice;
import dev.sluice.algorithms.Algorithms;
import dev.sluice.algorithms.Expression;
import dev.sluice.algorithms.Operator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** All virtual threads here share one carrier; see the pom. */
@Timeout(120)
class VirtualThreadTest {
  @AutoClose private final Sluice cl = Sluice.open();

  @AutoClose("shutdownNow")
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();

  private final KernelCall twice =
      cl.programText("kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }")
          .build()
          .kernel("twice");

  private void expectOfEach(int requests, IntUnaryOperator request, IntUnaryOperator expected)
      throws Exception {
    List<Future<Integer>> answers =
        threads.invokeAll(
            IntStream.range(0, requests)
                .<Callable<Integer>>mapToObj(i -> () -> request.applyAsInt(i))
                .toList());
    for (int i = 0; i < requests; i++) {
      assertThat(answers.get(i).get()).isEqualTo(expected.applyAsInt(i));
    }
  }

  @Test
  void tenThousandThreadsEachGetTheirOwnAnswer() throws Exception {
    expectOfEach(
        10_000,
        i -> {
          try (DeviceBuffer<int[]> x = cl.upload(new int[] {0, i})) {
            twice.args(x).over(2).launch();
            return x.read()[1];
          }
        },
        i -> 2 * i);
  }

  @Test
  void threadsShareTheFirstBuildsOfTheAlgorithms() throws Exception {
    Algorithms algorithms = Algorithms.on(cl);
    expectOfEach(
        200,
        i -> algorithms.reduce(Expression.of("n + i").with("n", i).over(3), Operator.SUM, INT)[0],
        i -> 3 * i + 3);
  }

  @Test
  void noWaitKeepsTheCarrier() throws Exception {
    DeviceBuffer<int[]> x = cl.upload(new int[1 << 20]).write(0, new int[] {21});
    CountDownLatch started = new CountDownLatch(6);
    List<Future<Integer>> answers = new ArrayList<>();
    // Until the mapping ends, no command on the buffer can run.
    x.mapForWriting(
        bytes -> {
          Event doubled = twice.args(x).over(1).launch();
          List<Runnable> waits =
              List.of(
                  doubled::await,
                  cl::finish,
                  x::read,
                  () -> x.read(0, 1),
                  () -> x.mapSegmentForReading(segment -> 0),
                  () -> Algorithms.on(cl).reduce(x, Operator.MAX));
          for (Runnable wait : waits) {
            answers.add(
                threads.submit(
                    () -> {
                      started.countDown();
                      wait.run();
                      return x.read(0, 1)[0];
                    }));
          }
          assertThat(
                  threads.submit(
                      () -> {
                        started.await();
                        return cl.upload(new int[] {7}).read()[0];
                      }))
              .succeedsWithin(Duration.ofMinutes(1))
              .isEqualTo(7);
          assertThat(answers).noneMatch(Future::isDone);
        });
    for (Future<Integer> answer : answers) {
      assertThat(answer.get()).isEqualTo(42);
    }
  }
}
