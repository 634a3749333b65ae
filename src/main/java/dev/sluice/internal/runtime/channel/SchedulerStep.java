package dev.sluice.internal.runtime.channel;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.CancelledException;
import dev.sluice.error.DeadlockException;
import dev.sluice.error.KernelException;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.runtime.form.Wait;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.type.Diagnostic;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One step of a {@link Scheduler}: admits launches, moves data, and ends the launches that are done
 * or stuck.
 */
final class SchedulerStep {
  private static final long PROBE_EVERY_NANOS = 200_000_000;

  /** While elements move, this is how often the stages that do not take part are looked at. */
  private static final long JUDGE_EVERY_NANOS = 20_000_000;

  private final ChannelState state;
  private final Admission admission;
  private final HostPump host;
  private final RingGrowth growth;
  private final Map<String, Launch> servers;
  private final AtomicLong epoch;
  private final Endings endings;
  private final RoundRobin rounds;
  private final Starts starts;
  final Quiescence quiescence;

  /** Whether no launch may start, as more are about to come. */
  boolean held;

  /** Whether some stages wait for their kernels to be built. */
  private boolean placing;

  private long lastJudged;
  private long lastProbe = System.nanoTime() - PROBE_EVERY_NANOS;

  SchedulerStep(
      ChannelState state,
      RoundRobin rounds,
      Starts starts,
      Order order,
      Map<String, Launch> servers,
      AtomicLong epoch) {
    this.state = state;
    admission = new Admission(state, starts);
    this.rounds = rounds;
    this.starts = starts;
    host = new HostPump(state);
    growth = new RingGrowth(state, rounds, order.deadline().limit());
    quiescence = new Quiescence(state);
    this.servers = servers;
    this.epoch = epoch;
    endings = new Endings(state, order, servers);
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
    if (!state.program.built().options().workbench() || placing) {
      return more;
    }
    boolean isIdle = quiescence.staysIdle();
    Trial trial = state.trial;
    // A poller that counts never comes back to a state that it had, so it never counts as stuck.
    if (isIdle && state.isTrial(Trial.Mode.GROWABLE) && growth.deepen(state.stages)) {
      quiescence.wake();
      return true;
    }
    if (isIdle && trial != null && !trial.depths().isEmpty()) {
      state.stages.forEach(stage -> stage.idles = true);
    }
    if (isIdle || !more) {
      if (judgeEndless()) {
        return true;
      }
      quiescence.reach(null);
    }
    return more;
  }

  /**
   * Finds endless stages that wait for each other, which no launch notices. Returns whether it
   * changed what can run.
   */
  private boolean judgeEndless() {
    Deadlocks deadlocks = new Deadlocks(state);
    for (StageInstance stage : quiescence.blocked()) {
      Deadlocks.Finding finding = deadlocks.follow(stage, other -> true);
      boolean circle =
          finding.chain.stream()
              .anyMatch(
                  other ->
                      other.waiting().reason() == Suspension.EMPTY
                          && state
                              .wiring
                              .rings(other, false)
                              .contains(state.rings.get(stage.waiting().ring())));
      if (circle && finding.outlook == Deadlocks.Outlook.DEAD) {
        if (!growth.makeRoom(finding, deadlocks)) {
          DeadlockException failure = new DeadlockException(deadlocks.describe(finding));
          endings.fail(finding.chain, failure);
          quiescence.reach(failure);
        }
        return true;
      }
    }
    return false;
  }

  private boolean admit(boolean needed) {
    boolean admitted = admission.admit(needed);
    if (admitted && state.program.built().options().workbench()) {
      for (StageInstance stage : state.stages) {
        if (stage.serving != null) {
          state.feeds.giveWayTo(stage).ifPresent(refusal -> endings.fail(List.of(stage), refusal));
        }
      }
      quiescence.rewire();
    }
    return admitted;
  }

