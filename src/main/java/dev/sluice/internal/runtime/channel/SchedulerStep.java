package dev.sluice.internal.runtime.channel;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.DeadlockException;
import dev.sluice.error.KernelException;
import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.type.Diagnostic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One step of a {@link Scheduler}: admits launches, moves data, and ends the launches that are done
 * or stuck.
 */
final class SchedulerStep {
  private static final long PROBE_EVERY_NANOS = 200_000_000;

  private static final int BATCHES_IN_FLIGHT = 8;

  private final ChannelState machine;
  private final Admission admission;
  private final HostPump host;
  private final RingGrowth growth;
  private final Map<String, Launch> servers;
  private final AtomicLong epoch;
  private final Order order;
  private final List<Segment> segments = new ArrayList<>();
  private long lastProbe = System.nanoTime() - PROBE_EVERY_NANOS;
  private int batches;

  SchedulerStep(
      ChannelState machine,
      ParallelPlan parallel,
      Order order,
      Map<String, Launch> servers,
      AtomicLong epoch) {
    this.machine = machine;
    admission = new Admission(machine, parallel, segments);
    host = new HostPump(machine);
    growth = new RingGrowth(machine);
    this.servers = servers;
    this.epoch = epoch;
    this.order = order;
  }

  /**
   * Returns whether another step may achieve more. {@code seenEpoch} was read before the inbox was
   * emptied.
   */
  boolean step(long seenEpoch) {
    dropRefused();
    boolean changed = admission.admit(false);
    long before = ChannelState.movement(machine.rings);
    host.pump();
    boolean launched = false;
    for (Segment segment : segments) {
      launched |= segment.advance();
    }
    List<StageInstance> serial = serialStages();
    if (ChannelState.movement(machine.rings) != before) {
      machine.seats.forEach(seat -> seat.idles = false);
    }
    long beforeSlice = ChannelState.movement(machine.rings);
    boolean ran = machine.slice(serial, false);
    // A cancellation waits for what is in flight, so two long batches are enough.
    batches =
        ran
            ? 0
            : batches
                + (segments.stream().anyMatch(segment -> segment.ranLong)
                    ? BATCHES_IN_FLIGHT / 2
                    : 1);
    if (batches >= BATCHES_IN_FLIGHT
        || machine.seats.stream()
            .anyMatch(
                seat -> seat.ticket != null && seat.segment != null && seat.segment.hasEnded())) {
      machine.queue().finish();
      batches = 0;
    }
    host.pump();
    boolean moved = ChannelState.movement(machine.rings) != before;
    if (ChannelState.movement(machine.rings) != beforeSlice) {
      machine.seats.forEach(seat -> seat.idles = false);
    }
    changed |= finishEnded();
    if (ran && !moved && !changed && System.nanoTime() - lastProbe > PROBE_EVERY_NANOS) {
      new IdlePollers(machine).mark(serial);
      lastProbe = System.nanoTime();
      return true;
    }
    changed = changed || (!moved && !launched && admission.admit(true));
    changed = changed || finishServers(moved) || judge(seenEpoch);
    return changed || launched || ran || moved;
  }

  private void dropRefused() {
    for (StageInstance seat : machine.seats) {
      seat.queue.removeIf(
          ticket -> {
            RuntimeException refusal = ticket.refusal();
            if (refusal != null) {
              servers.remove(seat.name(), ticket.launch);
              order.finish(ticket.task, refusal);
            }
            return refusal != null;
          });
    }
    for (StageInstance seat : machine.seats) {
      RuntimeException refusal = seat.ticket == null ? null : seat.ticket.refusal();
      if (refusal != null) {
        fail(List.of(seat), refusal);
      }
    }
  }

