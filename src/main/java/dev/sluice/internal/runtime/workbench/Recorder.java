package dev.sluice.internal.runtime.workbench;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.stage.CallLog;
import dev.sluice.internal.runtime.placement.Topology;
import dev.sluice.internal.runtime.replay.Recording;
import dev.sluice.internal.runtime.replay.StageCalls;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.StageLaunch;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sorts the logs of the rounds by stage, into a {@link Recording}. */
final class Recorder {
  /** One launch of a stage, or all that an endless one does. */
  private static final class Take {
    final int number;
    final StageInstance stage;
    final @Nullable StageLaunch launch;
    final StageCalls calls;
    final List<Integer> after;
    boolean ended;
    long lastCycles;

    Take(int number, StageInstance stage, StageCalls calls, List<Integer> after) {
      this.number = number;
      this.stage = stage;
      this.calls = calls;
      this.after = after;
      launch = stage.serving();
    }
  }

  private final ChannelState state;
  private final StageCalls.Store store = new StageCalls.Store();
  private final List<Take> takes = new ArrayList<>();
  private final Map<StageInstance, Take> running = new HashMap<>();
  private final Map<StageInstance, Take> latestEnded = new LinkedHashMap<>();
  private final List<Long> fills;

  /** The rings that have had a feed or a tap in the place of a kernel. */
  private final Set<Ring> outside = new HashSet<>();

  /** Starts from the rings as they are. */
  Recorder(ChannelState state) {
    this.state = state;
    fills = state.rings.stream().map(Ring::fill).toList();
  }

  private Take take(StageInstance stage) {
    return running.computeIfAbsent(
        stage,
        key -> {
          Take take =
              new Take(
                  takes.size(),
                  stage,
                  new StageCalls(store),
                  latestEnded.values().stream()
                      .filter(earlier -> follows(stage, earlier))
                      .map(earlier -> earlier.number)
                      .toList());
          takes.add(take);
          return take;
        });
  }

  /**
   * A launch starts after the one before it of its kernel, and after those of earlier commands
   * whose buffers it needs.
   */
  private static boolean follows(StageInstance stage, Take earlier) {
    StageLaunch own = stage.serving();
    return earlier.stage == stage
        || (own != null
            && earlier.launch != null
            && own.group != earlier.launch.group
            && Topology.conflict(own.launch, earlier.launch.launch));
  }

  /** Takes the log of a round of these stages. */
  void add(List<StageInstance> listed, LongBuffer entries) {
    for (int i = 0; i < entries.limit(); ) {
      StageCalls calls = take(listed.get(CallLog.ring(entries.get(i++)))).calls;
      for (; i < entries.limit() && !CallLog.isTurn(entries.get(i)); i++) {
        calls.add(entries.get(i));
      }
    }
  }

  /** Notes rings that have a feed or a tap in the place of a kernel. */
  void noteOutside(Set<Ring> rings) {
    outside.addAll(rings);
  }

  /** Notes the end of a launch, while its stage still holds its state. */
  void ended(StageInstance stage) {
    Take take = take(stage);
    take.ended = true;
    take.lastCycles = stage.words.get("cycles");
    running.remove(stage);
    latestEnded.put(stage, take);
  }

  Recording finish() {
    takes.forEach(take -> take.calls.seal());
    // A reader that was launched late has had the ring after all.
    outside.removeIf(
        ring ->
            Stream.of(false, true)
                .allMatch(
                    writes ->
                        takes.stream().anyMatch(take -> take.calls.uses(ring.number, writes))));
    state.rings.stream()
        .filter(ring -> ring.hostEnd(true) || ring.hostEnd(false))
        .forEach(outside::add);
    Set<StageInstance> free = state.wiring.freeRunning();
    Set<String> names = new HashSet<>();
    return new Recording(
        takes.stream()
            .map(
                take ->
                    new Recording.Run(
                        name(take.stage),
                        duty(take, free),
                        take.calls,
                        take.ended ? take.lastCycles : take.stage.words.get("cycles"),
                        take.after,
                        overlaps(take)))
            .toList(),
        state.rings.stream()
            .map(
                ring ->
                    new Recording.Channel(
                        names.add(ring.name) ? ring.name : ring.name + "_" + ring.number,
                        ring.depth,
                        ring.elementBytes,
                        ring.number < fills.size() ? fills.get(ring.number) : 0,
                        outside.contains(ring)))
            .toList());
  }

  private static boolean overlaps(Take take) {
    return take.launch != null
        && take.launch.launch.range().groupItems() > 1
        && take.stage.staged.sites().stream().anyMatch(site -> site.reason() == Suspension.BARRIER);
  }

  private static String name(StageInstance stage) {
    List<Long> units = ChannelGraph.computeUnits(stage.staged.kernel());
    int dimensions = units.get(2) > 1 ? 3 : units.get(1) > 1 ? 2 : units.get(0) > 1 ? 1 : 0;
    return stage.name()
        + stage.computeId.stream()
            .limit(dimensions)
            .map(id -> "[" + id + "]")
            .collect(Collectors.joining());
  }

  private Recording.Duty duty(Take take, Set<StageInstance> free) {
    if (take.ended) {
      return Recording.Duty.ENDS;
    }
    if (free.contains(take.stage)) {
      return Recording.Duty.RUNS_FREE;
    }
    boolean leavesResults =
        take.stage.writesMemory()
            || outside.stream()
                .anyMatch(
                    ring ->
                        take.calls.uses(ring.number, true) || take.calls.uses(ring.number, false));
    return leavesResults ? Recording.Duty.DRAINS : Recording.Duty.SERVES;
  }
}
