package dev.sluice.stream;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.Driver;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.error.InterruptedWaitException;
import dev.sluice.error.KernelException;
import dev.sluice.error.UsageException;
import dev.sluice.type.DeviceInfo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Flow;
import java.util.concurrent.SubmissionPublisher;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Streams give what one pass over all the data gives. */
@Timeout(120)
class ChunkStreamTest extends OnDevice {
  private static final String STENCIL =
      """
      kernel void stencil(global const int *x, int size, int before, global int *y) {
        int i = get_global_id(0) + before;
        y[i - before] = (i >= 2 ? x[i - 2] : 0) + 3 * x[i] - (i + 3 < size ? x[i + 3] : 0);
      }
      """;

  private final int[] data = new Random(2).ints(1_000, -99, 99).toArray();
  private final int[] expected =
      IntStream.range(0, data.length)
          .map(
              i ->
                  (i >= 2 ? data[i - 2] : 0)
                      + 3 * data[i]
                      - (i + 3 < data.length ? data[i + 3] : 0))
          .toArray();
  private final ChunkStream<int[], int[]> shaped = ChunkStream.of(INT, INT).overlap(2, 3);

  static Function<Chunk<int[], int[]>, Event> stencil(Sluice cl) {
    KernelCall call = cl.programText(STENCIL).build().kernel("stencil");
    return chunk ->
        call.args(chunk.input(), chunk.input().size(), chunk.before(), chunk.output())
            .over(chunk.count())
            .groupSize(1)
            .launch();
  }

  /** Cuts the data at random, and spoils each array when the next is asked for. */
  private Iterator<int[]> pieces(int longest) {
    Random random = new Random(longest);
    return new Iterator<>() {
      int at;
      int[] last = {};

      @Override
      public boolean hasNext() {
        Arrays.fill(last, 1_000_000);
        return at < data.length;
      }

      @Override
      public int[] next() {
        last = Arrays.copyOfRange(data, at, Math.min(data.length, at + random.nextInt(longest)));
        at += last.length;
        return last;
      }
    };
  }

  private static int[] all(ChunkStream<int[], int[]> stream, Iterator<int[]> source) {
    List<int[]> parts = new ArrayList<>();
    stream.run(source, parts::add);
    return parts.stream().flatMapToInt(IntStream::of).toArray();
  }

  @Test
  void chunksOverlapHoweverTheDataIsCut() {
    Function<Chunk<int[], int[]>, Event> work = stencil(cl);
    for (int size : Need.SPEED.isMet() ? new int[] {1, 7, 100, 999, 5_000} : new int[] {100}) {
      ChunkStream<int[], int[]> stream = shaped.chunkSize(size).on(cl, work);
      int[] target = new int[data.length];
      assertThat(stream.runInto(data, target)).isEqualTo(data.length);
      assertThat(List.of(target, all(stream, pieces(3)), all(stream, pieces(400))))
          .containsOnly(expected);
      assertThat(all(stream, Collections.emptyIterator())).isEmpty();
    }
  }

  @Test
  void theBudgetBoundsTheBuffersAndTheSource() {
    AtomicInteger pulled = new AtomicInteger();
    List<Integer> ahead = new ArrayList<>();
    ChunkStream<int[], int[]> stream =
        ChunkStream.of(INT, INT)
            .budget(4 * 64 * 8)
            .on(cl, chunk -> cl.copy(chunk.input(), chunk.output()).launch());
    stream.run(
        Stream.generate(() -> new int[64])
            .peek(any -> pulled.incrementAndGet())
            .limit(30)
            .iterator(),
        result -> {
          assertThat(result).hasSize(64);
          ahead.add(pulled.get() - ahead.size());
        });
    assertThat(ahead).hasSize(30).allMatch(chunks -> chunks <= 4);
    assertThatThrownBy(() -> all(stream.chunkSize(1_000), pieces(9)))
        .hasMessageContaining("the budget is 2048");
  }

