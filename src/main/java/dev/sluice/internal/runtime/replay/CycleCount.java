package dev.sluice.internal.runtime.replay;

import dev.sluice.internal.order.trace.TraceEvents;
import dev.sluice.type.Cycles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The cycles of a recording with its declared depths, and with depths at which no writer waits.
 * Immutable.
 */
public final class CycleCount implements Cycles {
  private record StageLine(String name, long working, long waiting) implements Stage {}

  private record ChannelLine(
      String name,
      long depth,
      long fullStalls,
      long emptyStalls,
      long stallFreeDepth,
      long fastestDepth)
      implements Channel {}

  /** A design that polls is run again with greater depths at most so often. */
  private static final int MOST_ROUNDS = 6;

  private static final long MOST_REPLAYED_CALLS = 1L << 29;

  private final Recording recording;
  private final long count;
  private final long stallFreeCount;
  private final List<Stage> stages;
  private final List<Channel> channels = new ArrayList<>();
  private final List<String> uncounted;

  /** The channels on which a writer waits even with the greater depths. */
  private final Set<String> incurable = new HashSet<>();

  private CycleCount(
      Recording recording, Timing declared, Timing deep, long[] fastest, List<String> uncounted) {
    this.recording = recording;
    this.uncounted = uncounted;
    count = declared.total();
    stallFreeCount = deep.total();
    Map<String, Stage> byName = new LinkedHashMap<>();
    // Of stages that work equally long, one that is launched is named first.
    IntStream.range(0, recording.runs().size())
        .boxed()
        .sorted(Comparator.comparing(run -> recording.runs().get(run).duty()))
        .forEach(
            run -> {
              Timing.Clock clock = declared.clocks[run];
              String name = recording.runs().get(run).name();
              byName.merge(
                  name,
                  new StageLine(
                      name,
                      Math.max(0, Math.min(count, clock.end) - clock.start - clock.waited),
                      clock.waited),
                  (a, b) ->
                      new StageLine(name, a.working() + b.working(), a.waiting() + b.waiting()));
            });
    stages =
        byName.values().stream()
            .sorted(Comparator.comparingLong(Stage::working).reversed())
            .toList();
    BitSet used = new BitSet();
    recording.runs().forEach(run -> run.calls().ends().forEach(end -> used.set(end / 2)));
    used.stream()
        .forEach(
            ring -> {
              Recording.Channel channel = recording.channels().get(ring);
              int writer = StageCalls.end(ring, true);
              channels.add(
                  new ChannelLine(
                      channel.name(),
                      channel.depth(),
                      declared.stalls[writer],
                      declared.stalls[StageCalls.end(ring, false)],
                      deep.depths[ring],
                      fastest[ring]));
              if (deep.stalls[writer] > 0) {
                incurable.add(channel.name());
              }
            });
  }

  /**
   * Returns the count, unless the recording deadlocks with its declared depths.
   *
   * @param again records the design with other depths, if those can change its calls
   * @param uncounted the kernels of the run that are no stages
   */
  public static Optional<Cycles> of(
      Recording recording,
      @Nullable Function<long[], Optional<Recording>> again,
      List<String> uncounted) {
    Timing declared = new Timing(recording, recording.depths(), false, null);
    if (!declared.finishes) {
      return Optional.empty();
    }
    Timing deep = declared;
    Recording latest = recording;
    for (int round = 0; round < MOST_ROUNDS && deep.stallsOnFull(); round++) {
      Timing deeper = new Timing(latest, deep.depths, true, null);
      if (again == null) {
        deep = deeper;
        break;
      }
      Recording next =
          Arrays.equals(deeper.depths, deep.depths)
              ? null
              : again.apply(deeper.depths).orElse(null);
      Timing real = next == null ? null : new Timing(next, deeper.depths, false, null);
      if (next == null || real == null || !real.finishes) {
        break;
      }
      latest = next;
      deep = real;
    }
    long[] fastest =
        deep.total() >= declared.total()
            ? declared.depths
            : again == null ? fastest(recording, deep) : deep.depths;
    return Optional.of(new CycleCount(recording, declared, deep, fastest, uncounted));
  }

  /**
   * Lowers the depths that take the most memory first, as far as that costs no cycle, and as long
   * as the replays are allowed to take.
   */
  private static long[] fastest(Recording recording, Timing deep) {
    long[] depths = deep.depths.clone();
    long[] replays = {
      MOST_REPLAYED_CALLS
          / (1 + recording.runs().stream().mapToLong(run -> run.calls().count()).sum())
    };
    Predicate<long[]> isAsFast =
        tried ->
            replays[0]-- > 0 && new Timing(recording, tried, false, null).total() == deep.total();
    long[] declared = recording.depths();
    IntStream.range(0, depths.length)
        .boxed()
        .sorted(
            Comparator.comparingLong(
                ring ->
                    (declared[ring] - deep.depths[ring])
                        * recording.channels().get(ring).elementBytes()))
        .forEach(ring -> LeastDepths.lower(depths, ring, declared[ring], isAsFast));
    return depths;
  }

  @Override
  public long count() {
    return count;
  }

  @Override
  public long stallFreeCount() {
    return stallFreeCount;
  }

  @Override
  public List<Stage> stages() {
    return stages;
  }

  @Override
  public List<Channel> channels() {
    return List.copyOf(channels);
  }

  @Override
  public void writeTrace(Path file) {
    TraceEvents.write(file, CycleTrace.of(recording, count));
  }

  @Override
  public String toString() {
    StringJoiner text =
        new StringJoiner("\n")
            .add("cycles = " + count)
            .add(
                "This is a model of an ideal pipeline, with no latencies and no waits for memory."
                    + " It is a lower bound for Intel's compiler, whose rules it follows.");
    if (!uncounted.isEmpty()) {
      text.add("Kernels without channels are not counted: " + String.join(", ", uncounted) + ".");
    }
    text.add(
        "The limiting stage is '"
            + limitingStage()
            + "', which works in "
            + stages.get(0).working()
            + " cycles.");
    stages.forEach(
        stage ->
            text.add(
                "stage "
                    + stage.name()
                    + ": works "
                    + stage.working()
                    + ", waits "
                    + stage.waiting()));
    for (Channel channel : channels) {
      text.add(
          "channel "
              + channel.name()
              + ": depth "
              + channel.depth()
              + "; stalls: "
              + channel.fullStalls()
              + " on full, "
              + channel.emptyStalls()
              + " on empty"
              + (channel.stallFreeDepth() > channel.depth()
                  ? "; stall-free depth " + channel.stallFreeDepth()
                  : channel.fullStalls() > 0 && !incurable.contains(channel.name())
                      ? "; only backed up"
                      : "")
              + (incurable.contains(channel.name())
                  ? "; no depth was found that keeps its writer from waiting"
                  : ""));
    }
    if (channels.stream().anyMatch(channel -> channel.stallFreeDepth() > channel.depth())) {
      text.add(
          stallFreeCount < count
              ? "Deeper channels bring it down to "
                  + stallFreeCount
                  + " cycles. For that, it is enough to have "
                  + channels.stream()
                      .filter(channel -> channel.fastestDepth() > channel.depth())
                      .map(channel -> Recording.depthOn(channel.fastestDepth(), channel.name()))
                      .collect(Collectors.joining(", "))
                  + "."
              : "Deeper channels save no cycle.");
    }
    return text.toString();
  }
}
