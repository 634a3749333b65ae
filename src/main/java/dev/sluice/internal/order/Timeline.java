package dev.sluice.internal.order;

import dev.sluice.type.Profile;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** When each task ran, kept under profiling. Thread-safe. */
public final class Timeline {
  /** Older spans are dropped, so that memory stays flat. */
  private static final int MOST_SPANS = 200_000;

  /** A task's run, in nanoseconds. Track 0 is the host, and the others are queues. */
  private record Span(long id, String name, int track, long start, long end, List<Long> after) {}

  private final Deque<Span> spans = new ArrayDeque<>();

  private final Map<String, Totals.Sum> sums = new HashMap<>();

  public synchronized Profile profile() {
    return new Totals(
        sums.values().stream()
            .sorted(Comparator.comparing(Totals.Sum::total).reversed())
            .map(Profile.Entry.class::cast)
            .toList());
  }

  synchronized void add(Task task) {
    sums.merge(task.name, Totals.Sum.of(task), Totals.Sum::plus);
    if (spans.size() == MOST_SPANS) {
      spans.remove();
    }
    spans.add(
        new Span(
            task.id,
            task.name,
            task.queue == null ? 0 : task.queue.number,
            task.startedAt,
            task.endedAt,
            task.predecessors.stream().map(before -> before.id).toList()));
  }

  private synchronized List<Span> spans() {
    return List.copyOf(spans);
  }

  /**
   * Returns the spans in the Trace Event format, which Perfetto opens, with an arrow for each
   * dependency.
   */
  public String asTrace() {
    Map<Long, Span> byId = new LinkedHashMap<>();
    spans().forEach(span -> byId.put(span.id, span));
    long origin = byId.values().stream().mapToLong(Span::start).min().orElse(0);
    StringJoiner events = new StringJoiner(",\n", "{\"traceEvents\":[\n", "\n]}\n");
    byId.values().stream()
        .map(Span::track)
        .distinct()
        .forEach(
            track ->
                events.add(
                    event(
                        "thread_name",
                        "M",
                        track,
                        0,
                        "\"args\":{\"name\":\""
                            + (track == 0 ? "host" : "queue " + track)
                            + "\"}")));
    int arrows = 0;
    for (Span span : byId.values()) {
      events.add(
          event(
              span.name,
              "X",
              span.track,
              span.start - origin,
              "\"dur\":" + (span.end - span.start) / 1e3));
      for (long id : span.after) {
        Span before = byId.get(id);
        if (before != null) {
          events.add(
              event(
                  "after",
                  "s",
                  before.track,
                  Math.max(before.start, before.end - 1) - origin,
                  "\"id\":" + ++arrows));
          events.add(
              event(
                  "after", "f", span.track, span.start - origin, "\"bp\":\"e\",\"id\":" + arrows));
        }
      }
    }
    return events.toString();
  }

  /**
   * An application names its own commands, so characters that JSON would need escaped are dropped.
   */
  private static String event(String name, String phase, int track, long nanos, String rest) {
    return "{\"name\":\""
        + name.replaceAll("[\"\\\\\\p{Cntrl}]", " ")
        + "\",\"cat\":\"sluice\",\"ph\":\""
        + phase
        + "\",\"pid\":1,\"tid\":"
        + track
        + ",\"ts\":"
        + nanos / 1e3
        + ","
        + rest
        + "}";
  }
}
