package dev.sluice.internal.runtime.replay;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.order.trace.TraceEvents;
import java.util.HashMap;
import java.util.Map;

/**
 * Draws a timed replay for Perfetto, with a cycle as a microsecond: a track for each stage, and the
 * fill of each channel. A long run is drawn in windows of several cycles, so that the file stays
 * small.
 */
final class CycleTrace implements Timing.Listener {
  private static final int MOST_CELLS = 400_000;
  private static final int MOST_WINDOWS = 10_000;
  private static final long NANOS_A_CYCLE = 1_000;

  private final Recording recording;
  private final long total;
  private final long width;
  private final int windows;

  /** For each run and window, the cycles that it waits, and where it waits last. */
  private final long[][] waited;

  private final int[][] waitedAt;

  /** For each ring and window, by how much its fill changes. */
  private final long[][] changes;

  private CycleTrace(Recording recording, long total) {
    this.recording = recording;
    this.total = total;
    int tracks = recording.runs().size() + recording.channels().size();
    width = 1 + total / Math.max(1, Math.min(MOST_WINDOWS, MOST_CELLS / tracks));
    windows = (int) (total / width) + 1;
    waited = new long[recording.runs().size()][windows];
    waitedAt = new int[recording.runs().size()][windows];
    changes = new long[recording.channels().size()][windows];
  }

  /** Returns the trace of a recording that takes so many cycles with its declared depths. */
  static String of(Recording recording, long total) {
    CycleTrace trace = new CycleTrace(recording, total);
    return trace.text(new Timing(recording, recording.depths(), false, trace));
  }

  @Override
  public void waits(int run, int end, long from, long to) {
    for (long at = from; at < Math.min(to, total); at = (at / width + 1) * width) {
      int window = (int) (at / width);
      waited[run][window] += Math.min(to, (window + 1) * width) - at;
      waitedAt[run][window] = end;
    }
  }

  @Override
  public void moves(int ring, boolean writes, long cycle) {
    if (cycle <= total) {
      changes[ring][(int) (cycle / width)] += writes ? 1 : -1;
    }
  }

  private String text(Timing timing) {
    TraceEvents events = new TraceEvents();
    Map<String, Integer> tracks = new HashMap<>();
    for (int run = 0; run < waited.length; run++) {
      String name = recording.runs().get(run).name();
      if (tracks.putIfAbsent(name, tracks.size() + 1) == null) {
        events.track(tracks.size(), name);
      }
      Timing.Clock clock = timing.clocks[run];
      draw(events, requireNonNull(tracks.get(name)), run, clock.start, Math.min(total, clock.end));
    }
    for (int ring = 0; ring < changes.length; ring++) {
      long fill = 0;
      for (int window = 0; window < windows; window++) {
        fill += changes[ring][window];
        if (window == 0 || changes[ring][window] != 0) {
          events.counter(
              recording.channels().get(ring).name(), window * width * NANOS_A_CYCLE, "fill", fill);
        }
      }
    }
    return events.toString();
  }

  /** Draws one slice for each stretch of windows that are alike. */
  private void draw(TraceEvents events, int track, int run, long start, long end) {
    for (long from = start; from < end; ) {
      String label = label(run, from, start, end);
      long to = from;
      while (to < end && label(run, to, start, end).equals(label)) {
        to = Math.min(end, (to / width + 1) * width);
      }
      events.slice(label, track, from * NANOS_A_CYCLE, (to - from) * NANOS_A_CYCLE);
      from = to;
    }
  }

  private String label(int run, long cycle, long start, long end) {
    int window = (int) (cycle / width);
    long cycles = Math.min(end, (window + 1) * width) - Math.max(start, window * width);
    long tenths = Math.round(10.0 * (double) waited[run][window] / (double) cycles);
    int at = waitedAt[run][window];
    return tenths == 0
        ? "works"
        : "waits "
            + (tenths < 10 ? tenths + "0% " : "")
            + (at % 2 == 1 ? "to write " : "to read ")
            + recording.channels().get(at / 2).name();
  }
}
