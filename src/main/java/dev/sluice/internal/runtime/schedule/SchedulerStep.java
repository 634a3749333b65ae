package dev.sluice.internal.runtime.schedule;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.CancelledException;
import dev.sluice.error.DeadlockException;
import dev.sluice.error.KernelException;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.runtime.form.Wait;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.LaunchGroup;
import dev.sluice.internal.runtime.stage.LiveProfile;
import dev.sluice.internal.runtime.stage.RoundRobin;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.StageLaunch;
import dev.sluice.internal.runtime.stage.Starts;
import dev.sluice.internal.runtime.stage.Trial;
import dev.sluice.type.Diagnostic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One step of a {@link Scheduler}: admits launches, moves data, and ends the launches that are done
 * or stuck.
 */
public final class SchedulerStep {
  private static final long PROBE_EVERY_NANOS = 200_000_000;

  /** While elements move, this is how often the stages that do not take part are looked at. */
  private static final long JUDGE_EVERY_NANOS = 20_000_000;

  private final ChannelState state;
  private final Admission admission;
  public final HostPump host;
  final ClosedStreams closed;
  public final RingGrowth growth;
  private final Histories histories;
  private final Order order;
  private final AtomicLong epoch;
  private final Endings endings;
  public final RoundRobin rounds;
  private final Starts starts;
  private final Ownership ownership;
  private final Servers endless;
  private final Handovers handovers;

  /** The running loops, each as a group of all that it launches. */
  final Map<LaunchGroup, Task> loops = new HashMap<>();

  /** Whether no launch may start, as more are about to come. */
  public boolean held;

  /** Whether some stages wait for their kernels to be built. */
  private boolean placing;

  private long lastJudged;
  private long lastProbe = System.nanoTime() - PROBE_EVERY_NANOS;

  SchedulerStep(
      ChannelState state,
      RoundRobin rounds,
      Starts starts,
      Order order,
      Histories histories,
      AtomicLong epoch,
      Runnable wake) {
    this.state = state;
    ownership = new Ownership(new CallsAtStages(state.stages, loops.keySet()), order.failures());

    this.rounds = rounds;
    this.starts = starts;
    closed = new ClosedStreams(state, loops.keySet());
    host = new HostPump(state, closed);
    growth = new RingGrowth(state, ownership);
    this.histories = histories;
    this.order = order;
    this.epoch = epoch;
    endings = new Endings(state, order, histories, ownership, host);
    endless = new Servers(state, endings, host, loops.keySet(), wake);
    handovers = new Handovers(state, order, endings, endless, loops);
    admission = new Admission(state, starts, ownership, handovers);
  }

  /**
   * Returns whether another step may achieve more. {@code seenEpoch} was read before the inbox was
   * emptied.
   */
  boolean step(long seenEpoch) {
    if (held) {
      return false;
    }
    boolean more = advance(seenEpoch);
    return (!placing && state.observer().stepped(more)) || more;
  }

  /** Returns who waits for whom now. */
  public Deadlocks deadlocks() {
    return new Deadlocks(state, ownership);
  }

  /** Fails the launches that some stages serve. */
  public void fail(Collection<StageInstance> stages, RuntimeException failure) {
    endings.fail(stages, failure);
  }

  private boolean admit(Predicate<StageInstance> nothingMoves) {
    boolean admitted = admission.admit(nothingMoves);
    if (admitted) {
      endings.failObjected();
    }
    return admitted;
  }

  private boolean advance(long seenEpoch) {
    endings.dropRefused();
    handovers.dropNeedless();
    admission.look();
    boolean changed = admit(stage -> false);
    List<StageInstance> active = activeStages();
    long before = ChannelState.movement(state.rings);
    host.exchange();
    state.observer().beforeRound(active);
    if (ChannelState.movement(state.rings) != before) {
      state.wakePollers();
    }
    long beforeRound = ChannelState.movement(state.rings);
    long start = System.nanoTime();
    boolean ran = rounds.run(active, false);
    if (ran && order.isProfiling() && state.rings.stream().anyMatch(ring -> ring.pipe != null)) {
      LiveProfile.update(state, order.timeline());
      LiveProfile.noteRound(active, start, order.timeline());
    }
    state.observer().ran(ran ? active : List.of());
    if (state.observer().mayObject()
        && (host.hasOutput()
            || active.stream()
                .anyMatch(
                    stage ->
                        stage.state().serves() && stage.waiting().reason() == Suspension.ENDED))
        && endings.failObjected()) {
      return true;
    }
    host.exchange();
    boolean moved = ChannelState.movement(state.rings) != before;
    if (ChannelState.movement(state.rings) != beforeRound) {
      state.wakePollers();
    }
    changed |= finishEnded();
    if (ran
        && !moved
        && !changed
        && System.nanoTime() - lastProbe > PROBE_EVERY_NANOS
        && active.stream().anyMatch(stage -> stage.waiting().reason() == Suspension.POLL)) {
      new IdlePollers(state, rounds).mark(active);
      lastProbe = System.nanoTime();
      return true;
    }
    if (moved && System.nanoTime() - lastJudged < JUDGE_EVERY_NANOS) {
      return true;
    }
    lastJudged = System.nanoTime();
    // An endless kernel ends first, so that it serves no part of a pipeline that launches it anew.
    changed =
        changed
            || endless.release(deadlocks(), moved)
            || (moved ? admit(this::hasOnlyEndlessBeside) : endStandstill())
            || judge(seenEpoch, moved);
    closed.look(moved, changed || epoch.get() != seenEpoch);
    // A stage that only takes from the host has no output or end at which its records are read.
    return changed || ran || moved || endings.failObjected();
  }

