package dev.sluice.internal.runtime.channel;

import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.placement.Topology;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A launch of a stage, from the call until it ends. */
final class StageLaunch implements Work.Driven {
  /** The launches of one call. */
  static final class Group {
    private final List<StageLaunch> launches = new ArrayList<>();
    private final Topology.Closure closure;
    private final Set<Object> ends = new HashSet<>();

    /**
     * Its place in the order of the calls, and the time of its call. They are set before it is
     * posted.
     */
    long number;

    long launchedAt;

    /** Whether it has started as a whole, with both ends of all its channels. */
    boolean ownsChannels;

    private volatile OptionalLong cancelledAt = OptionalLong.empty();

    /**
     * Is set if it found its channels empty and leaves them so, as later launches of the same
     * kernels then do.
     */
    volatile @Nullable DirectLaunch shortcut;

    Group(Topology.Closure closure) {
      this.closure = closure;
      ends.addAll(closure.read());
      ends.addAll(closure.written());
    }

    /** Returns the channels that it reads or writes, as a {@link Topology} names them. */
    Set<Object> ends() {
      return ends;
    }

    boolean meets(Set<Object> others) {
      return !Collections.disjoint(ends, others);
    }

    /** Returns whether it was launched before another, with which it shares a channel. */
    boolean precedes(Group other) {
      return number < other.number && meets(other.ends);
    }

    OptionalLong cancelledAt() {
      return cancelledAt;
    }

    List<StageLaunch> launches() {
      return launches;
    }

    Topology.Closure closure() {
      return closure;
    }

    boolean includes(String kernel) {
      return launches.stream().anyMatch(own -> own.launch.name().equals(kernel));
    }
  }

  final Launch launch;
  final Group group;
  final Task task;

  /** Whether it stands for an endless kernel of an earlier call, which serves this one too. */
  final boolean implicit;

  volatile boolean ready;
  private final Runnable wake;

  StageLaunch(Launch launch, Group group, boolean implicit, Runnable wake) {
    this.launch = launch;
    this.group = group;
    this.implicit = implicit;
    this.wake = wake;
    task =
        new Task(launch.kernel().taskName, launch.accesses(), this)
            .openEnded(!group.closure.isClosed());
  }

  boolean isEndless() {
    return launch.kernel().signature.endless();
  }

  /** Returns why it must not go on, if it was cancelled or an input has failed. */
  @Nullable RuntimeException refusal() {
    return task.cancellation() != null ? task.cancellation() : task.failure();
  }

  @Override
  public void start(Task own) {
    ready = true;
    wake();
  }

  @Override
  public void wake() {
    if (task.cancellation() != null && group.cancelledAt.isEmpty()) {
      group.cancelledAt = OptionalLong.of(System.nanoTime());
    }

    wake.run();
  }
}
