package dev.sluice.internal.runtime.channel;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.DriverException;
import dev.sluice.error.KernelException;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.runtime.form.KernelTime;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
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
  private final Map<String, Launch> servers;
  private final Ownership ownership;

  /** The stages that have run in checked mode since their records were read. */
  private final Set<StageInstance> unread = new LinkedHashSet<>();

  Endings(ChannelState state, Order order, Map<String, Launch> servers) {
    this.state = state;
    this.order = order;
    this.servers = servers;
    ownership = state.ownership;
  }

  void finish(StageInstance stage, @Nullable RuntimeException failure) {
    StageLaunch own = stage.serving;
    stage.serving = null;
    if (own != null) {
      own.task.stall("");
      if (order.isProfiling()) {
        own.task.measuredAs(settledTimes(state.component(stage.component)));
      }
      order.finish(own.task, failure);
    }
  }

  /** Returns the kernels' times that no launch still adds to, by their names in a profile. */
  private static Map<String, Long> settledTimes(List<StageInstance> connected) {
    boolean over = connected.stream().noneMatch(stage -> stage.serving != null);
    Set<KernelTime> running =
        connected.stream()
            .filter(stage -> stage.serving != null || (stage.signature.autorun() && !over))
            .map(stage -> stage.activity.time)
            .collect(Collectors.toSet());
    Map<String, Long> times = new HashMap<>();
    for (StageInstance stage : connected) {
      KernelTime time = stage.activity.time;
      long nanos = running.contains(time) ? 0 : time.report();
      if (nanos > 0) {
        times.merge(
            time.kernels().stream()
                .map(name -> "kernel " + name)
                .collect(Collectors.joining(" | ")),
            nanos,
            Long::sum);
      }
    }
    return times;
  }

  /** Ends the launches that were cancelled, or whose buffers or channels have met a failure. */
  void dropRefused() {
    for (StageInstance stage : state.stages) {
      RuntimeException refusal = stage.serving == null ? null : stage.serving.refusal();
      if (refusal != null) {
        fail(List.of(stage), refusal);
      }
    }
    Map<StageLaunch.Group, RuntimeException> refused = new LinkedHashMap<>();
    for (StageInstance stage : state.stages) {
      for (StageLaunch own : stage.queue) {
        Optional.ofNullable(own.refusal())
            .ifPresent(refusal -> refused.putIfAbsent(own.group, refusal));
      }
    }
    do {
      refuse(refused);
      passIdle(own -> false);
      refused.clear();
      refused.putAll(ownership.refusals(order.failures()));
    } while (!refused.isEmpty());
  }

  /** Lets the failures act that wait for no launch but idle ones. Returns whether there was one. */
  boolean passIdle(Predicate<StageLaunch> idle) {
    List<Ownership.Loss> due = ownership.takeDue(idle);
    due.forEach(loss -> halt(Set.of(loss.group()), List.of(), loss.failure()));
    return !due.isEmpty();
  }

  /** Ends launches that wait in their queues. Their channels stay as they are until their turn. */
  private void refuse(Map<StageLaunch.Group, RuntimeException> refused) {
    refused.forEach(
        (group, failure) -> {
          if (serving(Set.of(group)).isEmpty()) {
            ownership.lose(group, failure);
            drop(group, failure);
          } else {
            halt(Set.of(group), List.of(), failure);
          }
        });
  }

  private void drop(StageLaunch.Group group, RuntimeException failure) {
    for (StageLaunch own : group.launches()) {
      if (state.stage(own.launch.name()).queue.remove(own)) {
        servers.remove(own.launch.name(), own.launch);
        order.finish(own.task, Objects.requireNonNullElse(own.refusal(), failure));
      }
    }
  }

  /**
   * Lets a failure go ahead of an earlier launch that is stuck. Returns whether one waited for it.
   */
  boolean stopWaitingFor(StageLaunch.Group stuck) {
    Optional<Ownership.Loss> loss = ownership.takeBehind(stuck);
    loss.ifPresent(own -> halt(Set.of(own.group()), List.of(), own.failure()));
    return loss.isPresent();
  }

  void ran(List<StageInstance> stages) {
    if (state.program.isChecked()) {
      unread.addAll(stages);
    }
  }

  /** Must come before any result leaves the scheduler. Returns whether a stage has failed. */
  boolean failBadAccesses() {
    Map<StageInstance, String> found = takeBadAccesses(List.copyOf(unread));
    if (!found.isEmpty()) {
      fail(
          found.keySet().stream()
              .flatMap(
                  stage ->
                      stage.serving != null
                          ? Stream.of(stage)
                          : state.component(stage.component).stream())
              .toList(),
          new KernelException(String.join("\n", found.values())));
    }
    return !found.isEmpty();
  }

  private Map<StageInstance, String> takeBadAccesses(List<StageInstance> stages) {
    Map<StageInstance, String> found = new LinkedHashMap<>();
    Set<List<Object>> seen = new HashSet<>();
    for (StageInstance stage : stages) {
      Memory copy = stage.copyOfRecords();
      Processor processor = copy == null ? state.processors.home : stage.stageMemory.processor();
      if (unread.remove(stage) && seen.add(List.of(stage.name(), processor))) {
        state
            .program
            .takeBadAccess(stage.name(), copy, processor.queue())
            .ifPresent(message -> found.put(stage, message));
      }
    }
    return found;
  }

  /** Fails the launches that some stages serve. */
  void fail(Collection<StageInstance> victims, RuntimeException failure) {
    halt(
        victims.stream()
            .map(stage -> stage.serving)
            .filter(Objects::nonNull)
            .map(own -> own.group)
            .collect(Collectors.toSet()),
        victims.stream().filter(stage -> stage.signature.autorun()).toList(),
        failure);
  }

  private List<StageInstance> serving(Set<StageLaunch.Group> groups) {
    return state.stages.stream()
        .filter(stage -> stage.serving != null && groups.contains(stage.serving.group))
        .toList();
  }

  private void halt(
      Set<StageLaunch.Group> culprits, List<StageInstance> autoruns, RuntimeException failure) {
    state.settle();
    Set<StageLaunch.Group> groups = ownership.withRunningNeighbours(culprits);
    Set<String> reached =
        groups.stream()
            .flatMap(group -> group.closure().autoruns().stream())
            .collect(Collectors.toSet());
    List<StageInstance> failed =
        Stream.of(
                serving(groups),
                autoruns,
                state.stages.stream().filter(stage -> reached.contains(stage.name())).toList())
            .flatMap(List::stream)
            .distinct()
            .toList();
    Set<Ring> rings = new HashSet<>(state.rings(failed));
    groups.forEach(group -> group.ends().forEach(end -> rings.add(state.ring(end))));
    for (Ring ring : rings) {
      ring.empty();
      state.feeds.set(ring, ByteBuffer.allocate(0));
      if (ring.pipe != null && (ring.hostEnd(true) || ring.hostEnd(false))) {
        ring.pipe.host.abort(failure);
      }
    }
    // No later launch may be blamed for what these have noted.
    takeBadAccesses(failed);
    for (StageInstance stage : failed) {
      Optional.ofNullable(stage.launch).ifPresent(launch -> servers.remove(stage.name(), launch));
      stage.stop(false);
      stage.launch = null;
    }
    ownership.noteBreak(groups, failure);
    Function<StageLaunch.Group, RuntimeException> reason =
        group -> culprits.contains(group) ? failure : Ownership.passedOn(group, failure);
    for (StageInstance stage : serving(groups)) {
      finish(stage, reason.apply(requireNonNull(stage.serving).group));
    }
    groups.forEach(group -> drop(group, reason.apply(group)));
  }

  /** Fails every running launch and, if {@code queuedToo}, those that have not started. */
  void failAll(RuntimeException failure, boolean queuedToo) {
    try {
      takeBadAccesses(state.stages);
    } catch (DriverException e) {
      failure.addSuppressed(e);
      unread.clear();
    }
    fail(state.stages, failure);
    if (queuedToo) {
      for (StageInstance stage : state.stages) {
        stage.queue.forEach(own -> order.finish(own.task, failure));
        stage.queue.clear();
      }
      ownership.clear();
    }
  }
}