  private boolean advance(long seenEpoch) {
    endings.dropRefused();
    boolean changed = admit(false);
    List<StageInstance> active = activeStages();
    long before = ChannelState.movement(state.rings);
    host.pump();
    state.feeds.pump();
    if (!active.isEmpty()) {
      state.taps.makeRoom();
    }
    if (ChannelState.movement(state.rings) != before) {
      state.stages.forEach(stage -> stage.idles = false);
    }
    long beforeRound = ChannelState.movement(state.rings);
    boolean ran = rounds.run(active, false);
    endings.ran(ran ? active : List.of());
    if ((host.hasOutput()
            || active.stream()
                .anyMatch(
                    stage -> stage.serving != null && stage.waiting().reason() == Suspension.ENDED))
        && endings.failBadAccesses()) {
      return true;
    }
    host.pump();
    boolean moved = ChannelState.movement(state.rings) != before;
    if (ChannelState.movement(state.rings) != beforeRound) {
      state.stages.forEach(stage -> stage.idles = false);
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
            || finishServers(moved)
            || (!moved && (admit(true) || endings.passIdle(this::isIdleServer)))
            || judge(seenEpoch, moved);
    return changed || ran || moved;
  }

  /**
   * Returns whether a launch is of an endless kernel that has worked off what other kernels have
   * sent. It may last as long as the host's streams do.
   */
  private boolean isIdleServer(StageLaunch own) {
    StageInstance stage = state.stage(own.launch.name());
    List<StageInstance> connected = state.component(stage.component);
    if (!own.isEndless()
        || stage.serving == null
        || connected.stream().anyMatch(other -> other.isFinite() || isBusy(other))) {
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

  private boolean isBusy(StageInstance stage) {
    return (stage.serving != null || stage.signature.autorun())
        && state.canRun(stage)
        && stage.waiting().reason() != Suspension.POLL;
  }

  /**
   * Returns the stages that have a purpose now, started. An autorun kernel has one while a launch
   * or the host can see its work.
   */
  private List<StageInstance> activeStages() {
    Set<Integer> wanted = new TreeSet<>();
    for (StageInstance stage : state.stages) {
      if (stage.serving != null
          || (stage.isAutomatic()
              && !wanted.contains(stage.component)
              && (quiescence.wants(stage) || host.wants(stage)))) {
        wanted.add(stage.component);
      }
    }
    List<StageInstance> active = new ArrayList<>();
    placing = false;
    for (int component : wanted) {
      List<StageInstance> stages =
          state.component(component).stream()
              .filter(stage -> stage.isAutomatic() || stage.serving != null)
              .toList();
      if (starts.start(component, stages)) {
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
                    + state.leftovers.notes(state.component(stage.component))));
        any = true;
      } else if (stage.serving != null && wait.reason() == Suspension.ENDED) {

        state.component(stage.component).forEach(other -> other.served = true);
        Optional.ofNullable(state.recorder).ifPresent(recorder -> recorder.ended(stage));
        state.leftovers.ended(stage, stage.serving);
        quiescence.ended();
        stage.stop(true);
        stage.launch = null;
        endings.finish(stage, null);
        any = true;
      }
    }
    return any;
  }

  /**
   * The launch of an endless kernel ends when it has own others and has nothing left to do. Its
   * state stays for later launches.
   */
  private boolean finishServers(boolean moved) {
    boolean any = false;
    Deadlocks deadlocks = new Deadlocks(state);
    for (StageInstance stage : state.stages) {
      if (stage.serving != null && stage.signature.endless()) {
        List<StageInstance> others = state.component(stage.component);
        List<Ring> inputs =
            state.rings(others).stream().filter(ring -> ring.hostEnd(true)).toList();
        boolean wanted =
            others.stream()
                    .anyMatch(
                        other ->
                            other.isFinite()
                                || (!other.signature.endless()
                                    && other.queue.stream()
                                        .anyMatch(
                                            own ->
                                                own.group == requireNonNull(stage.serving).group)))
                || (!inputs.stream().allMatch(SchedulerStep::hasEnded)
                    && (moved || !isStarved(deadlocks.follow(stage, other -> true))));
        boolean fed = !Collections.disjoint(state.rings(others), state.feeds.rings());
        boolean writes =
            others.stream().anyMatch(other -> other.serving != null && other.writesMemory())
                || fed
                || !Collections.disjoint(state.rings(others), state.taps.rings())
                || state.rings(others).stream().anyMatch(ring -> ring.hostEnd(false));
        if (!wanted
            && (stage.served || fed || !inputs.isEmpty())
            && (!writes || (!moved && isAtRest(stage, deadlocks)))) {

          if (!endings.failBadAccesses()) {
            endings.finish(stage, null);
          }
          any = true;
        }
      }
    }
    return any;
  }

  private static boolean hasEnded(Ring input) {
    return requireNonNull(input.pipe).host.hasEnded() && input.pipe.host.count() == 0;
  }

  /** Returns whether endless stages have worked off a stream that the host has ended. */
  private boolean isStarved(Deadlocks.Finding finding) {
    return finding.outlook == Deadlocks.Outlook.DEAD
        && finding.chain.stream().noneMatch(stage -> stage.waiting().reason() == Suspension.FULL)
        && state.rings(state.component(finding.chain.iterator().next().component)).stream()
            .anyMatch(ring -> ring.hostEnd(true) && hasEnded(ring) && ring.fill() == 0);
  }

  private boolean isAtRest(StageInstance stage, Deadlocks deadlocks) {
    return state.component(stage.component).stream().noneMatch(this::isBusy)
        && deadlocks.follow(stage, other -> true).outlook != Deadlocks.Outlook.NEEDS_HOST;
  }

  /**
   * Fails what is stuck for good, and marks what only a later launch can free. Returns whether it
   * changed what can run.
   */
  private boolean judge(long seenEpoch, boolean moved) {
    Deadlocks deadlocks = new Deadlocks(state);
    for (StageInstance stage : state.stages) {
      StageLaunch own = stage.serving;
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
                  own.group.includes(other.name())
                      && other.queue.stream().noneMatch(queued -> queued.group == own.group));
      if (own.isEndless() && isStarved(finding)) {
        continue;
      }
      if (finding.outlook.compareTo(Deadlocks.Outlook.NEEDS_LAUNCH) <= 0
          && (endings.failBadAccesses() || endings.stopWaitingFor(own.group))) {
        return true;
      }
      own.task.stall(
          finding.outlook == Deadlocks.Outlook.NEEDS_LAUNCH ? deadlocks.describe(finding) : "");
      if (state.isTrial(Trial.Mode.GROWABLE)
          && !moved
          && finding.outlook.compareTo(Deadlocks.Outlook.NEEDS_LAUNCH) <= 0
          && growth.deepen(finding.chain)) {
        own.task.stall("");
        return true;
      }
      if (finding.outlook == Deadlocks.Outlook.DEAD && epoch.get() == seenEpoch) {
        if (!growth.makeRoom(finding, deadlocks)) {
          endings.fail(
              finding.chain,
              growth
                  .lackOfRoom(finding, deadlocks)
                  .orElseGet(
                      () ->
                          new DeadlockException(
                              deadlocks.describe(finding) + growth.depthsThatFinish(finding))));
        }
        return true;
      }
    }
    for (Ring ring : state.rings) {
      if (ring.pipe != null && (ring.hostEnd(true) || ring.hostEnd(false))) {
        boolean dry =
            (ring.hostEnd(true) ? ring.room() : ring.fill()) == 0
                && deadlocks.followHost(ring, ring.hostEnd(true)).outlook == Deadlocks.Outlook.DEAD;
        ring.pipe.host.dryWhile(() -> dry && epoch.get() == seenEpoch);
      }
    }
    return false;
  }

  /** Cancels all launches, and makes the stages as they were after the build. */
  void restart() {
    failAll(new CancelledException("the launch was cancelled for a trial of its workbench"), true);
    servers.clear();
    for (StageInstance stage : state.stages) {
      stage.stop(false);
      stage.launch = null;
      stage.served = false;
      stage.everLaunched = false;
      stage.launchedLately = false;
    }
    state.taps.rewire();
  }

  /** Fails every running launch and, if {@code queuedToo}, those that have not started. */
  void failAll(RuntimeException failure, boolean queuedToo) {
    endings.failAll(failure, queuedToo);
    quiescence.reach(failure);
  }
}
