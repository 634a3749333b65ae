package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.algorithms.Algorithms;
import dev.sluice.stream.ChunkStream;
import dev.sluice.type.Fallback;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.SubmissionPublisher;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What a long-running service needs: figures while it runs, and streams that it can leave. */
@Tag("driver")
@Timeout(120)
@Needs({Need.COMPILER, Need.ONE_DRIVER})
class ServiceTest {
  private final Sluice cl = Driver.builder().profiling().fallback(Fallback.ALWAYS).open();

  @AfterEach
  void close() {
    cl.close();
  }

  private Duration allKernels() {
    return cl.profile().entries().stream()
        .filter(entry -> entry.name().startsWith("kernel"))
        .map(entry -> entry.total())
        .reduce(Duration.ZERO, Duration::plus);
  }

  @Test
  void aProfileDoesNotWaitForALiveStream() {
    Program program =
        cl.programText(
                Driver.CHANNELS
                    + """
                    channel int in __attribute__((io("in")));
                    channel int out __attribute__((io("out")));
                    kernel void twice(void) { for (;;) write_channel_intel(out, 2 * read_channel_intel(in)); }
                    kernel void prepare(global int *y) { *y = 1; }
                    """)
            .build();
    Pipe<int[]> in = program.io("in", INT, 4);
    Pipe<int[]> out = program.io("out", INT, 4);
    program.kernel("twice").launch();
    program.kernel("prepare").args(cl.buffer(INT, 1)).launch();
    assertThat(cl.profile().toString()).contains("kernel prepare");
    in.write(new int[] {21});
    assertThat(out.read(1)).containsExactly(42);
  }

  @Test
  void theTimeOfAPipelineIsThatOfItsKernels() {
    Program program =
        cl.programText(
                Driver.CHANNELS
                    + """
                    channel int c;
                    kernel void put(int n) { for (int i = 0; i < n; i++) write_channel_intel(c, i); }
                    kernel void take(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(c); }
                    """)
            .build();
    Pipeline both =
        cl.pipeline(
            program.kernel("put").args(100), program.kernel("take").args(cl.buffer(INT, 100), 100));
    assertThat(both.repeat(3).launch().deviceTime()).isPositive().isEqualTo(allKernels());
  }

  @Test
  void theTimeOfASortIsThatOfAllItsKernels() {
    DeviceBuffer<int[]> keys = cl.upload(new Random(1).ints(1 << 16).toArray());
    assertThat(Algorithms.on(cl).sort(keys).deviceTime()).isGreaterThanOrEqualTo(allKernels());
  }

  @Test
  void aSubscriberThatCancelsIsNotInterrupted() throws Exception {
    CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
    try (SubmissionPublisher<int[]> source = new SubmissionPublisher<>()) {
      ChunkStream.of(INT, INT)
          .chunkSize(4)
          .on(cl, chunk -> cl.copy(chunk.input(), chunk.output()).launch())
          .publish(source)
          .subscribe(
              new Flow.Subscriber<int[]>() {
                private Flow.Subscription subscription;

                @Override
                public void onSubscribe(Flow.Subscription given) {
                  subscription = given;
                  given.request(1);
                }

                @Override
                public void onNext(int[] result) {
                  subscription.cancel();
                  interrupted.complete(Thread.currentThread().isInterrupted());
                }

                @Override
                public void onError(Throwable cause) {
                  interrupted.completeExceptionally(cause);
                }

                @Override
                public void onComplete() {
                  interrupted.cancel(false);
                }
              });
      Driver.awaitThat(source::hasSubscribers);
      for (int i = 0; i < 8; i++) {
        source.submit(new int[4]);
      }
      assertThat(interrupted.get()).isFalse();
    }
  }
}