  /** Endless kernels may move elements for ever, so a launch does not wait for their standstill. */
  private boolean hasOnlyEndlessBeside(StageInstance stage) {
    return state.component(stage.component).stream().noneMatch(StageInstance::isFinite);
  }

  /** Does what waits until nothing moves. Returns whether there was anything. */
  private boolean endStandstill() {
    Optional<StageLaunch> overdue = handovers.overdue();
    if (admit(stage -> true)
        || endings.letFailuresPass((earlier, loss) -> endless.areIdle(earlier))) {
      return true;
    }
    overdue.ifPresent(handovers::makeWay);
    return overdue.isPresent();
  }

  /**
   * Returns the stages that have a purpose now, started. An autorun kernel has one while a launch
   * or the host can see its work.
   */
  private List<StageInstance> activeStages() {
    Set<Integer> wanted = new TreeSet<>();
    for (StageInstance stage : state.stages) {
      if (stage.state().serves()
          || (stage.isAutomatic()
              && !wanted.contains(stage.component)
              && (state.observer().wants(stage) || host.wants(stage) || closed.wants(stage)))) {
        wanted.add(stage.component);
      }
    }
    List<StageInstance> active = new ArrayList<>();
    placing = false;
    for (int component : wanted) {
      List<StageInstance> stages =
          state.component(component).stream().filter(StageInstance::isLive).toList();
      if (starts.start(component, stages, ownership::hasOvertaken)) {
        active.addAll(stages);
      } else {
        placing = true;
      }
    }
    return active;
  }

  private boolean finishEnded() {
    boolean any = false;
    for (StageInstance stage : state.stages) {
      Wait wait = stage.waiting();
      if (wait.reason() == Suspension.BAD_INDEX) {
        String array = state.program.built().channels().rings().get(wait.ring()).variable().name();
        endings.fail(
            state.component(stage.component),
            new KernelException(
                wait.at()
                        .diagnostic(
                            Diagnostic.Severity.ERROR,
                            "'"
                                + stage.name()
                                + "' uses an index outside the channel array '"
                                + array
                                + "'")
                        .toString()
                    + state.observer().notes(state.component(stage.component))));
        any = true;
      } else if (stage.state().serves() && wait.reason() == Suspension.ENDED) {
        state.component(stage.component).forEach(other -> other.served = true);
        state.observer().ended(stage, requireNonNull(stage.serving()));
        endings.succeed(stage, StageInstance::end);
        any = true;
      }
    }
    return any;
  }

