package dev.sluice.internal.runtime.schedule;

import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.form.Wait;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.LaunchGroup;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.StageLaunch;
import dev.sluice.internal.runtime.stage.StageState;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lets each call be served by the right launch of an endless kernel.
 *
 * <p>A server's launch is <i>fresh</i> if the application has made it, or if another command uses
 * the server's buffers just before it. The calls from that one on are held back until the server's
 * earlier launches have ended, or those would serve them with the old arguments or the old data.
 */
final class Handovers {
  private final ChannelState state;
  private final Order order;
  private final Endings endings;
  private final Servers servers;
  private final Map<LaunchGroup, Task> loops;

  Handovers(
      ChannelState state,
      Order order,
      Endings endings,
      Servers servers,
      Map<LaunchGroup, Task> loops) {
    this.servers = servers;
    this.state = state;
    this.order = order;
    this.endings = endings;
    this.loops = loops;
  }

  /** Returns whether the launch of a kernel that ends must wait for a server's fresh launch. */
  boolean holds(StageLaunch next) {
    if (next.isEndless() || next.overtakes) {
      return false;
    }
    for (StageInstance other : connected(next)) {
      if (awaited(other, next) != null) {
        return true;
      }
    }
    return false;
  }

  private List<StageInstance> connected(StageLaunch own) {
    return state.component(state.stage(own.launch.name()).component);
  }

  private static @Nullable StageLaunch awaited(StageInstance server, StageLaunch next) {
    StageLaunch fresh = server.queue.latestFreshUpTo(next.group);
    return fresh != null && (server.serving() != null || server.queue.peek() != fresh)
        ? fresh
        : null;
  }

  /**
   * Returns a held launch that the earlier calls may need. It is asked when nothing moves, and
   * before the last try to admit a launch, since one may become ready at any time.
   */
  Optional<StageLaunch> overdue() {
    return state.stages.stream()
        .filter(stage -> !stage.state().serves())
        .flatMap(stage -> Stream.ofNullable(stage.queue.peek()))
        .filter(next -> next.ready && holds(next) && isDue(next))
        .findFirst();
  }

  /**
   * Ends a server's launch early for an {@link #overdue} one, as on a board the command between
   * them would not have waited. If that command itself needs the earlier calls, the held launch
   * starts before it.
   */
  void makeWay(StageLaunch held) {
    List<StageInstance> holding =
        connected(held).stream().filter(other -> awaited(other, held) != null).toList();
    if (!holding.stream().allMatch(server -> canHandOver(server, held))) {
      held.overtakes = true;
    } else if (!endings.failObjected()) {
      endings.succeed(holding.get(0), StageInstance::release);
    }
  }

  /** Returns whether the earlier calls cannot go on by themselves. */
  private boolean isDue(StageLaunch held) {
    List<StageInstance> connected = connected(held);
    return connected.stream().noneMatch(stage -> isAboutToMove(stage, held))
        && (loops.keySet().stream().noneMatch(loop -> loop.precedes(held.group))
            || (connected.stream().anyMatch(StageInstance::isFinite)
                && connected.stream().anyMatch(stage -> waitsFor(stage, held))));
  }

  private boolean isAboutToMove(StageInstance stage, StageLaunch held) {
    if (stage.isLive()) {
      return stage.state() == StageState.STARTING || stage.isBusy() || servers.worksOff(stage);
    }
    StageLaunch next = stage.queue.peek();
    return next != null
        && !next.ready
        && LaunchGroup.CALL_ORDER.compare(next.group, held.group) <= 0
        && !needsEarlierCalls(next);
  }

  /**
   * Returns whether a launch waits for a connected kernel that ends by itself, or for a loop of
   * one.
   */
  private boolean needsEarlierCalls(StageLaunch next) {
    List<StageInstance> connected = connected(next);
    return order.waitsFor(
        next.task,
        loops.keySet().stream().filter(loop -> loop.precedes(next.group)).map(loops::get).toList(),
        work ->
            work instanceof StageLaunch own
                && !own.isEndless()
                && own.launch.program() == state.program
                && connected.contains(state.stage(own.launch.name())));
  }

  private boolean waitsFor(StageInstance stage, StageLaunch held) {
    Wait wait = stage.waiting();
    StageInstance other = state.stage(held.launch.name());
    return stage.isLive()
        && switch (wait.reason()) {
          case EMPTY, FULL ->
              state
                  .rings(other, wait.reason() == Suspension.EMPTY)
                  .contains(state.rings.get(wait.ring()));
          case POLL -> true;
          default -> false;
        };
  }

  /** A server that is fused with other stages cannot end before them. */
  private boolean canHandOver(StageInstance server, StageLaunch held) {

    StageLaunch fresh = awaited(server, held);
    return fresh != null
        && server.serving() != null
        && server.sweeps.isEmpty()
        && !needsEarlierCalls(fresh);
  }

  /**
   * Ends the queued launches of servers whose calls have been served by an earlier launch, which a
   * loop keeps. They would otherwise pile up for as long as that loop runs.
   */
  void dropNeedless() {
    for (StageInstance stage : state.stages) {
      StageLaunch serving = stage.serving();
      if (serving != null && loops.containsKey(serving.group.servedLoop)) {
        for (StageLaunch next = stage.queue.peek();
            next != null && isNeedless(next, serving);
            next = stage.queue.peek()) {
          stage.queue.remove(next);
          order.finish(next.task, null);
        }
      }
    }
  }

  private boolean isNeedless(StageLaunch next, StageLaunch serving) {
    return next.ready
        && !next.isFresh
        && next.refusal() == null
        && next.launch.equals(serving.launch)
        && !loops.containsKey(next.group.servedLoop)
        && next.group.launches().stream().allMatch(own -> own.implicit || own.task.hasEnded());
  }
}
