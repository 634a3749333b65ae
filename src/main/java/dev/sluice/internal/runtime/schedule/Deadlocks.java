package dev.sluice.internal.runtime.schedule;

import static java.util.stream.Collectors.joining;

import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.runtime.form.Wait;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.StageLaunch;
import dev.sluice.internal.runtime.stage.StageObserver;
import dev.sluice.internal.runtime.stage.StageState;
import dev.sluice.type.Diagnostic;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Works out between slices who waits for whom, and says so. */
public final class Deadlocks {

  /** The outlook of a wait, with the stages and the notes that explain it. */
  public static final class Finding {
    public Outlook outlook = Outlook.DEAD;
    public final Set<StageInstance> chain = new LinkedHashSet<>();

    /** The stages that the chain waits for, and that get no turns. */
    final Set<StageInstance> absent = new LinkedHashSet<>();

    final Set<String> notes = new LinkedHashSet<>();

    void allow(Outlook other) {
      outlook = other.compareTo(outlook) > 0 ? other : outlook;
    }
  }

  private final ChannelState state;
  private final Ownership ownership;

  /** For each ring, the stages that may write it and those that may read it. */
  private final Map<Ring, List<StageInstance>> writers = new HashMap<>();

  private final Map<Ring, List<StageInstance>> readers = new HashMap<>();

  Deadlocks(ChannelState state, Ownership ownership) {
    this.ownership = ownership;
    this.state = state;
  }

  List<StageInstance> ends(Ring ring, boolean writes) {
    if (writers.isEmpty() && readers.isEmpty()) {
      for (StageInstance stage : state.stages) {
        Stream.of(false, true)
            .forEach(
                written ->
                    state
                        .rings(stage, written)
                        .forEach(
                            used ->
                                (written ? writers : readers)
                                    .computeIfAbsent(used, key -> new ArrayList<>())
                                    .add(stage)));
      }
    }
    return (writes ? writers : readers).getOrDefault(ring, List.of());
  }

  /**
   * Follows the waits from a stage. A kernel that has ended is gone for good if the stage was
   * launched with it.
   */
  public Finding follow(StageInstance start, Predicate<StageInstance> gone) {
    Finding finding = new Finding();
    finding.chain.add(start);
    return follow(finding, gone);
  }

  /** Follows the wait of the host at its end of a ring. */
  Finding followHost(Ring ring, boolean hostWrites) {
    Finding finding = new Finding();
    finding.chain.addAll(
        counterparts(
            ring, hostWrites, finding, stage -> stage.everLaunched && stage.queue.isEmpty()));
    return follow(finding, stage -> stage.everLaunched && stage.queue.isEmpty());
  }

  private Finding follow(Finding finding, Predicate<StageInstance> gone) {
    Deque<StageInstance> work = new ArrayDeque<>(finding.chain);
    while (!work.isEmpty() && finding.outlook != Outlook.LIVE) {
      StageInstance stage = work.pop();
      Wait wait = stage.waiting();
      List<StageInstance> next = new ArrayList<>();
      if (stage.canRun() || wait.reason() == Suspension.ENDED) {
        finding.allow(
            stage.signature.autorun() && wait.reason() == Suspension.ENDED
                ? Outlook.DEAD
                : Outlook.LIVE);
      } else if (wait.reason() == Suspension.POLL) {
        Stream.of(false, true)
            .forEach(
                writes ->
                    state.rings(stage, writes).stream()
                        .filter(ring -> (writes ? ring.room() : ring.fill()) == 0)
                        .forEach(ring -> next.addAll(counterparts(ring, writes, finding, gone))));
      } else {
        Ring ring = state.rings.get(wait.ring());
        boolean writes = wait.reason() == Suspension.FULL;
        (writes ? ring.withSharers() : List.of(ring))
            .stream()
                .filter(own -> own.equals(ring) || own.fill() > 0)
                .forEach(own -> next.addAll(counterparts(own, writes, finding, gone)));
        ring.awaited()
            .filter(other -> writes)
            .ifPresent(other -> next.addAll(counterparts(other, true, finding, gone)));
      }
      next.stream().filter(finding.chain::add).forEach(work::add);
    }
    return finding;
  }