  @Test
  void aPipelineCarriesStateFromChunkToChunk() {
    Program program =
        channels(
                """
                channel int in, out;
                kernel void feed(global int *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(in, x[i]); }
                __attribute__((max_global_work_dim(0))) __attribute__((autorun))
                kernel void total(void) { for (int sum = 0;;) write_channel_intel(out, sum += read_channel_intel(in)); }
                kernel void drain(global int *y, int n) { for (int i = 0; i < n; i++) *y = read_channel_intel(out); }
                """)
            .build();
    ChunkStream<int[], int[]> totals =
        ChunkStream.of(INT, INT)
            .chunkSize(300)
            .outputSize(count -> 2)
            .on(
                cl,
                chunk -> {
                  chunk.limit(1);
                  return cl.pipeline(
                          program.kernel("feed").args(chunk.input(), chunk.count()),
                          program.kernel("drain").args(chunk.output(), chunk.count()))
                      .launch();
                });
    assertThat(all(totals, pieces(50)))
        .isEqualTo(
            IntStream.of(300, 600, 900, 1_000)
                .map(end -> Arrays.stream(data, 0, end).sum())
                .toArray());
  }

  @Test
  void aFileIsReplacedOnlyOnSuccess(@TempDir Path folder) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(4 * data.length).order(ByteOrder.nativeOrder());
    bytes.asIntBuffer().put(data);
    Path file = Files.write(folder.resolve("data"), bytes.array());
    assertThatThrownBy(
            () ->
                shaped
                    .chunkSize(300)
                    .on(cl, chunk -> cl.copy(chunk.input(), chunk.output()).launch())
                    .runInto(file, file))
        .isInstanceOf(UsageException.class);
    assertThat(file).hasBinaryContent(bytes.array());
    shaped.chunkSize(300).on(cl, stencil(cl)).runInto(file, file);
    bytes.asIntBuffer().put(expected);
    assertThat(file).hasBinaryContent(bytes.array());
    assertThat(folder.toFile().list()).containsExactly("data");
  }

  /** Takes results one by one, and cancels after so many. */
  private static CompletableFuture<int[]> collect(Flow.Publisher<int[]> publisher, int most) {
    CompletableFuture<int[]> done = new CompletableFuture<>();
    List<int[]> parts = new ArrayList<>();
    publisher.subscribe(
        new Flow.Subscriber<>() {
          Flow.Subscription subscription;

          @Override
          public void onSubscribe(Flow.Subscription given) {
            subscription = given;
            given.request(1);
          }

          @Override
          public void onNext(int[] part) {
            parts.add(part);
            if (parts.size() == most) {
              subscription.cancel();
              onComplete();
            } else {
              subscription.request(1);
            }
          }

          @Override
          public void onError(Throwable failure) {
            done.completeExceptionally(failure);
          }

          @Override
          public void onComplete() {
            done.complete(parts.stream().flatMapToInt(IntStream::of).toArray());
          }
        });
    return done;
  }

  @ParameterizedTest
  @ValueSource(strings = {"ends", "fails", "is cancelled"})
  void publishersPassOnTheEnd(String end) throws InterruptedException {
    SubmissionPublisher<int[]> source = new SubmissionPublisher<>();
    CompletableFuture<int[]> result =
        collect(
            shaped.chunkSize(300).on(cl, stencil(cl)).publish(source),
            end.equals("is cancelled") ? 2 : 99);
    while (!source.hasSubscribers()) {
      Thread.sleep(1);
    }
    source.submit(data);
    if (end.equals("ends")) {
      source.close();
      assertThat(result.join()).isEqualTo(expected);
    } else if (end.equals("fails")) {
      source.closeExceptionally(new IOException("gone"));
      assertThatThrownBy(result::join).hasCauseInstanceOf(IOException.class);
    } else {
      assertThat(result.join()).isEqualTo(Arrays.copyOf(expected, 600));
      while (source.hasSubscribers()) {
        Thread.sleep(1);
      }
    }
  }

  private static Function<Chunk<int[], int[]>, Event> then(
      Function<Chunk<int[], int[]>, Event> work, Runnable... after) {
    return work.andThen(
        event -> {
          Stream.of(after).forEach(Runnable::run);
          return event;
        });
  }

  private static void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  @Test
  @Tag("pair")
  void aPoolSharesBySpeedAndSurvivesADevice() {
    List<DeviceInfo> devices = Sluice.devices();

    Sluice other = Driver.builder().device(devices.get(devices.size() - 1)).open();
    Function<Chunk<int[], int[]>, Event> here = stencil(cl);
    Function<Chunk<int[], int[]>, Event> there = stencil(other);
    ChunkStream<int[], int[]> small = shaped.chunkSize(10);
    Set<Sluice> used = ConcurrentHashMap.newKeySet();
    assertThat(
            all(
                small
                    .on(cl, then(here, () -> used.add(cl), () -> pause(5)))
                    .on(other, then(there, () -> used.add(other), () -> pause(5))),
                pieces(30)))
        .isEqualTo(expected);
    assertThat(used).hasSize(2);

    AtomicInteger stuck = new AtomicInteger();
    assertThat(
            all(
                small
                    .on(cl, here)
                    .on(other, then(there, () -> pause(stuck.incrementAndGet() * 1_000_000L))),
                pieces(30)))
        .isEqualTo(expected);
    assertThat(stuck.get()).isLessThanOrEqualTo(2);

    assertThat(
            all(
                small.on(other, then(there, other::close)).on(cl, then(here, () -> pause(1))),
                pieces(30)))
        .isEqualTo(expected);
    other.close();
    assertThatThrownBy(() -> all(small.on(other, there).on(other, there), pieces(30)))
        .hasMessageContaining("closed");
  }

  @Test
  void failuresAndInterruptsReachTheCaller() {
    ChunkStream<int[], int[]> stream = shaped.chunkSize(100).on(cl, stencil(cl));
    assertThatThrownBy(() -> stream.runInto(data, new int[500]))
        .hasMessageContaining("more than the 500 int");
    assertThatThrownBy(
            () ->
                all(
                    stream,
                    Stream.<int[]>generate(
                            () -> {
                              throw new ArithmeticException();
                            })
                        .iterator()))
        .isInstanceOf(ArithmeticException.class);
    assertThatThrownBy(
            () ->
                stream.run(
                    Stream.generate(() -> data).iterator(),
                    result -> Thread.currentThread().interrupt()))
        .isInstanceOf(InterruptedWaitException.class);
    assertThat(Thread.interrupted()).isTrue();
    assertThatThrownBy(() -> all(shaped, pieces(9))).hasMessageContaining("no device");
  }

  @Test
  void aRunThatHasThrownLeavesNoFailureBehind() {
    KernelCall stray =
        cl.programText("kernel void stray(global int *y, int at) { y[at] = 1; }")
            .build()
            .kernel("stray");
    CountDownLatch launched = new CountDownLatch(2);
    ChunkStream<int[], int[]> stream =
        ChunkStream.of(INT, INT)
            .chunkSize(100)
            .on(
                cl,
                chunk -> {
                  Event last = stray.args(chunk.output(), chunk.start() * 2).launch();
                  if (chunk.start() > 0) {
                    launched.countDown();
                  }
                  return last;
                });
    // The first chunk is good, and its sink waits until two bad ones are under way.
    assertThatThrownBy(
            () ->
                stream.run(
                    List.of(new int[300]).iterator(),
                    result -> {
                      while (launched.getCount() > 0) {
                        pause(1);
                      }
                    }))
        .isInstanceOf(KernelException.class);
    cl.finish();
  }

  private ChunkStream<int[], int[]> copying(
      ChunkStream<int[], int[]> stream, Runnable inEachChunk) {
    return stream.on(
        cl,
        chunk -> {
          inEachChunk.run();
          return cl.copy(chunk.input(), chunk.output()).launch();
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  @Needs(Need.ONE_DRIVER)
  void closingTheSluiceEndsAStreamThatWaitsForItsSource(int devices) {
    ChunkStream<int[], int[]> one = copying(ChunkStream.of(INT, INT).chunkSize(2), () -> {});
    ChunkStream<int[], int[]> stream = devices == 1 ? one : copying(one, () -> {});
    Iterator<int[]> silent =
        Stream.<int[]>generate(
                () -> {
                  cl.close();
                  while (!Thread.interrupted()) {
                    LockSupport.park();
                  }
                  throw new IllegalStateException("the source was given up");
                })
            .iterator();
    assertThatThrownBy(() -> stream.run(silent, result -> {})).hasMessageContaining("closed");
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aTargetFileKeepsItsPermissionsAndIsPrivateUntilThen(@TempDir Path folder)
      throws IOException {
    Path source = Files.write(folder.resolve("source"), new byte[8]);
    Path target =
        Files.setPosixFilePermissions(
            Files.createFile(folder.resolve("target")),
            PosixFilePermissions.fromString("rwxrw----"));
    List<String> modes = new ArrayList<>();
    copying(ChunkStream.of(INT, INT).chunkSize(2), () -> modes.addAll(modesOf(folder, ".part")))
        .runInto(source, target);
    assertThat(modes).containsExactly("rw-------");
    assertThat(modesOf(folder, "target")).containsExactly("rwxrw----");
  }

  private static List<String> modesOf(Path folder, String ending) {
    List<String> modes = new ArrayList<>();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.filter(path -> path.toString().endsWith(ending)).toList()) {
        modes.add(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return modes;
  }
}
