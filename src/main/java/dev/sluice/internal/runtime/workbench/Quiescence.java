package dev.sluice.internal.runtime.workbench;

import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.StageInstance;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Lets autorun kernels work off their feeds and fill their taps while the host waits, and tells
 * when they have come to rest.
 */
final class Quiescence {
  /**
   * After so many steps in which stages have only polled or run free, they are taken to do so for
   * ever.
   */
  private static final int PATIENCE = 50;

  private final ChannelState state;
  private final Feeds feeds;
  private final TappedRings taps;
  private final List<CompletableFuture<Boolean>> waiters = new ArrayList<>();
  private final Set<Integer> components = new HashSet<>();
  private Set<StageInstance> free = Set.of();
  private List<Ring> watched = List.of();
  private long movement;

  private int idleSteps;

  /**
   * The most idle steps after which a launch has still gone on, as one that polls with a time limit
   * does.
   */
  private int longest;

  Quiescence(ChannelState state, Feeds feeds, TappedRings taps) {
    this.feeds = feeds;
    this.taps = taps;
    this.state = state;
  }

  void add(CompletableFuture<Boolean> waiter) {
    waiters.add(waiter);
    Set<Ring> served = new HashSet<>(taps.rings());
    served.addAll(feeds.rings());
    state.stages.stream()
        .filter(stage -> !Collections.disjoint(state.rings(List.of(stage)), served))
        .forEach(stage -> components.add(stage.component));
    rewire();
  }

  /** Says that other stages may now be launched. */
  void rewire() {
    free = state.wiring.freeRunning();
    Set<Ring> endless = state.wiring.endlessStreams();
    watched =
        state.rings.stream()
            .filter(ring -> !endless.contains(ring) || taps.open().contains(ring))
            .toList();
    idleSteps = 0;
  }

  /** Notes that a launch has ended well. */
  void ended() {
    longest = Math.max(longest, idleSteps);
    idleSteps = 0;
  }

  /** Starts to count anew, since the stages have been given room. */
  void wake() {
    idleSteps = 0;
  }

  boolean wants(StageInstance stage) {
    return components.contains(stage.component);
  }

  /** Returns the stages that the host waits for, and that wait for room in a channel. */
  List<StageInstance> blocked() {
    return state.stages.stream()
        .filter(
            stage ->
                wants(stage)
                    && stage.isEndless()
                    && !free.contains(stage)
                    && stage.waiting().reason() == Suspension.FULL)
        .toList();
  }

  /** Counts a step, and returns whether nothing has been done for a long time. */
  boolean staysIdle() {
    long before = movement;
    movement = ChannelState.movement(watched);
    boolean works =
        state.stages.stream()
            .anyMatch(
                stage ->
                    stage.state().hasStarted()
                        && !free.contains(stage)
                        && (stage.state().serves() || wants(stage))
                        && stage.waiting().reason() == Suspension.FUEL);
    boolean goesOn = works || movement != before;
    longest =
        goesOn && state.stages.stream().anyMatch(StageInstance::isFinite)
            ? Math.max(longest, idleSteps)
            : longest;
    idleSteps = goesOn ? 0 : idleSteps + 1;
    return idleSteps > PATIENCE + 4L * longest;
  }

  /** Ends the host's waits. */
  void reach(@Nullable RuntimeException failure) {
    for (CompletableFuture<Boolean> waiter : waiters) {
      if (failure == null) {
        waiter.complete(true);
      } else {
        waiter.completeExceptionally(failure);
      }
    }
    waiters.clear();
    components.clear();
  }
}
