package dev.sluice.internal.runtime;

import dev.sluice.error.DeadlockException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.replay.CycleCount;
import dev.sluice.internal.runtime.replay.LeastDepths;
import dev.sluice.internal.runtime.replay.Recording;
import dev.sluice.internal.runtime.stage.Trial;
import dev.sluice.internal.runtime.workbench.WorkbenchLink;
import dev.sluice.type.Cycles;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Runs a command on a workbench only to measure it. After each run, the feeds and all that the
 * command writes are as they were.
 */
public final class Trials implements AutoCloseable {
  /** A design that loses packets at its declared depths is tried with channels of so many bytes. */
  private static final long AMPLE_BYTES = 1 << 20;

  private final Order order;
  private final WorkbenchLink bench;
  private final Supplier<List<Task>> command;
  private final ChannelGraph channels;
  private final List<String> uncounted;
  private final SavedState saved;

  /** Waits for the commands so far, and saves what the launches can change. */
  public Trials(
      Engine engine, LoadedProgram program, Footprint footprint, Supplier<List<Task>> command) {
    List<Launch> launches = footprint.launches();
    order = engine.order();
    bench = program.bench();
    this.command = command;
    channels = program.onDevice().built().channels();
    for (Launch launch : launches) {
      if (launch.program() != program.onDevice() && launch.kernel().usesChannels) {
        throw new UsageException("the kernel '" + launch.name() + "' is not from this workbench");
      }
    }
    uncounted =
        launches.stream()
            .filter(launch -> !launch.kernel().usesChannels)
            .map(Launch::name)
            .distinct()
            .toList();
    saved = new SavedState(engine, footprint);
    saved.save(program.onDevice().state());
  }

  private Optional<Recording> run(Trial trial) {
    order.awaitEnd(order.unfinished(), order.deadline());
    bench.begin(trial);
    List<Task> tasks = List.of();
    try {
      tasks = command.get();
      bench.release();
      order.await(tasks, order.deadline());
      bench.awaitRest();
      return bench.recording();
    } finally {
      end(tasks);
    }
  }

  /** No round of a loop may outlast its trial. */
  private void end(List<Task> tasks) {
    try {
      if (tasks.stream().filter(task -> order.cancel(List.of(task), "")).count() > 0) {
        tasks.forEach(task -> order.awaitEndThroughInterrupts(task, order.deadline()));
      }
    } finally {
      bench.end();
      saved.restore();
    }
  }

  private Optional<Recording> unlessStuck(Trial.Mode mode, long[] depths) {
    try {
      return run(Trial.of(mode, depths));
    } catch (DeadlockException e) {
      return Optional.empty();
    }
  }

  private boolean finishes(long[] depths) {
    try {
      run(Trial.of(Trial.Mode.EXACT, depths));
      return true;
    } catch (DeadlockException e) {
      return false;
    }
  }

  /** Returns the least depth of each channel, by its name. */
  public Map<String, Long> leastDepths() {
    Recording recording = growable();
    long[] ones = LongStream.generate(() -> 1).limit(recording.channels().size()).toArray();
    long[] depths = LeastDepths.of(recording, ones);
    if (channels.hasPolls()) {
      depths =
          lowered(
              Stream.of(depths, atLeast(depths, recording.depths()), atLeast(depths, ample()))
                  .filter(this::finishes)
                  .findFirst()
                  .orElseThrow(
                      () ->
                          new DeadlockException(
                              "deadlock: the design polls, and finishes with none of the fixed"
                                  + " depths that were tried")));
    }
    Map<String, Long> named = new LinkedHashMap<>();
    for (int ring = 0; ring < depths.length; ring++) {
      named.put(recording.channels().get(ring).name(), depths[ring]);
    }
    return Collections.unmodifiableMap(named);
  }

  private Recording growable() {
    try {
      return run(Trial.of(Trial.Mode.GROWABLE)).orElseThrow();
    } catch (DeadlockException e) {
      return (channels.hasPolls()
              ? unlessStuck(Trial.Mode.GROWABLE, ample())
              : Optional.<Recording>empty())
          .orElseThrow(() -> e);
    }
  }

  private long[] ample() {
    return channels.rings().stream()
        .mapToLong(ring -> Math.max(ring.depth(), AMPLE_BYTES / Math.max(1, ring.elementBytes())))
        .toArray();
  }

  private static long[] atLeast(long[] depths, long[] floors) {
    return IntStream.range(0, depths.length)
        .mapToLong(ring -> Math.max(depths[ring], ring < floors.length ? floors[ring] : 1))
        .toArray();
  }

  /**
   * What a stage that polls does depends on the depths, so only real runs can tell whether one may
   * be lower.
   */
  private long[] lowered(long[] depths) {
    for (long[] before = {}; !Arrays.equals(before, depths); ) {
      before = depths.clone();
      for (int ring = 0; ring < depths.length; ring++) {
        LeastDepths.lower(depths, ring, 1, this::finishes);
      }
    }
    return depths;
  }

  /** Counts the cycles with the declared depths, or throws the deadlock that they cause. */
  public Cycles cycles() {
    boolean polls = channels.hasPolls();
    Recording recording =
        run(Trial.of(polls ? Trial.Mode.LOCK_STEP : Trial.Mode.GROWABLE)).orElseThrow();
    if (recording.runs().isEmpty()) {
      throw new UsageException("no kernel with channels has run, so there are no cycles to count");
    }
    return CycleCount.of(
            recording,
            polls ? depths -> unlessStuck(Trial.Mode.LOCK_STEP, depths) : null,
            uncounted)
        .orElseThrow(() -> deadlock(recording));
  }

  /** Only a real run knows the lines at which the stages wait. */
  private DeadlockException deadlock(Recording recording) {
    String message = "deadlock: the design does not finish with its declared depths";
    try {
      run(Trial.of(Trial.Mode.EXACT, recording.depths()));
    } catch (DeadlockException e) {
      message = e.getMessage();
    }
    return new DeadlockException(
        message + recording.advice(LeastDepths.of(recording, recording.depths())));
  }

  @Override
  public void close() {
    saved.close();
  }
}