  /** Returns the running stages that could serve a wait on a ring, and notes what else could. */
  private List<StageInstance> counterparts(
      Ring ring, boolean waiterWrites, Finding finding, Predicate<StageInstance> gone) {
    PipeState pipe = ring.pipe;
    String verb = waiterWrites ? "reads" : "writes";
    if (isServedByWorkbench(ring, waiterWrites, finding)) {
      return List.of();
    }
    if (pipe != null && ring.hostEnd(!waiterWrites)) {
      // The end of the stream is read first, since packets may come just before it.
      boolean ended = waiterWrites ? pipe.resource().isClosed() : pipe.host.hasEnded();
      finding.allow(
          Decisions.outlookOnHost(
              waiterWrites
                  ? (ended ? ClosedStreams.discards(ring) : pipe.host.room() > 0 && ring.fill() > 0)
                  : pipe.host.count() > 0,
              ended));
      finding.notes.add(
          "the host "
              + (ended ? "has ended the stream of" : verb)
              + " '"
              + ring.name
              + "', which has carried "
              + ring.written()
              + " elements");
    } else if (ends(ring, !waiterWrites).isEmpty()) {
      boolean possible = pipe != null || !ring.io.isEmpty();
      finding.allow(
          possible
                  && !(pipe != null
                      && ring.written() > 0
                      && !waiterWrites
                      && finding.chain.stream()
                          .allMatch(
                              stage ->
                                  stage.serving() == null
                                      || stage.serving().group.closure().isClosed()))
              ? Outlook.NEEDS_LAUNCH
              : Outlook.DEAD);
      finding.notes.add(
          "no running kernel "
              + verb
              + " '"
              + ring.name
              + "'"
              + (ring.io.isEmpty()
                  ? ""
                  : "; the host's end is program.io(\""
                      + ring.io
                      + "\", ...), or "
                      + (waiterWrites ? "--tap " : "--feed ")
                      + ring.name));
    }
    return runningEnds(ring, waiterWrites, finding, gone);
  }

  private List<StageInstance> runningEnds(
      Ring ring, boolean waiterWrites, Finding finding, Predicate<StageInstance> gone) {
    List<StageInstance> running = new ArrayList<>();
    for (StageInstance other : ends(ring, !waiterWrites)) {
      if (other.isLive()) {
        running.add(other);
        continue;
      }
      StageLaunch queued = other.queue.peek();
      Outlook outlook =
          Decisions.outlook(other, queued != null && isHeldUp(queued, finding), gone.test(other));
      finding.allow(outlook);
      if (outlook != Outlook.LIVE) {
        finding.absent.add(other);
        finding.notes.add(absence(other, ring, waiterWrites, outlook));
      }
    }
    return running;
  }

  /** Says why the kernel at the other end of a ring does not serve a wait. */
  private static String absence(
      StageInstance other, Ring ring, boolean waiterWrites, Outlook outlook) {
    String which =
        "'"
            + other.name()
            + "', which "
            + (waiterWrites ? "reads" : "writes")
            + " '"
            + ring.name
            + "', ";
    if (other.state() == StageState.REPLACED) {
      return which + "does not run, as a feed stands in for it";
    }
    if (outlook == Outlook.DEAD) {
      return "'"
          + other.name()
          + "' has ended after "
          + (waiterWrites ? "reading " + ring.read() : "writing " + ring.written())
          + " elements of '"
          + ring.name
          + "', and "
          + (waiterWrites
              ? ring.written() + " have been written"
              : ring.read() + " have been read");
    }
    return which
        + (!other.queue.isEmpty()
            ? "waits for a buffer of an earlier launch"
            : other.everLaunched
                ? "has ended, and has not been launched again"
                : "has not been launched")
        + "; launch them together, as a pipeline";
  }

  /** Returns whether a launch cannot start before the waiting stages have ended. */
  private boolean isHeldUp(StageLaunch queued, Finding finding) {
    return ownership
        .holderOf(queued.group, true)
        .filter(
            holder ->
                finding.chain.stream()
                    .map(StageInstance::serving)
                    .filter(Objects::nonNull)
                    .anyMatch(own -> own.group.equals(holder) || own.group.precedes(holder)))
        .isPresent();
  }

  /** Returns whether a feed or a tap is the other end of a ring, and notes what that allows. */
  private boolean isServedByWorkbench(Ring ring, boolean waiterWrites, Finding finding) {
    StageObserver.StandIn standIn = state.observer().standIn(ring, !waiterWrites);
    if (standIn == StageObserver.StandIn.ACTIVE) {
      finding.allow(Outlook.LIVE);
    } else if (standIn == StageObserver.StandIn.EXHAUSTED) {
      finding.notes.add(
          "the feed of '"
              + ring.name
              + "' has ended, after "
              + ring.read()
              + " elements were read");
    }
    return standIn != StageObserver.StandIn.NONE;
  }

  public String describe(Finding finding) {
    Stream<String> waits =
        finding.chain.stream()
            .map(StageInstance::waiting)
            .filter(wait -> wait.reason() != Suspension.ENDED)
            .distinct()
            .limit(20)
            .map(
                wait -> {
                  Ring ring = state.rings.get(wait.ring());
                  String what =
                      switch (wait.reason()) {
                        case EMPTY ->
                            "waits to read '"
                                + ring.name
                                + "', which "
                                + (ring.fill() == 0
                                    ? "is empty"
                                    : "holds too little for an iteration");
                        case FULL ->
                            "waits to write '"
                                + ring.name
                                + "', which is full"
                                + (ring.exact
                                    ? " at its depth of " + ring.depth
                                    : " with " + ring.fill() + " elements");
                        default -> "polls '" + ring.name + "' in vain";
                      };
                  return wait.at()
                      .diagnostic(
                          Diagnostic.Severity.ERROR, "deadlock: '" + wait.kernel() + "' " + what)
                      .toString();
                });
    return Stream.concat(waits, finding.notes.stream().limit(20).map(note -> "note: " + note))
            .collect(joining("\n"))
        + state.observer().notes(state.component(finding.chain.iterator().next().component));
  }
}
