package dev.sluice.internal.runtime.schedule;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.LaunchGroup;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.StageState;
import dev.sluice.internal.runtime.stage.StageView;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Lets stages finish a stream whose ends the host has closed, so that the next stream gets none of
 * its results. Stages can be busy for ever, so all that it does for them is bounded.
 */
final class ClosedStreams {
  /** A closed output gives up when both have passed, and its stages have not got on. */
  private static final int MOST_DISCARDS = 256;

  private static final long MOST_ELEMENTS = 1 << 16;

  /** A new end waits for both of these, if its stages may never come to rest. */
  private static final long PATIENCE_NANOS = 1_000_000_000;

  private static final int PATIENCE_STEPS = 16;

  /** What a closed output has discarded since its stages last got on. */
  private static final class Discards {
    /** The packets that the other ends had carried then, and the elements in the other rings. */
    final long carried;

    final long backlog;
    long largestBacklog;
    int count;
    long elements;

    Discards(long carried, long backlog) {
      this.carried = carried;
      this.backlog = backlog;
    }
  }

  /** The wait of a thread that opens an end again. */
  private final class Reopening {
    final List<StageInstance> stages;
    final List<Ring> ends;
    final CountDownLatch over;
    final long carriedLive;
    long taken;
    long leastBacklog = Long.MAX_VALUE;
    int steps;
    long since = System.nanoTime();

    Reopening(Ring end, CountDownLatch over) {
      this.over = over;
      stages = stagesAt(end);
      ends = hostEnds(stages);
      carriedLive = carried(ends, ClosedStreams::isOpen);
    }
  }

  private final ChannelState state;
  private final Set<LaunchGroup> loops;
  private final Map<PipeState, Discards> discarded = new WeakHashMap<>();
  private final List<Reopening> reopenings = new ArrayList<>();

  ClosedStreams(ChannelState state, Set<LaunchGroup> loops) {
    this.state = state;
    this.loops = loops;
  }

  static boolean isClosedOutput(Ring ring) {
    return ring.hostEnd(false) && requireNonNull(ring.pipe).resource().isClosed();
  }

  private static boolean isEndedInput(Ring ring) {
    return ring.hostEnd(true) && requireNonNull(ring.pipe).host.hasEnded();
  }

  private static boolean isOpen(Ring end) {
    return !isClosedOutput(end) && !isEndedInput(end);
  }

  private static long carried(List<Ring> ends, Predicate<Ring> counts) {
    return ends.stream().filter(counts).mapToLong(Ring::read).sum();
  }

  private List<StageInstance> stagesAt(Ring end) {
    return state.stages.stream()
        .map(stage -> stage.component)
        .distinct()
        .map(state::component)
        .filter(connected -> state.rings(connected).contains(end))
        .flatMap(List::stream)
        .toList();
  }

  private List<Ring> hostEnds(List<StageInstance> stages) {
    return state.rings(stages).stream()
        .filter(ring -> ring.hostEnd(true) || ring.hostEnd(false))
        .toList();
  }

  private long backlog(List<StageInstance> stages) {
    return state.rings(stages).stream()
        .filter(ring -> !isClosedOutput(ring))
        .mapToLong(Ring::fill)
        .sum();
  }

  /** Empties the ring of a closed output, unless its stages seem to send for ever. */
  void discard(Ring output) {
    List<StageInstance> stages = stagesAt(output);
    long carried = carried(hostEnds(stages), end -> !isClosedOutput(end));
    long backlog = backlog(stages);
    PipeState pipe = requireNonNull(output.pipe);
    Discards own = discarded.get(pipe);
    if (own == null || carried != own.carried || backlog < own.backlog) {
      own = new Discards(carried, backlog);
      discarded.put(pipe, own);
    }
    own.largestBacklog = Math.max(own.largestBacklog, backlog);
    pipe.hasGivenUp =
        own.count >= MOST_DISCARDS && own.elements >= MOST_ELEMENTS + own.largestBacklog;
    if (!pipe.hasGivenUp) {
      own.count++;
      own.elements += output.fill();
      output.advance(false, output.fill(), state.processors.home);
    }
  }

