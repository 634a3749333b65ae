package dev.sluice.model;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;

/** The counts, the differences and the memory of a run. Thread-safe. */
final class Report {
  private static final long MIB = 1 << 20;

  /** The heap may vary by so much without a leak. */
  private static final long SLACK_BYTES = 12 * MIB;

  private final Map<String, LongAdder> counts = new ConcurrentHashMap<>();
  private final Map<String, Integer> differences = new TreeMap<>();

  void count(String operation) {
    counts.computeIfAbsent(operation, key -> new LongAdder()).increment();
  }

  long operations() {
    return counts.values().stream().mapToLong(LongAdder::sum).sum();
  }

  /** Prints the first difference of each kind, with the calls that led to it. */
  synchronized void add(String operation, RuntimeException thrown, String history) {
    String message =
        thrown instanceof Difference
            ? String.valueOf(thrown.getMessage())
            : thrown.getClass().getSimpleName();
    String kind = message.contains(", from ") ? message : message + ", from " + operation;
    if (differences.merge(kind, 1, Integer::sum) == 1) {
      System.out.println(
          "difference: "
              + kind
              + "\n"
              + (thrown instanceof Difference own ? own.details : thrown)
              + "\nafter:\n"
              + history.indent(2));
    }
  }

  synchronized Map<String, Integer> differences() {
    return new TreeMap<>(differences);
  }

  /** Prints the memory in use, and returns that of the heap. */
  long measure(String when) {
    // One collection leaves what cleaners have yet to free, and the serial collector compacts only
    // now and then.
    for (int i = 0; i < 4; i++) {
      System.gc();
      LockSupport.parkNanos(20_000_000);
    }
    long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    System.out.printf(
        "%,d operations, %s: heap %d MiB, process %s, %d threads%n",
        operations(), when, heap / MIB, resident(), Thread.activeCount());
    return heap;
  }

  void requireFlat(String span, long before, long after) {
    if (after > before + SLACK_BYTES) {
      add(
          span,
          new Difference(
              "the heap grows", "from " + before / MIB + " to " + after / MIB + " MiB", null),
          "");
    }
  }

  /** The C library keeps freed memory in an arena for each thread, so that is given back first. */
  private static String resident() {
    try {
      ManagementFactory.getPlatformMBeanServer()
          .invoke(
              new ObjectName("com.sun.management:type=DiagnosticCommand"),
              "systemTrimNativeHeap",
              null,
              null);
    } catch (JMException e) {
      return "unknown, as this JVM cannot trim its native heap";
    }

    try (Stream<String> lines = Files.lines(Path.of("/proc/self/status"))) {
      return lines
          .filter(line -> line.startsWith("VmRSS:"))
          .map(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024 + " MiB")
          .findFirst()
          .orElse("unknown");
    } catch (IOException e) {
      return "unknown";
    }
  }

  @Override
  public synchronized String toString() {
    return String.format(
            "%,d operations: %s%n%d differences",
            operations(),
            new TreeMap<>(counts),
            differences.values().stream().mapToInt(count -> count).sum())
        + differences.entrySet().stream()
            .map(kind -> "\n  " + kind.getValue() + " times " + kind.getKey())
            .collect(Collectors.joining());
  }
}
