package dev.sluice.model;

import static dev.sluice.type.ElementType.INT;
import static java.util.Objects.requireNonNull;

import dev.sluice.Driver;
import dev.sluice.Event;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.algorithms.Algorithms;
import dev.sluice.error.CancelledException;
import dev.sluice.error.DeadlineException;
import dev.sluice.error.DependencyException;
import dev.sluice.error.SluiceException;
import dev.sluice.error.UsageException;
import dev.sluice.interop.Interop;
import dev.sluice.testbed.TestBed;
import dev.sluice.type.Fallback;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One open device. Each thread has a world of its own on it, and all take turns on one more. */
final class Session {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  final ModelRun.Settings settings;
  final Sluice cl;
  final boolean isBoard = System.getenv("SLUICE_TEST_BED") != null && TestBed.isBoard();
  final boolean isChecked;
  final boolean isProfiling;
  final Program plain;
  final Program pointers;
  final Algorithms algorithms;

  /** The name of the operation that this thread is in. */
  final ThreadLocal<String> operation = ThreadLocal.withInitial(() -> "the start");

  private final Report report;

  /** The last is the shared one. {@link #shared} guards it. */
  private final Player[] players;

  private final ReentrantLock shared = new ReentrantLock();
  private final Random[] dice;
  private volatile boolean isClosing;

  /** Every other session is checked, and every third is profiled. */
  Session(ModelRun.Settings settings, int number, Report report) {
    this.settings = settings;
    this.report = report;
    isChecked = number % 2 == 1 && !isBoard;
    isProfiling = number % 3 == 2;
    Sluice.Builder builder = Sluice.builder().timeout(settings.timeout());
    builder = isChecked ? builder : builder.unchecked();
    cl = (isProfiling ? builder.profiling() : builder).open();
    plain = build("plain.cl");
    pointers = isBoard ? plain : build("pointers.cl");
    algorithms = Algorithms.on(cl);
    Random seeds = new Random(settings.seed() * 1000 + number);
    dice =
        Stream.generate(() -> new Random(seeds.nextLong()))
            .limit(settings.threads())
            .toArray(Random[]::new);
    players =
        Stream.generate(() -> new Player(this, seeds.nextLong()))
            .limit(settings.threads() + 1L)
            .toArray(Player[]::new);
  }

  Program build(String file) {
    String name = "model/" + file;
    if (!isBoard) {
      // On an emulator with native channels, nothing can empty them after a failure.
      return cl.programResource(name)
          .fallback(
              file.equals("frames.cl") || file.equals("endless.cl")
                  ? Fallback.ALWAYS
                  : Fallback.AUTO)
          .build();
    }
    try (InputStream source = requireNonNull(Session.class.getResourceAsStream("/" + name))) {
      return Driver.program(cl, new String(source.readAllBytes(), StandardCharsets.UTF_8)).build();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits for a future, and throws its own exception. */
  static <T> T join(CompletableFuture<T> future) {
    try {
      return future.copy().orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException own
          ? own
          : new Difference("a future that never ends", "", e);
    }
  }

  private void onAllThreads(IntConsumer work) {
    IntStream.range(0, settings.threads())
        .mapToObj(
            thread ->
                CompletableFuture.runAsync(
                    () -> work.accept(thread), task -> new Thread(task).start()))
        .toList()
        .forEach(CompletableFuture::join);
  }

  /** Runs about so many operations, unless the run is over before, and all their checks. */
  void play(long operations, BooleanSupplier isOver) {
    int last = players.length - 1;
    onAllThreads(
        thread -> {
          for (long left = (operations + last - 1) / last;
              left > 0 && !isOver.getAsBoolean();
              left--) {
            if (dice[thread].nextInt(5) == 0 && shared.tryLock()) {
              try {
                play(last, players[last].draw(), dice[thread]);
              } finally {
                shared.unlock();
              }
            } else {
              play(thread, players[thread].draw(), dice[thread]);
            }
          }
        });
    for (int index = 0; index <= last; index++) {
      attempt(index, new Operation("settle", 1, players[index].world::settle), dice[0]);
    }
  }

  private void play(int index, Operation drawn, Random seeds) {
    report.count(drawn.name());
    attempt(index, drawn, seeds);
  }

  /** After a difference nothing is known of a world, so a new one takes its place. */
  private void attempt(int index, Operation drawn, Random seeds) {
    World world = players[index].world;
    operation.set(drawn.name());
    try {
      drawn.action().run();
      world.keepUp();
    } catch (RuntimeException e) {
      report.add(drawn.name(), e, world.history());
      world.close();
      players[index] = new Player(this, seeds.nextLong());
    }
  }

  /**
   * Leaves a failure that nobody waits for, which must not be lost. Then it closes the device while
   * all threads go on, which must end their calls and no more.
   */
  void close() {
    try {
      forgetFailures();
      Event unseen =
          Interop.calls(cl, "an unseen failure")
              .writes(cl.buffer(INT, 1))
              .launch(
                  raw -> {
                    throw new IllegalStateException("planted");
                  });
      Verdict.failing(Cause.RAW_CALLS).judge(cl::finish);
      Verdict.GOOD.judge(cl::finish);
      Verdict.failing(Cause.RAW_CALLS).judge(unseen::await);
    } catch (RuntimeException e) {
      report.add("finish", e, "");
    }
    CompletableFuture<Void> closed =
        CompletableFuture.runAsync(
            () -> {
              isClosing = true;
              cl.close();
            },
            CompletableFuture.delayedExecutor(dice[0].nextInt(30), TimeUnit.MILLISECONDS));
    onAllThreads(thread -> playUntilClosed(players[thread]));
    closed.join();
  }

  /** A wait tells one failure of a sequence, and leaves the others to {@code finish}. */
  private void forgetFailures() {
    try {
      cl.finish();
    } catch (DeadlineException e) {
      throw e;
    } catch (SluiceException e) {
      // The next call has none left.
    }
  }

  private void playUntilClosed(Player player) {
    try {
      while (true) {
        player.draw().action().run();
        player.world.keepUp();
      }
    } catch (RuntimeException e) {
      Throwable thrown = e instanceof Difference ? e.getCause() : e;
      Throwable root = thrown instanceof DependencyException ? thrown.getCause() : thrown;
      if (!isClosing || !(root instanceof CancelledException || root instanceof UsageException)) {
        report.add("a race with close()", e, player.world.history());
      }
    }
  }
}
