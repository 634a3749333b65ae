package dev.sluice.internal.runtime.stage;

import dev.sluice.internal.compiler.strategy.Stage;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.placement.Placer;
import dev.sluice.internal.runtime.ring.Ring;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Which stage stands at which end of a ring, as exactly as the code tells for each compute unit.
 */
public final class Wiring {
  private record End(StageInstance stage, @Nullable Launch launch, boolean writes) {}

  private final ChannelState state;
  private final Placer placer;
  private final Map<End, Optional<Set<Ring>>> known = new HashMap<>();

  Wiring(ChannelState state, Placer placer) {
    this.state = state;
    this.placer = placer;
  }

  /**
   * Returns the rings that an autorun kernel or a launched one writes or reads, unless that shows
   * only as it runs.
   */
  public Optional<Set<Ring>> exactly(StageInstance stage, boolean writes) {
    if (known.size() > 8 * state.stages.size()) {
      known.keySet().removeIf(end -> end.launch != null);
    }
    return known.computeIfAbsent(
        new End(stage, stage.launch(), writes),
        end ->
            placer
                .rings(
                    placer.stage(
                        stage.number,
                        stage.name(),
                        stage.computeId,
                        Stage.Status.RUNNING,
                        stage.launch()),
                    writes)
                .map(
                    numbers -> numbers.stream().map(state.rings::get).collect(Collectors.toSet())));
  }

  /** Returns the rings that a stage may write or read. */
  public Collection<Ring> rings(StageInstance stage, boolean writes) {
    Optional<Set<Ring>> exact =
        stage.signature.autorun() || stage.launch() != null
            ? exactly(stage, writes)
            : Optional.empty();
    return exact.isPresent() ? exact.get() : state.rings(stage, writes);
  }

  /**
   * Returns the endless stages that would go on for ever by themselves: timers, generators, and
   * what only they feed.
   */
  public Set<StageInstance> freeRunning() {
    Set<StageInstance> free = new HashSet<>();
    Set<Ring> endless = new HashSet<>();
    for (int before = -1; before < free.size(); ) {
      before = free.size();
      for (StageInstance stage : state.stages) {
        if (stage.isEndless()
            && !free.contains(stage)
            && endless.containsAll(rings(stage, false))) {
          free.add(stage);
          endless.addAll(rings(stage, true));
        }
      }
    }
    return free;
  }

  /** Returns the rings that free-running stages write. */
  public Set<Ring> endlessStreams() {
    return freeRunning().stream()
        .flatMap(stage -> rings(stage, true).stream())
        .collect(Collectors.toSet());
  }
}