  /**
   * Returns the serial stages that have a purpose now, started. An autorun kernel has one while a
   * launch or the host can see its work.
   */
  private List<StageInstance> serialStages() {
    Set<Integer> wanted = new HashSet<>();
    for (StageInstance seat : machine.seats) {
      if (seat.ticket != null
          || (seat.signature.autorun() && !wanted.contains(seat.component) && host.wants(seat))) {
        wanted.add(seat.component);
      }
    }
    List<StageInstance> stages =
        machine.seats.stream()
            .filter(
                seat ->
                    seat.segment == null
                        && (seat.signature.autorun()
                            ? wanted.contains(seat.component)
                            : seat.ticket != null))
            .toList();
    stages.stream()
        .filter(seat -> !seat.started && seat.signature.autorun())
        .map(seat -> seat.component)
        .distinct()
        .filter(
            component ->
                machine.rings(machine.component(component)).stream()
                    .anyMatch(ring -> ring.capacity() == 0))
        .forEach(machine::setCapacities);
    for (StageInstance seat : stages) {
      Launch launch = seat.launch;
      if (!seat.started) {
        List<KernelValue> values =
            launch != null
                ? launch.values(null)
                : machine.program.built().hiddenOf(seat.name()).stream()
                    .map(name -> machine.program.hiddenValue(name, 1, null))
                    .collect(Collectors.toCollection(ArrayList::new));
        seat.start(
            launch != null ? launch.range() : Range.SINGLE, values, machine.arena, machine.queue());
      }
    }
    return stages;
  }

  private boolean finishEnded() {
    boolean any = false;
    for (StageInstance seat : machine.seats) {
      StageInstance.Wait wait = seat.waiting();
      if (wait.reason() == Suspension.BAD_INDEX) {
        String array =
            machine.program.built().channels().rings().get(wait.ring()).variable().name();
        fail(
            machine.component(seat.component),
            new KernelException(
                wait.at()
                    .diagnostic(
                        Diagnostic.Severity.ERROR,
                        "'"
                            + seat.name()
                            + "' uses an index outside the channel array '"
                            + array
                            + "'")
                    .toString()));
        any = true;
      } else if (seat.ticket != null && wait.reason() == Suspension.ENDED) {
        admission.reportCrawl(seat);
        machine.component(seat.component).forEach(other -> other.served = true);
        seat.started = false;
        seat.launch = null;
        seat.segment = null;
        finish(seat, null);
        any = true;
      }
    }
    for (Segment segment : List.copyOf(segments)) {
      if (machine.seats.stream()
          .noneMatch(seat -> seat.ticket != null && seat.ticket.group == segment.group)) {
        dissolve(segment);
      }
    }
    return any;
  }

  private void dissolve(Segment segment) {
    segments.remove(segment);
    segment.release();
    machine.seats.stream()
        .filter(seat -> seat.segment == segment)
        .forEach(seat -> seat.segment = null);
  }

  /**
   * A parallel autorun kernel runs only whole iterations, but its input may end within one. It has
   * no state, so its serial form can take over. Returns whether there was one.
   */
  private boolean serialiseAutoruns(Collection<StageInstance> stuck) {
    List<Segment> endless =
        stuck.stream()
            .map(seat -> seat.segment)
            .filter(Objects::nonNull)
            .filter(Segment::isEndless)
            .distinct()
            .toList();
    endless.forEach(this::dissolve);
    return !endless.isEmpty();
  }

  private void finish(StageInstance seat, @Nullable RuntimeException failure) {
    StageLaunch ticket = seat.ticket;
    seat.ticket = null;
    if (ticket != null) {
      ticket.task.stall("");
      order.finish(ticket.task, failure);
    }
  }

  /**
   * The launch of an endless kernel ends when it has served others and has nothing left to do. Its
   * state stays for later launches.
   */
  private boolean finishServers(boolean moved) {
    boolean any = false;
    Deadlocks deadlocks = new Deadlocks(machine);
    for (StageInstance seat : machine.seats) {
      if (seat.ticket != null && seat.signature.endless()) {
        List<StageInstance> others = machine.component(seat.component);
        List<Ring> inputs =
            machine.rings(others).stream().filter(ring -> ring.hostEnd(true)).toList();
        boolean wanted =
            others.stream()
                    .anyMatch(
                        other ->
                            other.isFinite()
                                || (!other.signature.endless()
                                    && other.queue.stream()
                                        .anyMatch(
                                            ticket ->
                                                ticket.group == requireNonNull(seat.ticket).group)))
                || inputs.stream()
                    .anyMatch(
                        ring ->
                            !requireNonNull(ring.pipe).host.hasEnded()
                                || ring.pipe.host.count() > 0);
        boolean writes =
            seat.signature.writesVariables()
                || seat.signature.parameters().stream().anyMatch(Signature.Parameter::writes)
                || machine.rings(others).stream().anyMatch(ring -> ring.hostEnd(false));
        if (!wanted
            && (seat.served || !inputs.isEmpty())
            && (!writes || (!moved && isAtRest(seat, deadlocks)))) {
          if (writes && serialiseAutoruns(others)) {
            return true;
          }
          finish(seat, null);
          any = true;
        }
      }
    }
    return any;
  }

