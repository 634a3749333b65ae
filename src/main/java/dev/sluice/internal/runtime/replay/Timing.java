package dev.sluice.internal.runtime.replay;

import dev.sluice.internal.compiler.stage.CallLog;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives each call of a replay its cycle. An element can be read in the cycle in which it is
 * written, and its place can be written again in the cycle in which it is read. A wait delays all
 * that its stage does later, except where work-groups overlap: there a read waits only for the work
 * and the reads before it.
 */
final class Timing implements Replay.Observer {
  /** Is told what happens when. The cycles of one run never go back. */
  interface Listener {
    /**
     * A run waits at an end of a ring, numbered as by {@link StageCalls#end}, from one cycle to
     * another.
     */
    void waits(int run, int end, long from, long to);

    void moves(int ring, boolean writes, long cycle);
  }

  /** One run's progress. */
  static final class Clock {
    long start;
    long now;

    /** The cycle after the last one in which it has moved an element, or that of its end. */
    long end;

    long waited;

    private boolean overlaps;

    /**
     * Where work-groups overlap, the cycle that its work alone has reached, and that of its latest
     * read.
     */
    private long work;

    private long read;

    private boolean moved;

    /** The end of a ring at which it has polled in vain in this cycle, or -1. */
    private int missed = -1;

    /**
     * The cycles in vain since it last moved an element. They count once it moves another, or ends.
     */
    private long idle;

    private int idleAt;
  }

  final Clock[] clocks;
  final long[] depths;

  /** The cycles for which runs have waited at each end of a ring. */
  final long[] stalls;

  final boolean finishes;

  private final Recording recording;
  private final boolean deepens;
  private final @Nullable Listener listener;
  private final boolean[] outside;

  /** The elements that have passed each end of a ring. */
  private final long[] counts;

  /** For each ring's latest elements, the cycle of the write, and then that of the read. */
  private final long[][] stamps;

  /**
   * Plays a recording. If it {@code deepens}, rings grow so that no writer waits, from depths that
   * finish.
   */
  Timing(Recording recording, long[] depths, boolean deepens, @Nullable Listener listener) {
    this.recording = recording;
    this.depths = depths.clone();
    this.deepens = deepens;
    this.listener = listener;
    clocks = Stream.generate(Clock::new).limit(recording.runs().size()).toArray(Clock[]::new);
    stalls = new long[2 * depths.length];
    counts = new long[2 * depths.length];
    stamps = new long[depths.length][4];
    outside = new boolean[depths.length];
    for (int ring = 0; ring < depths.length; ring++) {
      outside[ring] = recording.channels().get(ring).outside();
    }
    finishes = new Replay(recording, this.depths, this).play().length == 0;
  }

  /** Returns the cycles until the last stage has ended, or has done its last work. */
  long total() {
    return IntStream.range(0, clocks.length)
        .filter(run -> !runsFree(run))
        .mapToLong(run -> clocks[run].end)
        .max()
        .orElse(0);
  }

  boolean stallsOnFull() {
    return IntStream.range(0, depths.length)
        .anyMatch(ring -> stalls[StageCalls.end(ring, true)] > 0);
  }

  private boolean runsFree(int run) {
    return recording.runs().get(run).duty() == Recording.Duty.RUNS_FREE;
  }

  @Override
  public void started(int run) {
    Clock clock = clocks[run];
    recording
        .runs()
        .get(run)
        .after()
        .forEach(earlier -> clock.now = Math.max(clock.now, clocks[earlier].end));
    clock.start = clock.now;
    clock.work = clock.now;
    clock.overlaps = recording.runs().get(run).overlaps();
    clock.end = clock.now;
  }

  @Override
  public void called(int run, long entry) {
    Clock clock = clocks[run];
    spend(run, CallLog.cycles(entry));
    int ring = CallLog.ring(entry);
    boolean writes = CallLog.writes(entry);
    int end = StageCalls.end(ring, writes);
    if (CallLog.missed(entry)) {
      clock.missed = clock.missed < 0 || writes ? end : clock.missed;
      return;
    }
    countIdle(run);
    if (!outside[ring]) {
      long element = counts[end]++;
      long[] own = writes ? withRoom(ring, element) : stamps[ring];
      long awaited = writes ? element - depths[ring] : element;
      long possible = awaited < 0 ? 0 : own[(int) awaited & (own.length - 1)];
      long at = clock.overlaps && !writes ? Math.max(clock.work, clock.read) : clock.now;
      if (possible > at && writes && deepens && !runsFree(run)) {
        depths[ring]++;
      } else if (possible > at) {
        waits(run, end, at, possible);
        at = possible;
      }
      own[(int) element & (own.length - 1)] = at;
      clock.read = writes ? clock.read : at;
      clock.now = Math.max(clock.now, at);
      if (listener != null) {
        listener.moves(ring, writes, at);
      }
    }
    clock.moved = true;
    clock.end = clock.now + 1;
  }

  @Override
  public void ended(int run) {
    Recording.Run recorded = recording.runs().get(run);
    spend(run, recorded.lastCycles());
    if (recorded.duty() == Recording.Duty.ENDS) {
      countIdle(run);
      Clock clock = clocks[run];
      clock.end = clock.overlaps ? Math.max(clock.end, clock.now) : clock.now;
      clock.waited = clock.overlaps ? clock.end - clock.work : clock.waited;
    }
  }

  private void spend(int run, long cycles) {
    Clock clock = clocks[run];
    if (cycles == 0) {
      return;
    }
    if (clock.overlaps) {
      clock.work += cycles;
      clock.now = Math.max(clock.now, clock.work);
      return;
    }
    if (clock.moved) {
      clock.end = clock.now + cycles;
    } else if (clock.missed >= 0
        && deepens
        && clock.missed % 2 == 1
        && !outside[clock.missed / 2]
        && !runsFree(run)) {
      // In a deeper channel, the write would not have failed.
      clock.now -= cycles;
    } else if (clock.missed >= 0) {
      clock.idle++;
      clock.idleAt = clock.missed;
    }
    clock.now += cycles;
    clock.moved = false;
    clock.missed = -1;
  }

  private void countIdle(int run) {
    Clock clock = clocks[run];
    if (clock.idle > 0) {
      waits(run, clock.idleAt, clock.now - clock.idle, clock.now);
      clock.idle = 0;
    }
  }

  private void waits(int run, int end, long from, long to) {
    stalls[end] += to - from;
    clocks[run].waited += to - from;
    if (listener != null) {
      listener.waits(run, end, from, to);
    }
  }

  /**
   * Returns a ring's stamps, with places for an element and for all that its depth may reach back
   * to.
   */
  private long[] withRoom(int ring, long element) {
    long[] old = stamps[ring];
    long needed = Math.min(element, depths[ring]) + 2;
    if (needed > old.length) {
      long[] larger = new long[Math.toIntExact(2 * Long.highestOneBit(needed))];
      for (long kept = Math.max(0, element - old.length); kept < element; kept++) {
        larger[(int) kept & (larger.length - 1)] = old[(int) kept & (old.length - 1)];
      }
      stamps[ring] = larger;
    }
    return stamps[ring];
  }
}
