package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.INT3;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.DeadlineException;
import dev.sluice.error.KernelException;
import dev.sluice.error.SluiceException;
import dev.sluice.error.UsageException;
import dev.sluice.type.Fallback;
import dev.sluice.type.Plan;
import dev.sluice.type.Profile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Flow;
import java.util.concurrent.SubmissionPublisher;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The host's ends of streams as queues, as publishers and subscribers, and while they are watched.
 */
@Needs(Need.ONE_DRIVER)
class HostEndTest {
  private static final String DOUBLING =
      """
      channel int in __attribute__((io("in")));
      channel int out __attribute__((io("out")));
      kernel void twice(void) { for (;;) write_channel_intel(out, 2 * read_channel_intel(in)); }
      """;

  private final Sluice cl = Driver.builder().fallback(Fallback.ALWAYS).checked().profiling().open();

  @AfterEach
  void close() {
    cl.close();
  }

  private Program program(String source) {
    return cl.programText(Driver.CHANNELS + source).build();
  }

  /** Collects so many arrays, and then cancels. */
  private static final class Collector implements Flow.Subscriber<int[]> {
    final List<Integer> got = new CopyOnWriteArrayList<>();
    final CompletableFuture<Boolean> done = new CompletableFuture<>();
    private long left;
    private Flow.Subscription subscription;

    Collector(Flow.Publisher<int[]> publisher, long arrays) {
      left = arrays;
      publisher.subscribe(this);
    }

    @Override
    public void onSubscribe(Flow.Subscription given) {
      subscription = given;
      given.request(left);
    }

    @Override
    public void onNext(int[] packets) {
      IntStream.of(packets).forEach(got::add);
      if (--left == 0) {
        subscription.cancel();
        onComplete();
      }
    }

    @Override
    public void onError(Throwable failure) {
      done.completeExceptionally(failure);
    }

    @Override
    public void onComplete() {
      done.complete(true);
    }
  }

  @Test
  void anOfferIsTakenWholeOrNotAtAllAndAPollGivesWhatIsThere() throws InterruptedException {
    Program program = program(DOUBLING);
    Pipe<int[]> out = program.io("out", INT, 4);
    assertThat(out.poll(4)).isEmpty();
    Pipe<int[]> in = program.io("in", INT, 4);
    assertThat(in.offer(new int[] {1, 2, 3})).isTrue();
    assertThat(in.offer(new int[] {8, 9})).isFalse();
    assertThatThrownBy(() -> in.offer(new int[5])).hasMessageContaining("never fit");
    assertThatThrownBy(() -> out.offer(new int[1])).isInstanceOf(UsageException.class);
    assertThatThrownBy(() -> in.poll(1)).isInstanceOf(UsageException.class);
    program.kernel("twice").launch();
    Driver.awaitThat(() -> out.count() == 3);
    in.end();
    assertThat(out.isDrained()).isFalse();
    assertThat(out.poll(4)).containsExactly(2, 4, 6);
    Driver.awaitThat(out::isDrained);
  }

  @Test
  void pollsAloneKeepAutorunKernelsGoing() throws InterruptedException {
    Pipe<int[]> out =
        program(
                """
                channel int out __attribute__((io("out")));
                __attribute__((autorun, max_global_work_dim(0)))
                kernel void count(void) { for (int i = 5;; i++) write_channel_intel(out, i); }
                """)
            .io("out", INT, 4);
    IntBuffer got = IntBuffer.allocate(10);
    Driver.awaitThat(() -> out.poll(got) >= 0 && !got.hasRemaining());
    assertThat(got.array()).isEqualTo(IntStream.range(5, 15).toArray());
  }

  /** The blocks pass through more memory than is ever made for them, and are cut at odd places. */
  @Test
  void largeBlocksKeepTheirContentWhileTheirMemoryIsUsedAgain() {
    Program program = program(DOUBLING);
    Pipe<int[]> in = program.io("in", INT, 300_001);
    Pipe<int[]> out = program.io("out", INT, 200_003);
    program.kernel("twice").launch();
    int length = 410_007;
    int blocks = 30;
    CompletableFuture<Boolean> writer =
        Driver.inBackground(
            () -> {
              for (int i = 0; i < blocks; i++) {
                in.write(IntStream.range(i * length, (i + 1) * length).toArray());
              }
              in.end();
              return true;
            });
    int[] got = new int[170_011];
    int seen = 0;
    for (int count; (count = out.read(got, 0, got.length)) > 0; seen += count) {
      int first = seen;
      assertThat(IntStream.range(0, count).filter(i -> got[i] != 2 * (first + i)).count()).isZero();
    }
    writer.join();
    assertThat(seen).isEqualTo(blocks * length);
  }

