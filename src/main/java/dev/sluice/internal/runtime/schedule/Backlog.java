package dev.sluice.internal.runtime.schedule;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.runtime.form.Wait;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.StageLaunch;
import dev.sluice.internal.runtime.stage.StageState;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What kernels that have ended have sent towards a server. The server works that off before its
 * launch ends, so that a later write to its buffers does not concern it. Stages can be busy for
 * ever, in a cycle or by polling, so the wait is bounded by the size of the backlog.
 */
final class Backlog {
  /** Each element may lead to so many on each channel on its way. */
  private static final long MOST_ANSWERS = 16;

  /** A stage that has polled so often with nothing moving does not want what waits for it. */
  private static final int MOST_POLLS = 16;

  /** Nor does one that has computed for so long. */
  private static final long MOST_NANOS = 1_000_000_000;

  private final ChannelState state;
  private final Runnable wake;
  final @Nullable StageLaunch launch;

  /**
   * The endless stages between those kernels and the server, the server too, and their channels.
   */
  private final List<StageInstance> way;

  /** The endless stages that give those something else, which they may have to wait for. */
  private final List<StageInstance> sources;

  private final Set<Ring> inputs = new HashSet<>();

  /** The inputs on the way, and what is written there. */
  private final Set<Ring> all = new HashSet<>();

  private final Set<Ring> sentTo = new HashSet<>();

  private long sent = -1;
  private long mostMovement;
  private long latestMovement;
  private int polls;

  private long movedAt = System.nanoTime();

  Backlog(ChannelState state, StageInstance server, Runnable wake) {
    this.state = state;
    this.wake = wake;
    launch = server.serving();
    Map<Boolean, List<StageInstance>> byEndless =
        state.component(server.component).stream()
            .collect(
                Collectors.partitioningBy(
                    stage -> stage.neverReturns() || stage.signature.autorun()));
    List<StageInstance> endless = requireNonNull(byEndless.get(true));
    List<StageInstance> finite = requireNonNull(byEndless.get(false));
    Set<StageInstance> fed =
        Graphs.reachable(finite, from -> endless.stream().filter(to -> feeds(from, to)).toList());
    Set<StageInstance> feeding =
        Graphs.reachable(
            List.of(server), to -> endless.stream().filter(from -> feeds(from, to)).toList());
    way = endless.stream().filter(fed::contains).filter(feeding::contains).toList();
    way.forEach(stage -> inputs.addAll(state.rings(stage, false)));
    finite.forEach(stage -> sentTo.addAll(state.rings(stage, true)));
    Set<Ring> written = new HashSet<>(sentTo);
    way.forEach(stage -> written.addAll(state.rings(stage, true)));
    inputs.retainAll(written);
    all.addAll(inputs);
    way.forEach(stage -> all.addAll(state.rings(stage, true)));
    sources = feeding.stream().filter(stage -> !way.contains(stage)).toList();
  }

  private boolean feeds(StageInstance from, StageInstance to) {
    return !Collections.disjoint(state.rings(from, true), state.rings(to, false));
  }

  private long waiting() {
    return inputs.stream().mapToLong(Ring::fill).sum();
  }

  /** Returns whether the server must go on. A growable ring that stops it gets more room. */
  boolean remains() {

    long movement = ChannelState.movement(all);
    long sentNow = sentTo.stream().mapToLong(Ring::written).sum();
    if (sent != sentNow) {
      sent = sentNow;
      mostMovement = movement + 2 * MOST_ANSWERS * all.size() * (waiting() + way.size());
      polls = 0;
    }
    boolean isStill =
        movement == latestMovement
            && Stream.concat(way.stream(), sources.stream())
                .noneMatch(stage -> stage.state() == StageState.STARTING);
    polls = isStill ? polls + 1 : 0;
    movedAt = isStill ? movedAt : System.nanoTime();
    latestMovement = movement;
    return movement < mostMovement
        && way.stream().filter(StageInstance::isLive).anyMatch(this::goesOn);
  }

  private boolean goesOn(StageInstance stage) {
    return switch (stage.progress()) {
      case WORKS ->
          state.program.built().channels().polls(stage.name())
              ? polls < MOST_POLLS
              : System.nanoTime() - movedAt < MOST_NANOS;
      case POLLS -> polls < MOST_POLLS && waiting() > 0;
      case WAITS -> canBeServed(stage.waiting());
    };
  }

  private boolean canBeServed(Wait wait) {
    return switch (wait.reason()) {
      case FULL -> waiting() > 0 && enlarge(state.rings.get(wait.ring()));
      case EMPTY ->
          !inputs.contains(state.rings.get(wait.ring()))
              && System.nanoTime() - movedAt < MOST_NANOS
              && sources.stream().anyMatch(source -> source.isLive() && source.canRun());
      default -> false;
    };
  }

  private boolean enlarge(Ring ring) {
    long wanted = ring.capacity() + MOST_ANSWERS * waiting();
    if (ring.exact
        || ring.isGated()
        || ring.pipe != null
        || inputs.contains(ring)
        || wanted * ring.elementBytes > RingGrowth.LARGEST_RING_BYTES) {
      return false;
    }
    ring.resize(wanted);
    wake.run();
    return true;
  }
}