  private boolean isAtRest(StageInstance seat, Deadlocks deadlocks) {
    return machine.component(seat.component).stream()
            .noneMatch(
                other ->
                    (other.ticket != null || other.signature.autorun())
                        && machine.canRun(other)
                        && other.waiting().reason() != Suspension.POLL)
        && deadlocks.follow(seat, other -> true).outlook != Deadlocks.Outlook.NEEDS_HOST;
  }

  /**
   * Fails what is stuck for good, and marks what only a later launch can free. Returns whether it
   * changed what can run.
   */
  private boolean judge(long seenEpoch) {
    Deadlocks deadlocks = new Deadlocks(machine);
    for (StageInstance seat : machine.seats) {
      StageLaunch ticket = seat.ticket;
      if (ticket == null
          || (ticket.isEndless()
              && (seat.served
                  || machine.component(seat.component).stream()
                      .anyMatch(StageInstance::isFinite)))) {
        continue;
      }
      Deadlocks.Finding finding =
          deadlocks.follow(
              seat,
              other ->
                  ticket.group.includes(other.name())
                      && other.queue.stream().noneMatch(queued -> queued.group == ticket.group));
      ticket.task.stall(
          finding.outlook == Deadlocks.Outlook.NEEDS_LAUNCH ? deadlocks.describe(finding) : "");
      if (finding.outlook == Deadlocks.Outlook.DEAD && epoch.get() == seenEpoch) {
        if (!growth.makeRoom(finding, deadlocks) && !serialiseAutoruns(finding.chain)) {
          String message = deadlocks.describe(finding);
          fail(
              finding.chain,
              new DeadlockException(
                  message + (segments.isEmpty() ? growth.depthsThatFinish(finding) : "")));
        }
        return true;
      }
    }
    for (Ring ring : machine.rings) {
      if (ring.pipe != null && (ring.hostEnd(true) || ring.hostEnd(false))) {
        boolean dry =
            (ring.hostEnd(true) ? ring.room() : ring.fill()) == 0
                && deadlocks.followHost(ring, ring.hostEnd(true)).outlook == Deadlocks.Outlook.DEAD;
        ring.pipe.host.dryWhile(() -> dry && epoch.get() == seenEpoch);
      }
    }
    return false;
  }

  /**
   * Fails the launches of these seats with their whole pipelines, empties their channels, and
   * restarts the connected autorun kernels.
   */
  private void fail(Collection<StageInstance> victims, RuntimeException failure) {
    machine.settle();
    Set<StageLaunch.Group> groups = Collections.newSetFromMap(new IdentityHashMap<>());
    victims.stream()
        .map(seat -> seat.ticket)
        .filter(Objects::nonNull)
        .forEach(ticket -> groups.add(ticket.group));
    List<StageInstance> failed =
        machine.seats.stream()
            .filter(
                seat ->
                    (seat.ticket != null && groups.contains(seat.ticket.group))
                        || (seat.signature.autorun()
                            && victims.stream()
                                .anyMatch(victim -> victim.component == seat.component)))
            .toList();
    Set<Ring> rings = new HashSet<>(machine.rings(failed));
    groups.forEach(
        group ->
            Stream.concat(group.closure().read().stream(), group.closure().written().stream())
                .forEach(end -> rings.add(machine.ring(end))));
    for (Ring ring : rings) {
      ring.empty();
      if (ring.pipe != null && (ring.hostEnd(true) || ring.hostEnd(false))) {
        ring.pipe.host.abort(failure);
      }
    }
    List.copyOf(segments).stream()
        .filter(segment -> groups.contains(segment.group))
        .forEach(this::dissolve);
    for (StageInstance seat : failed) {
      Optional.ofNullable(seat.launch).ifPresent(launch -> servers.remove(seat.name(), launch));
      seat.started = false;
      seat.launch = null;
    }
    failed.forEach(seat -> finish(seat, failure));
  }

  /** Fails every running launch and, if {@code queuedToo}, those that have not started. */
  void failAll(RuntimeException failure, boolean queuedToo) {
    fail(machine.seats, failure);
    for (StageInstance seat : queuedToo ? machine.seats : List.<StageInstance>of()) {
      seat.queue.forEach(ticket -> order.finish(ticket.task, failure));
      seat.queue.clear();
    }
  }
}