  /** Returns whether a ring holds elements that its closed output is about to discard. */
  static boolean discards(Ring ring) {
    return ring.fill() > 0 && isClosedOutput(ring) && !requireNonNull(ring.pipe).hasGivenUp;
  }

  /** Opens a latch when a closed end may be replaced. */
  void expect(Ring end, CountDownLatch over) {
    Reopening next = new Reopening(end, over);
    boolean isAbandoned =
        next.ends.stream().anyMatch(ClosedStreams::isClosedOutput)
            || next.ends.stream().noneMatch(ring -> ring.hostEnd(false));
    boolean hasEnded =
        next.ends.stream().anyMatch(ClosedStreams::isEndedInput)
            || next.ends.stream().noneMatch(ring -> ring.hostEnd(true));
    if (end.pipe != null && isAbandoned && hasEnded) {
      reopenings.add(next);
    } else {
      over.countDown();
    }
  }

  /** Returns whether an autorun kernel must get turns, as it may hold a part of a closed stream. */
  boolean wants(StageInstance stage) {
    return !reopenings.isEmpty()
        && stage.state().hasStarted()
        && reopenings.stream().anyMatch(waiter -> waiter.stages.contains(stage));
  }

  /** Ends the waits that are over. It follows a step that has ended the launches that it could. */
  void look(boolean moved, boolean changed) {
    if (!reopenings.isEmpty()) {
      reopenings.removeIf(waiter -> waiter.over.getCount() == 0 || ends(waiter, moved, changed));
    }
  }

  private boolean ends(Reopening waiter, boolean moved, boolean changed) {
    long now = System.nanoTime();
    boolean isLive = carried(waiter.ends, ClosedStreams::isOpen) != waiter.carriedLive;
    // A stage that polls its output may fill it slowly, and for ever.
    boolean countsDiscards = !isLive && waiter.stages.stream().noneMatch(state::polls);
    long taken =
        carried(waiter.ends, end -> isEndedInput(end) || (countsDiscards && isClosedOutput(end)));
    long backlog = backlog(waiter.stages);
    if (taken != waiter.taken
        || backlog < waiter.leastBacklog
        || (!isLive && waiter.stages.stream().anyMatch(stage -> getsOn(stage, moved)))) {
      waiter.leastBacklog =
          taken != waiter.taken ? backlog : Math.min(backlog, waiter.leastBacklog);
      waiter.taken = taken;
      waiter.since = now;
      waiter.steps = 0;
    }
    if (!moved && !changed && isAtRest(waiter)) {
      forgetEnds(waiter);
    } else if (++waiter.steps < PATIENCE_STEPS || now - waiter.since < PATIENCE_NANOS) {
      return false;
    }
    waiter.over.countDown();
    return true;
  }

  /** Returns whether a stage does work, or waits for some, that can be expected to end. */
  private boolean getsOn(StageInstance stage, boolean moved) {
    return stage.isLive()
        ? stage.state() == StageState.STARTING
            || (stage.isBusy() && !state.polls(stage) && (stage.isFinite() || !moved))
        : stage.arrival() == StageView.Arrival.SOON;
  }

  private boolean isAtRest(Reopening waiter) {
    Set<Object> channels =
        state.rings(waiter.stages).stream().map(ring -> ring.number).collect(Collectors.toSet());
    return waiter.stages.stream()
            .noneMatch(stage -> stage.isLive() ? stage.isBusy() : !stage.queue.isEmpty())
        && loops.stream().noneMatch(loop -> loop.meets(channels));
  }

  /**
   * The next stream may begin before all its ends are open. The old ones must not discard its
   * results, or pass their failure to it.
   */
  private void forgetEnds(Reopening waiter) {
    if (waiter.stages.stream().noneMatch(stage -> stage.state().serves())
        && waiter.ends.stream().noneMatch(end -> end.hostEnd(false) && isOpen(end))) {
      for (Ring end : waiter.ends) {
        if (isClosedOutput(end) && !end.io.isEmpty()) {
          end.advance(false, end.fill(), state.processors.home);
          end.pipe = null;
        } else if (isEndedInput(end) && end.fill() + requireNonNull(end.pipe).host.count() == 0) {
          end.pipe.host.cutShort(null);
        }
      }
    }
  }
}
