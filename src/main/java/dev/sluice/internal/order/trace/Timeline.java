package dev.sluice.internal.order.trace;

import dev.sluice.type.Profile;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** When each task ran, kept under profiling. Thread-safe. */
public final class Timeline {
  /** Older spans are dropped, so that memory stays flat. */
  private static final int MOST_SPANS = 200_000;

  private static final int FIRST_HOST_TRACK = 1 << 20;

  /** A task's run, in nanoseconds. Track 0 is the host, and the others are queues. */
  public record Span(long id, String name, int track, long start, long end, List<Long> after) {}

  private final Deque<Span> spans = new ArrayDeque<>();

  /** Counts down, as the numbers of tasks count up. */
  private long slices;

  private final Map<String, Totals.Sum> sums = new HashMap<>();

  /** The times so far of kernels that still run, by who has told them. */
  private final Map<Object, Map<String, Long>> running = new HashMap<>();

  /** Replaces the times, by their names, that a source adds to those of ended tasks. */
  public synchronized void setRunning(Object source, Map<String, Long> nanos) {
    running.compute(source, (key, before) -> nanos.isEmpty() ? null : nanos);
  }

  /** Adds a slice of a task that the host drives, and that still runs. */
  public synchronized void addSlice(String name, long start, long end) {
    add(new Span(--slices, name, 0, start, end, List.of()));
  }

  private void add(Span span) {
    if (spans.size() == MOST_SPANS) {
      spans.remove();
    }
    spans.add(span);
  }

  public synchronized Profile profile() {
    Map<String, Totals.Sum> all = new HashMap<>(sums);
    for (Map<String, Long> times : running.values()) {
      times.forEach(
          (name, nanos) -> all.merge(name, Totals.Sum.of(name, nanos, 0), Totals.Sum::plus));
    }
    return new Totals(
        all.values().stream()
            .sorted(Comparator.comparing(Totals.Sum::total).reversed())
            .map(Profile.Entry.class::cast)
            .toList());
  }

  /** Adds a task that has ended, with the times of its parts by their names. */
  public synchronized void add(Span span, Map<String, Long> parts, long bytes) {
    parts.forEach(
        (name, nanos) -> sums.merge(name, Totals.Sum.of(name, nanos, bytes), Totals.Sum::plus));
    add(span);
  }

  private synchronized List<Span> spans() {
    return List.copyOf(spans);
  }

  /**
   * A queue runs one command at a time, but each span is put on the host's clock with an error of
   * its own. So a span that seems to start too early moves behind the one before it.
   */
  private static List<Span> inQueueOrder(List<Span> spans) {
    Map<Integer, Long> ends = new HashMap<>();
    List<Span> placed = new ArrayList<>();
    for (Span span : spans) {
      Long before = span.track == 0 ? null : ends.get(span.track);
      long shift = before == null ? 0 : Math.max(0, before + 1 - span.start);
      ends.put(span.track, span.end + shift);
      placed.add(
          new Span(
              span.id, span.name, span.track, span.start + shift, span.end + shift, span.after));
    }
    return placed;
  }

  /** Work that the host drives overlaps, so each span gets the first track that is free. */
  private static List<Span> onHostTracks(List<Span> spans) {
    List<Long> busyUntil = new ArrayList<>();
    List<Span> placed = new ArrayList<>();
    for (Span span : spans.stream().sorted(Comparator.comparingLong(Span::start)).toList()) {
      int track = span.track;
      if (track == 0) {
        int free =
            IntStream.range(0, busyUntil.size())
                .filter(i -> busyUntil.get(i) < span.start)
                .findFirst()
                .orElse(busyUntil.size());
        if (free == busyUntil.size()) {
          busyUntil.add(span.end);
        } else {
          busyUntil.set(free, span.end);
        }
        track = FIRST_HOST_TRACK + free;
      }
      placed.add(new Span(span.id, span.name, track, span.start, span.end, span.after));
    }
    return placed;
  }

  /**
   * Returns the spans in the Trace Event format, which Perfetto opens, with an arrow for each
   * dependency.
   */
  public String asTrace() {
    Map<Long, Span> byId = new LinkedHashMap<>();
    onHostTracks(inQueueOrder(spans())).forEach(span -> byId.put(span.id, span));
    long origin = byId.values().stream().mapToLong(Span::start).min().orElse(0);
    TraceEvents events = new TraceEvents();
    byId.values().stream()
        .map(Span::track)
        .distinct()
        .forEach(
            track ->
                events.track(
                    track,
                    track >= FIRST_HOST_TRACK
                        ? "host " + (track - FIRST_HOST_TRACK + 1)
                        : "queue " + track));
    for (Span span : byId.values()) {
      events.slice(span.name, span.track, span.start - origin, span.end - span.start);
      for (long id : span.after) {
        Span before = byId.get(id);
        if (before != null) {
          events.arrow(
              before.track,
              Math.max(before.start, before.end - 1) - origin,
              span.track,
              span.start - origin);
        }
      }
    }
    return events.toString();
  }
}
