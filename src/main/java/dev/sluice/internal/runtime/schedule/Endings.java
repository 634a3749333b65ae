package dev.sluice.internal.runtime.schedule;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.order.Order;
import dev.sluice.internal.runtime.form.KernelTime;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.LaunchGroup;
import dev.sluice.internal.runtime.stage.LiveProfile;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.StageLaunch;
import dev.sluice.internal.runtime.stage.StageObserver;
import dev.sluice.internal.runtime.stage.StageState;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Ends launches, well or not. A failure ends the launch's whole pipeline and every running launch
 * on the same channels, empties those channels, and restarts the autorun kernels on them.
 */
final class Endings {
  private final ChannelState state;
  private final Order order;
  private final Histories histories;
  private final Ownership ownership;
  private final HostPump host;

  /** Whether a queued launch may have been refused since the last look. */
  boolean hasRefusals;

  Endings(
      ChannelState state, Order order, Histories histories, Ownership ownership, HostPump host) {
    this.host = host;
    this.state = state;
    this.order = order;
    this.histories = histories;
    this.ownership = ownership;
  }

  /** Ends the launch of a stage well, by a change of the stage's state. */
  void succeed(StageInstance stage, Consumer<StageInstance> change) {
    StageLaunch own = requireNonNull(stage.serving());
    change.accept(stage);
    order.locked(
        () -> {
          if (own.task.cancellation() == null) {
            finish(own, null);
          }
        });
    RuntimeException cancellation = own.task.cancellation();
    if (cancellation != null) {
      // It has come at the last moment, and must still do all that a cancel does.
      histories.forget(own);
      if (ownership.isBehindOthers(own.group, Set.of()) && serving(Set.of(own.group)).isEmpty()) {
        lose(own.group, cancellation);
      } else {
        halt(Set.of(own.group), List.of(), cancellation);
      }
      finish(own, cancellation);
    }
  }

  private void finish(StageLaunch own, @Nullable RuntimeException failure) {
    own.task.clearStall();
    if (order.isProfiling()) {
      own.task.measuredAs(settledTimes(state.component(state.stage(own.launch.name()).component)));
      LiveProfile.update(state, order.timeline());
    }
    order.finish(own.task, failure);
  }

  /** Returns the kernels' times that no launch still adds to, by their names in a profile. */
  private static Map<String, Long> settledTimes(List<StageInstance> connected) {
    boolean over = connected.stream().noneMatch(stage -> stage.state().serves());
    Set<KernelTime> running =
        connected.stream()
            .filter(stage -> stage.state().serves() || (stage.signature.autorun() && !over))
            .map(stage -> stage.activity.time)
            .collect(Collectors.toSet());
    Map<String, Long> times = new HashMap<>();
    for (StageInstance stage : connected) {
      KernelTime time = stage.activity.time;
      long nanos = running.contains(time) ? 0 : time.report();
      if (nanos > 0) {
        times.merge(time.entry(), nanos, Long::sum);
      }
    }
    return times;
  }

  /** Ends the launches that were cancelled, or whose buffers or channels have met a failure. */
  void dropRefused() {
    for (StageInstance stage : state.stages) {
      RuntimeException refusal = stage.serving() == null ? null : stage.serving().refusal();
      if (refusal != null) {
        fail(List.of(stage), refusal);
      }
    }
    Map<LaunchGroup, RuntimeException> refused = new LinkedHashMap<>();
    if (hasRefusals) {
      hasRefusals = false;
      state.stages.stream()
          .flatMap(stage -> stage.queue.stream())
          .forEach(
              own ->
                  Optional.ofNullable(own.refusal())
                      .ifPresent(refusal -> refused.putIfAbsent(own.group, refusal)));
    }
    do {
      refuse(refused);
      letFailuresPass((earlier, loss) -> false);
      refused.clear();
      refused.putAll(ownership.refusals());
    } while (!refused.isEmpty());
  }

  /** Lets the failures act that wait only for calls which yield. Returns whether there was one. */
  boolean letFailuresPass(BiPredicate<LaunchGroup, Ownership.Loss> yields) {
    List<Ownership.Loss> due = ownership.takeDue(yields);
    due.forEach(loss -> halt(Set.of(loss.group()), List.of(), loss.failure()));
    return !due.isEmpty();
  }

  /** Ends launches that wait in their queues. Their channels stay as they are until their turn. */
  private void refuse(Map<LaunchGroup, RuntimeException> refused) {
    refused.forEach(
        (group, failure) -> {
          if (serving(Set.of(group)).isEmpty()) {
            lose(group, failure);
          } else {
            fail(serving(Set.of(group)), failure);
          }
        });
  }

  /**
   * Ends the launches of a call, and takes back their elements. Its channels are emptied in its
   * turn.
   */
  private void lose(LaunchGroup group, RuntimeException failure) {
    List<StageInstance> stages = serving(Set.of(group));
    if (!stages.isEmpty()) {
      state.settle();
      state.observer().halted(stages, Set.of(), failure);
    }
    ownership.lose(group, failure);
    for (StageInstance stage : stages) {
      StageLaunch own = requireNonNull(stage.serving());
      own.firstElements.forEach(host::retract);
      histories.forget(own);
      stage.reset();
      finish(own, failure);
    }
    drop(group, failure);
  }

