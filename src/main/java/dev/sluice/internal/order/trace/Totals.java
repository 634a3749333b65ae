package dev.sluice.internal.order.trace;

import dev.sluice.type.Profile;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;

/** The time of finished tasks, by name. */
record Totals(List<Profile.Entry> entries) implements Profile {
  /** The tasks of one name. */
  record Sum(String name, long count, Duration total, Duration longest, long bytes)
      implements Profile.Entry {
    static Sum of(String name, long nanos, long bytes) {
      return new Sum(name, 1, Duration.ofNanos(nanos), Duration.ofNanos(nanos), bytes);
    }

    Sum plus(Sum other) {
      return new Sum(
          name,
          count + other.count,
          total.plus(other.total),
          longest.compareTo(other.longest) > 0 ? longest : other.longest,
          bytes + other.bytes);
    }
  }

  @Override
  public String toString() {
    int width =
        entries.stream()
            .mapToInt(entry -> entry.name().length())
            .reduce("command".length(), Math::max);
    String format = "%-" + width + "s %9s %12s %12s %8s";
    StringJoiner table =
        new StringJoiner("\n")
            .add(format.formatted("command", "count", "total, ms", "longest, ms", "GB/s"));
    for (Entry entry : entries) {
      table.add(
          format
              .formatted(
                  entry.name(),
                  entry.count(),
                  decimal(entry.total().toNanos() / 1e6),
                  decimal(entry.longest().toNanos() / 1e6),
                  entry.bytes() == 0
                      ? ""
                      : decimal(
                          (double) entry.bytes() / (double) Math.max(1, entry.total().toNanos())))
              .stripTrailing());
    }
    return table.toString();
  }

  private static String decimal(double value) {
    return String.format(Locale.ROOT, "%.3f", value);
  }
}