  /**
   * Fails what is stuck for good, and marks what only a later launch can free. Returns whether it
   * changed what can run.
   */
  private boolean judge(long seenEpoch, boolean moved) {
    Deadlocks deadlocks = deadlocks();
    for (StageInstance stage : state.stages) {
      StageLaunch own = stage.serving();
      if (own == null
          || (own.isEndless()
              && (moved
                  || stage.served
                  || state.component(stage.component).stream()
                      .anyMatch(StageInstance::isFinite)))) {
        continue;
      }
      Deadlocks.Finding finding =
          deadlocks.follow(
              stage,
              other ->
                  !other.neverReturns()
                      && own.group.includes(other.name())
                      && !other.queue.hasLaunchOf(own.group));
      if (own.isEndless() && endless.isStarved(finding)) {
        continue;
      }
      List<Task> feeders =
          finding.outlook == Outlook.NEEDS_LAUNCH
              ? loopsOn(state.rings(state.component(stage.component)))
              : List.of();
      if (finding.outlook.isStuck()
          && (endings.failObjected()
              || startOtherEnds(finding)
              || (feeders.isEmpty()
                  && endings.letFailuresPass(
                      (earlier, loss) -> isKeptStuckBy(loss.group(), own.group, finding))))) {
        return true;
      }
      if (finding.outlook == Outlook.NEEDS_LAUNCH) {
        own.task.stall(
            deadlocks.describe(finding),
            hopesOf(stage, finding, feeders),
            () -> epoch.get() == seenEpoch);
      } else {
        own.task.clearStall();
      }
      if (state.isTrial(Trial.Mode.GROWABLE)
          && !moved
          && finding.outlook.isStuck()
          && growth.deepen(finding.chain)) {
        own.task.clearStall();
        return true;
      }
      if (finding.outlook == Outlook.DEAD && epoch.get() == seenEpoch) {
        if (!growth.makeRoom(finding, deadlocks)) {
          endings.fail(
              finding.chain,
              growth
                  .lackOfRoom(finding, deadlocks)
                  .orElseGet(
                      () ->
                          new DeadlockException(
                              deadlocks.describe(finding)
                                  + state.observer().advice(finding.chain))));
        }
        return true;
      }
    }
    endless.shareStalls();
    for (Ring ring : state.rings) {
      if (ring.pipe != null && (ring.hostEnd(true) || ring.hostEnd(false))) {
        boolean dry =
            (ring.hostEnd(true) ? ring.room() : ring.fill()) == 0
                && loopsOn(Set.of(ring)).isEmpty()
                && host.isDead(ring, deadlocks.followHost(ring, ring.hostEnd(true)));
        ring.pipe.host.dryWhile(() -> dry && epoch.get() == seenEpoch);
      }
    }
    return false;
  }

  /**
   * Returns whether a stuck call may need a later one that has failed, as none between them can
   * serve it.
   */
  private static boolean isKeptStuckBy(
      LaunchGroup lost, LaunchGroup stuck, Deadlocks.Finding finding) {
    return stuck.precedes(lost)
        && !stuck.closure().isClosed()
        && finding.absent.stream()
            .map(other -> other.queue.peek())
            .noneMatch(next -> next != null && next.group.precedes(lost));
  }

  /**
   * Returns what may free a stuck stage with no further call: some loops, and the launches of other
   * ends that wait for their buffers, unless a launch of a connected stage has those.
   */
  private List<Task.Hope> hopesOf(
      StageInstance stage, Deadlocks.Finding finding, List<Task> feeders) {
    Predicate<Work> isConnected =
        work ->
            work instanceof StageLaunch other
                && other.launch.program() == state.program
                && state.stage(other.launch.name()).component == stage.component;
    return Stream.concat(
            feeders.stream().map(loop -> new Task.Hope(loop, work -> false)),
            finding.absent.stream()
                .flatMap(other -> Stream.ofNullable(other.queue.peek()))
                .filter(next -> !next.ready)
                .map(next -> new Task.Hope(next.task, isConnected)))
        .toList();
  }

  /** Returns the running loops that launch a kernel at one of some rings. */
  private List<Task> loopsOn(Set<Ring> rings) {
    return loops.entrySet().stream()
        .filter(loop -> rings.stream().anyMatch(loop.getKey()::uses))
        .map(Map.Entry::getValue)
        .toList();
  }

  /** A loop may stop between two launches, and the host must not take that for a stream's end. */
  void endLoop(LaunchGroup loop, @Nullable RuntimeException failure) {
    loops.remove(loop);
    for (Ring ring : state.rings) {
      if (failure != null && ring.pipe != null && ring.hostEnd(false) && loop.uses(ring)) {
        ring.pipe.host.cutShort(failure);
      }
    }
  }

  /** Starts the launches that only a guess at stored pointers keeps behind stuck ones. */
  private boolean startOtherEnds(Deadlocks.Finding finding) {
    List<Task> stuck =
        finding.chain.stream()
            .map(StageInstance::serving)
            .filter(Objects::nonNull)
            .map(own -> own.task)
            .toList();
    boolean any = false;
    for (StageInstance other : finding.absent) {
      StageLaunch next = other.queue.peek();
      any |= next != null && order.runBeside(next.task, stuck);
    }
    return any;
  }

  /** Cancels all launches, and makes the stages as they were after the build. */
  public void restart() {
    failAll(new CancelledException("the launch was cancelled for a trial of its workbench"), true);
    histories.forgetAllServers();
    for (StageInstance stage : state.stages) {
      stage.reset();
      stage.served = false;
      stage.everLaunched = false;
    }
  }

  /** Fails every running launch and, if {@code queuedToo}, those that have not started. */
  void failAll(RuntimeException failure, boolean queuedToo) {
    endings.failAll(failure, queuedToo);
    state.observer().aborted(failure);
  }

  void noteRefusal() {
    endings.hasRefusals = true;
  }

  /** Lets the failures act that are known by now. */
  void dropRefused() {
    endings.dropRefused();
  }

  void failQueued(RuntimeException failure) {
    endings.failQueued(failure);
  }
}
