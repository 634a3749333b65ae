package dev.sluice.internal.runtime.channel;

import dev.sluice.internal.runtime.launch.Launch;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives launches their seats when their turn has come, in parallel form where that can be. */
final class Admission {
  private static final Logger LOG = LoggerFactory.getLogger(Admission.class);

  /** A serial stage that moves this many elements on a GPU is worth a word. */
  private static final long CRAWLING = 5_000_000;

  private final Map<String, String> serialReasons = new HashMap<>();
  private final Set<String> reported = new HashSet<>();
  private final ChannelState machine;
  private final ParallelPlan parallel;
  private final List<Segment> segments;

  /** It adds the segments that it starts to the list. */
  Admission(ChannelState machine, ParallelPlan parallel, List<Segment> segments) {
    this.machine = machine;
    this.parallel = parallel;
    this.segments = segments;
  }

  /**
   * A pipeline starts as a whole, so that it can be planned as one, unless it is {@code needed} in
   * parts to get anywhere.
   */
  boolean admit(boolean needed) {
    boolean admitted = false;
    for (StageInstance seat : machine.seats) {
      StageLaunch next = seat.queue.peek();
      if (next != null && isNext(next)) {
        List<StageLaunch> group = next.group.tickets();
        boolean whole = group.stream().allMatch(this::isNext);
        boolean arriving =
            !next.task.isBehindOpenEnded()
                && group.stream()
                    .anyMatch(
                        ticket ->
                            !ticket.ready
                                && !ticket.task.isBehindOpenEnded()
                                && ticket.refusal() == null);
        if (whole || (!arriving && (needed || !next.group.closure().isClosed()))) {
          seat(whole ? group : List.of(next), whole);
          admitted = true;
        }
      }
    }
    return admitted;
  }

  private boolean isNext(StageLaunch ticket) {
    StageInstance seat = machine.seat(ticket.launch.name());
    return ticket.ready && seat.ticket == null && seat.queue.peek() == ticket;
  }

  private void seat(List<StageLaunch> tickets, boolean whole) {
    Set<Integer> components = new HashSet<>();
    for (StageLaunch ticket : tickets) {
      StageInstance seat = machine.seat(ticket.launch.name());
      seat.ticket = seat.queue.remove();
      seat.started &= ticket.isEndless() && ticket.launch.equals(seat.launch);
      seat.launch = ticket.launch;
      seat.everLaunched = true;
      seat.served &= ticket.implicit;
      components.add(seat.component);
    }
    machine.seats.forEach(seat -> seat.idles = false);
    components.forEach(machine::setCapacities);
    StageLaunch.Group group = tickets.get(0).group;
    boolean alone =
        machine.seats.stream()
            .noneMatch(
                seat ->
                    components.contains(seat.component)
                        && ((seat.ticket != null && seat.ticket.group != group)
                            || seat.segment != null));
    if (whole && alone) {
      List<Launch> launches = tickets.stream().map(ticket -> ticket.launch).toList();
      ParallelPlan.Decision decision;
      do {
        decision =
            parallel.decide(
                launches,
                group.closure(),
                kernel -> !machine.seat(kernel).started,
                ring -> machine.rings.get(ring).fill() == 0);
      } while (!parallel.build(decision));
      serialReasons.putAll(decision.serial());
      for (FusedRun run : decision.runs()) {
        Segment segment = new Segment(machine, group, run, parallel.built(run).orElseThrow());
        segments.add(segment);
        run.steps.forEach(step -> machine.seat(step.kernel()).segment = segment);
      }
      group.shortcut = DirectLaunch.of(launches, decision, parallel).orElse(null);
    }
  }

  void reportCrawl(StageInstance seat) {
    if (seat.segment == null
        && !machine.context.device().runsOnHost()
        && ChannelState.movement(machine.rings(List.of(seat))) > CRAWLING
        && reported.add(seat.name())) {
      LOG.warn(
          "'{}' runs as one work-item, which is slow on this device, because {}",
          seat.name(),
          serialReasons.getOrDefault(
              seat.name(), "it was launched apart from the other end of its channels"));
    }
  }
}