  @Test
  void readsFillAPartOfAnArrayOrOfABuffer() {
    Program program = program(DOUBLING.replace("int ", "int3 "));
    Pipe<int[]> in = program.io("in", INT3, 8);
    Pipe<int[]> out = program.io("out", INT3, 8);
    program.kernel("twice").launch();
    in.write(IntStream.rangeClosed(1, 12).toArray());
    in.end();
    int[] array = new int[5];
    assertThatThrownBy(() -> out.read(array, 3, 1)).isInstanceOf(UsageException.class);
    assertThat(out.read(array, 1, 1)).isOne();
    assertThat(array).containsExactly(0, 2, 4, 6, 0);
    ByteBuffer bytes = ByteBuffer.allocateDirect(20).order(ByteOrder.BIG_ENDIAN).position(4);
    assertThat(out.read(bytes)).isOne();
    assertThat(List.of(bytes.position(), bytes.getInt(4), bytes.getInt(12)))
        .containsExactly(20, 8, 12);
    IntBuffer ints = IntBuffer.allocate(9);
    assertThat(out.read(ints)).isEqualTo(2);
    assertThat(ints.position()).isEqualTo(6);
    assertThat(ints.array()).containsExactly(14, 16, 18, 20, 22, 24, 0, 0, 0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFlowPassesThroughAndEndsAsItsSourceDoes(boolean fails) {
    Program program = program(DOUBLING);
    PipeSubscriber<int[]> in = program.io("in", INT, 4).subscriber();
    Pipe<int[]> out = program.io("out", INT, 4);
    program.kernel("twice").launch();
    SubmissionPublisher<int[]> source = new SubmissionPublisher<>();
    source.subscribe(in);
    source.submit(IntStream.range(0, 100).toArray());
    Collector first = new Collector(out.publisher(1), 3);
    first.done.join();
    assertThat(first.got).containsExactly(0, 2, 4);
    Collector rest = new Collector(out.publisher(7), Long.MAX_VALUE);
    assertThatThrownBy(new Collector(out.publisher(1), 1).done::join)
        .hasMessageContaining("has a subscriber already");
    if (fails) {
      source.closeExceptionally(new IOException("no more"));
      assertThatThrownBy(rest.done::join).hasRootCauseMessage("no more");
      assertThatThrownBy(in.toFuture()::join).hasRootCauseMessage("no more");
    } else {
      source.close();
      rest.done.join();
      in.toFuture().join();
    }
    assertThat(rest.got).isEqualTo(IntStream.range(3, 100).mapToObj(i -> 2 * i).toList());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theResultsOfAnEarlierLaunchComeBeforeALaterFailure(boolean isOpen) {
    Program program =
        program(
            """
            channel int out __attribute__((io("out"))) __attribute__((depth(64)));
            kernel void send(global const int *x, int n) {
              for (int i = 0; i < n; i++) write_channel_intel(out, x[i]);
            }
            """);
    Pipe<int[]> early = isOpen ? program.io("out", INT, 4) : null;
    int[] values = IntStream.range(0, 20).toArray();
    KernelCall send = program.kernel("send");
    send.args(cl.upload(values), 20).launch().await();
    assertThatThrownBy(send.args(cl.upload(values), 21).launch()::await)
        .isInstanceOf(KernelException.class);
    Pipe<int[]> out = isOpen ? early : program.io("out", INT, 4);
    if (isOpen) {
      assertThatThrownBy(out::drain).isInstanceOf(KernelException.class);
      assertThat(out.poll(100)).isEqualTo(values);
      assertThatThrownBy(() -> out.poll(1)).isInstanceOf(SluiceException.class);
    } else {
      assertThat(out.drain()).isEqualTo(values);
    }
  }

  @Test
  void anEndThatIsOpenedAfterTheStartStillHoldsTheWriterBack() throws InterruptedException {
    Program program = program(DOUBLING);
    Pipe<int[]> in = program.io("in", INT, 16);
    KernelCall twice = program.kernel("twice");
    twice.launch();
    in.write(new int[1]);
    Driver.awaitThat(() -> channel(twice, "out").traffic() == 1);
    program.io("out", INT, 16).read(1);
    // Two rings, two ends, and an element in the stage.
    assertThatThrownBy(() -> in.write(new int[(2 * 4 + 2) * 16 + 2], Duration.ofMillis(500)))
        .isInstanceOf(DeadlineException.class);
  }

  private static Plan.Channel channel(KernelCall call, String name) {
    return call.explain().channels().stream()
        .filter(channel -> channel.name().equals(name))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void aRunningStreamShowsItsFillItsTimeAndItsRounds(@TempDir Path folder) throws Exception {
    Program program = program(DOUBLING);
    Pipe<int[]> in = program.io("in", INT, 4);
    Pipe<int[]> out = program.io("out", INT, 4);
    KernelCall twice = program.kernel("twice");
    Event live = twice.launch();
    in.write(new int[10]);
    Driver.awaitThat(() -> channel(twice, "out").traffic() == 10 && out.count() == 4);
    assertThat(channel(twice, "out").fill()).isEqualTo(6);
    assertThat(channel(twice, "in").fill()).isZero();
    assertThat(cl.profile().entries()).extracting(Profile.Entry::name).contains("kernel twice");
    cl.writeTrace(folder.resolve("trace.json"));
    assertThat(Files.readString(folder.resolve("trace.json"))).contains("a round of twice");
    in.end();
    assertThat(out.drain()).hasSize(10);
    live.await();
    assertThat(cl.profile().entries())
        .filteredOn(entry -> entry.name().equals("kernel twice"))
        .extracting(Profile.Entry::count)
        .containsExactly(1L);
  }
}
