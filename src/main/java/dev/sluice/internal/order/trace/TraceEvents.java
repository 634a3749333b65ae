package dev.sluice.internal.order.trace;

import dev.sluice.error.SluiceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.StringJoiner;

/** Builds a file in the Trace Event format, which Perfetto opens. Times are in nanoseconds. */
public final class TraceEvents {
  private final StringJoiner events = new StringJoiner(",\n", "{\"traceEvents\":[\n", "\n]}\n");
  private int arrows;

  public static void write(Path file, String trace) {
    try {
      Files.writeString(file, trace);
    } catch (IOException e) {
      throw new SluiceException("cannot write " + file + ": " + e, e);
    }
  }

  public void track(int track, String name) {
    add("thread_name", "M", track, 0, "\"args\":{\"name\":\"" + name + "\"}");
  }

  public void slice(String name, int track, long start, long duration) {
    add(name, "X", track, start, "\"dur\":" + (double) duration / 1e3);
  }

  public void counter(String name, long time, String quantity, long value) {
    add(name, "C", 0, time, "\"args\":{\"" + quantity + "\":" + value + "}");
  }

  void arrow(int fromTrack, long from, int toTrack, long to) {
    add("after", "s", fromTrack, from, "\"id\":" + ++arrows);
    add("after", "f", toTrack, to, "\"bp\":\"e\",\"id\":" + arrows);
  }

  /**
   * An application names its own commands, so characters that JSON would need escaped are dropped.
   */
  private void add(String name, String phase, int track, long nanos, String rest) {
    events.add(
        "{\"name\":\""
            + name.replaceAll("[\"\\\\\\p{Cntrl}]", " ")
            + "\",\"cat\":\"sluice\",\"ph\":\""
            + phase
            + "\",\"pid\":1,\"tid\":"
            + track
            + ",\"ts\":"
            + (double) nanos / 1e3
            + ","
            + rest
            + "}");
  }

  @Override
  public String toString() {
    return events.toString();
  }
}
