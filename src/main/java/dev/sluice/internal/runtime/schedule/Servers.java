package dev.sluice.internal.runtime.schedule;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.LaunchGroup;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.StageLaunch;
import dev.sluice.internal.runtime.stage.StageObserver;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Ends the launches of endless kernels, which cannot do that themselves. */
final class Servers {
  private final ChannelState state;
  private final Endings endings;
  private final HostPump host;
  private final Runnable wake;
  private final Map<StageInstance, Backlog> backlogs = new HashMap<>();
  private final Set<LaunchGroup> loops;

  Servers(
      ChannelState state, Endings endings, HostPump host, Set<LaunchGroup> loops, Runnable wake) {
    this.host = host;
    this.wake = wake;
    this.loops = loops;
    this.state = state;
    this.endings = endings;
  }

  /** Ends those that have nothing left to serve. Returns whether there was one. */
  boolean release(Deadlocks deadlocks, boolean moved) {
    // One server may need another to work off its input.
    Map<Integer, Boolean> working = new HashMap<>();
    boolean any = false;
    for (StageInstance stage : state.stages) {
      if (stage.state().serves()
          && stage.neverReturns()
          && Decisions.releases(
              describe(stage, deadlocks, moved),
              state.component(stage.component),
              moved,
              () -> waitsForHost(stage, deadlocks))
          && !working.computeIfAbsent(
              stage.component, key -> state.component(key).stream().anyMatch(this::worksOff))) {
        if (!endings.failObjected()) {
          endings.succeed(stage, StageInstance::release);
        }
        any = true;
      }
    }
    return any;
  }

  /** Returns whether a stage is a server with a {@link Backlog}. */
  boolean worksOff(StageInstance stage) {
    // The channels of pipes are known only with a launch, so each launch gets its own.
    return stage.neverReturns()
        && stage.state().serves()
        && backlogs
            .compute(
                stage,
                (key, known) ->
                    known != null && known.launch == stage.serving()
                        ? known
                        : new Backlog(state, stage, wake))
            .remains();
  }

  /** A host that has just made room has not been served either. */
  private boolean waitsForHost(StageInstance stage, Deadlocks deadlocks) {
    return deadlocks.follow(stage, other -> true).outlook == Outlook.NEEDS_HOST
        || state.component(stage.component).stream()
            .filter(StageInstance::isLive)
            .map(StageInstance::waiting)
            .anyMatch(
                wait ->
                    wait.reason() == Suspension.FULL && isReadByHost(state.rings.get(wait.ring())));
  }

  private static boolean isReadByHost(Ring ring) {
    return ring.hostEnd(false)
        && (!ClosedStreams.isClosedOutput(ring) || ClosedStreams.discards(ring));
  }

  /** A server lasts as long as the launches that it serves, so it is stuck if one of them is. */
  void shareStalls() {
    for (StageInstance stage : state.stages) {
      StageLaunch own = stage.serving();
      if (own != null && own.isEndless()) {
        List<Task> served =
            state.component(stage.component).stream()
                .filter(StageInstance::isFinite)
                .map(other -> requireNonNull(other.serving()).task)
                .toList();
        if (stage.served || !served.isEmpty()) {
          served.stream()
              .filter(Task::isStalled)
              .findFirst()
              .ifPresentOrElse(own.task::stallWith, own.task::clearStall);
        }
      }
    }
  }

  private Decisions.Server describe(StageInstance stage, Deadlocks deadlocks, boolean moved) {
    LaunchGroup group = requireNonNull(stage.serving()).group;
    List<StageInstance> connected = state.component(stage.component);
    Set<Ring> rings = state.rings(connected);
    List<Ring> inputs = rings.stream().filter(ring -> ring.hostEnd(true)).toList();
    boolean isOpen =
        !inputs.stream().allMatch(Servers::hasEnded)
            && (moved || !isStarved(deadlocks.follow(stage, other -> true)));
    boolean fed =
        rings.stream()
            .anyMatch(ring -> state.observer().standIn(ring, true) != StageObserver.StandIn.NONE);
    return new Decisions.Server(
        stage.served || fed,
        loops.stream().anyMatch(loop -> loop.equals(group.servedLoop) || loop.precedes(group))
            || connected.stream()
                .anyMatch(other -> !other.neverReturns() && other.queue.hasLaunchUpTo(group)),
        inputs.isEmpty() && !isAbandoned(rings)
            ? Decisions.Input.NONE
            : isOpen ? Decisions.Input.OPEN : Decisions.Input.ENDED,
        fed
            || (!inputs.isEmpty() && rings.stream().anyMatch(host::isOutlet))
            || connected.stream().anyMatch(other -> other.state().serves() && other.writesMemory())
            || rings.stream()
                .anyMatch(ring -> ring.hostEnd(false) || state.observer().watches(ring)));
  }

  /** Returns whether there are outputs, and the host has closed them all. */
  private static boolean isAbandoned(Set<Ring> rings) {
    List<Ring> outputs = rings.stream().filter(ring -> ring.hostEnd(false)).toList();
    return !outputs.isEmpty() && outputs.stream().allMatch(ClosedStreams::isClosedOutput);
  }

  private static boolean hasEnded(Ring input) {
    return requireNonNull(input.pipe).host.hasEnded() && input.pipe.host.count() == 0;
  }

  /** Returns whether endless stages have worked off a stream that the host has ended. */
  boolean isStarved(Deadlocks.Finding finding) {
    return finding.outlook == Outlook.DEAD
        && finding.chain.stream().noneMatch(stage -> stage.waiting().reason() == Suspension.FULL)
        && state.rings(state.component(finding.chain.iterator().next().component)).stream()
            .anyMatch(ring -> ring.hostEnd(true) && hasEnded(ring) && ring.fill() == 0);
  }

  /** Returns whether all that is left of a call are endless kernels with nothing to do. */
  boolean areIdle(LaunchGroup group) {
    // A loop has no launches of its own.
    return !group.launches().isEmpty()
        && group.launches().stream().allMatch(own -> own.task.hasEnded() || isIdle(own));
  }

  /**
   * Returns whether a launch is of an endless kernel that has worked off what other kernels have
   * sent. It may last as long as the host's streams do.
   */
  private boolean isIdle(StageLaunch own) {
    StageInstance stage = state.stage(own.launch.name());
    List<StageInstance> connected = state.component(stage.component);
    if (!own.isEndless() || stage.serving() == null || !Decisions.areIdle(connected)) {
      return false;
    }
    boolean needsPackets =
        connected.stream()
            .map(StageInstance::waiting)
            .anyMatch(
                wait ->
                    wait.reason() == Suspension.EMPTY
                        && state.rings.get(wait.ring()).hostEnd(true));
    return state.rings(connected).stream()
        .filter(ring -> ring.fill() > 0 && !ring.hostEnd(true))
        .noneMatch(ring -> needsPackets || ring.hostEnd(false));
  }
}