  /** Returns whether no other launch has seen anything of a running call. */
  private boolean isUnseen(LaunchGroup group) {
    List<StageInstance> own = serving(Set.of(group));
    return !state.isTraced()
        && group.launches().stream().noneMatch(launch -> launch.task.hasEnded())
        && own.stream().allMatch(stage -> isUnseen(stage, own));
  }

  private boolean isUnseen(StageInstance stage, List<StageInstance> own) {
    return requireNonNull(stage.serving()).firstElements.entrySet().stream()
            .allMatch(first -> first.getKey().canRetract(first.getValue()))
        && state.component(stage.component).stream()
            .allMatch(
                other -> own.contains(other) || Collections.disjoint(other.sweeps, stage.sweeps));
  }

  private void drop(LaunchGroup group, RuntimeException failure) {
    for (StageLaunch own : group.launches()) {
      if (state.stage(own.launch.name()).queue.remove(own)) {
        histories.forget(own);
        order.finish(own.task, Objects.requireNonNullElse(own.refusal(), failure));
      }
    }
  }

  /** Must come before any result leaves the scheduler. Returns whether a stage has failed. */
  boolean failObjected() {
    boolean any = false;
    while (state.observer().mayObject()) {
      Optional<StageObserver.Objection> objection = state.observer().objection();
      objection.ifPresent(found -> fail(found.stages(), found.failure()));
      any |= objection.isPresent();
    }
    return any;
  }

  /**
   * Fails the launches that some stages serve. Earlier launches go on, if they have seen nothing of
   * those.
   */
  void fail(Collection<StageInstance> victims, RuntimeException failure) {
    Set<LaunchGroup> groups =
        victims.stream()
            .map(StageInstance::serving)
            .filter(Objects::nonNull)
            .map(own -> own.group)
            .collect(Collectors.toSet());
    List<StageInstance> autoruns =
        victims.stream().filter(stage -> stage.signature.autorun()).toList();
    if (autoruns.isEmpty()
        && groups.stream()
            .allMatch(group -> ownership.isBehindOthers(group, groups) && isUnseen(group))) {
      groups.forEach(group -> lose(group, failure));
    } else {
      halt(groups, autoruns, failure);
    }
  }

  private List<StageInstance> serving(Set<LaunchGroup> groups) {
    return state.stages.stream()
        .filter(stage -> stage.serving() != null && groups.contains(stage.serving().group))
        .toList();
  }

  private static boolean isParkedFor(StageInstance stage, Set<LaunchGroup> groups) {
    return stage.state() == StageState.PARKED
        && groups.stream().anyMatch(group -> group.includes(stage.name()));
  }

  private void halt(
      Set<LaunchGroup> culprits, List<StageInstance> autoruns, RuntimeException failure) {
    state.settle();
    Set<LaunchGroup> groups = ownership.withNeighbours(culprits);
    Set<String> reached =
        groups.stream()
            .flatMap(group -> group.closure().autoruns().stream())
            .collect(Collectors.toSet());
    List<StageInstance> failed =
        Stream.of(
                serving(groups),
                autoruns,
                state.stages.stream()
                    .filter(stage -> reached.contains(stage.name()) || isParkedFor(stage, groups))
                    .toList())
            .flatMap(List::stream)
            .distinct()
            .toList();
    Set<Ring> rings = new HashSet<>(state.rings(failed));
    groups.forEach(group -> group.ends().forEach(end -> rings.add(state.ring(end))));
    List<StageLaunch> running =
        serving(groups).stream().map(stage -> requireNonNull(stage.serving())).toList();
    Map<Ring, Long> firstFailed = new HashMap<>();
    running.forEach(
        own -> own.firstElements.forEach((ring, at) -> firstFailed.merge(ring, at, Math::min)));
    rings.forEach(ring -> host.halt(ring, firstFailed.getOrDefault(ring, Long.MAX_VALUE), failure));
    state.observer().halted(failed, rings, failure);
    running.forEach(histories::forget);
    failed.forEach(StageInstance::reset);
    ownership.noteBreak(groups, failure);
    Function<LaunchGroup, RuntimeException> reason =
        group -> culprits.contains(group) ? failure : Ownership.passedOn(group, failure);
    running.forEach(own -> finish(own, reason.apply(own.group)));
    groups.forEach(group -> drop(group, reason.apply(group)));
  }

  /** Fails every running launch and, if {@code queuedToo}, those that have not started. */
  void failAll(RuntimeException failure, boolean queuedToo) {

    halt(
        new CallsAtStages(state.stages, Set.of()).running().collect(Collectors.toSet()),
        state.stages.stream().filter(stage -> stage.signature.autorun()).toList(),
        failure);
    if (queuedToo) {
      failQueued(failure);
    }
  }

  void failQueued(RuntimeException failure) {
    for (StageInstance stage : state.stages) {
      stage.queue.stream().forEach(own -> order.finish(own.task, failure));
      stage.queue.clear();
    }
    ownership.clear();
  }
}
