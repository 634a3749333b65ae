package dev.sluice.benchmarks;

import dev.sluice.Sluice;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.openjdk.jmh.util.ListStatistics;
import org.openjdk.jmh.util.Statistics;

/**
 * Measures a {@link LiveChain}. Percentiles, idle time and drift do not fit the report's table, so
 * each measurement prints a line of its own. The property {@code soak} gives {@code live-soak} its
 * seconds.
 */
final class LiveStreams {
  private static final int SMALL = 256;
  private static final int LARGE = 1 << 20;
  private static final int BLOCKS = 16;
  private static final int BLOCKS_A_COMMAND = 100;
  private static final int SOAK_LINES = 10;

  private LiveStreams() {}

  static void run(Predicate<String> isWanted) {
    for (Map.Entry<String, Consumer<Sluice>> part :
        List.<Map.Entry<String, Consumer<Sluice>>>of(
            Map.entry("live-latency", LiveStreams::latency),
            Map.entry("live-throughput", LiveStreams::throughput),
            Map.entry("live-control", LiveStreams::control),
            Map.entry("live-idle", LiveStreams::idle),
            Map.entry("live-soak", LiveStreams::soak))) {
      if (isWanted.test(part.getKey())) {
        try (Sluice cl = Checks.open()) {
          part.getValue().accept(cl);
        }
      }
    }
  }

  private static void print(String name, String format, Object... values) {
    System.out.printf(Locale.ROOT, "%-18s %s%n", name, String.format(Locale.ROOT, format, values));
  }

  /** Returns the milliseconds of round trips. Each block is checked, and some follow a command. */
  private static Statistics roundTrips(LiveChain chain, Duration time) {
    ListStatistics times = new ListStatistics();
    for (long stop = System.nanoTime() + time.toNanos(); System.nanoTime() < stop; ) {
      long start = System.nanoTime();
      if (times.getN() % BLOCKS_A_COMMAND == 0) {
        chain.command((float) (1 + times.getN() % 7));
      }
      chain.roundTrip();
      times.addValue((System.nanoTime() - start) / 1e6);
      chain.check();
    }
    return times;
  }

  private static String percentiles(Statistics times) {
    return String.format(
        Locale.ROOT,
        "median %.3f ms, 99th percentile %.3f ms, of %,d round trips",
        times.getPercentile(50),
        times.getPercentile(99),
        times.getN());
  }

  private static void latency(Sluice cl) {
    try (LiveChain chain = new LiveChain(cl, SMALL, true)) {
      roundTrips(chain, Duration.ofSeconds(3));
      print(
          "live-latency",
          "%s of %d samples",
          percentiles(roundTrips(chain, Duration.ofSeconds(2))),
          SMALL);
    }
  }

  private static void throughput(Sluice cl) {
    throughput(cl, LARGE);
    throughput(cl, 4 * LARGE);
  }

  private static void throughput(Sluice cl, int size) {
    try (LiveChain chain = new LiveChain(cl, size, true)) {
      double[] seconds =
          InTurns.seconds(LiveChain.batch(cl, BLOCKS * size), () -> chain.stream(BLOCKS));
      chain.check();
      print(
          "live-throughput",
          "%.2f of the batch: %,.0f against %,.0f samples/s, in blocks of %,d",
          seconds[0] / seconds[1],
          BLOCKS * size / seconds[1],
          BLOCKS * size / seconds[0],
          size);
    }
  }

  private static void control(Sluice cl) {
    for (int size : new int[] {SMALL, LARGE}) {
      int blocks = size == SMALL ? 100 : BLOCKS;
      try (LiveChain plain = new LiveChain(cl, size, false);
          LiveChain polling = new LiveChain(cl, size, true)) {
        double[] seconds =
            InTurns.seconds(() -> plain.stream(blocks), () -> polling.stream(blocks));
        plain.check();
        polling.check();
        print(
            "live-control",
            "%.2f times the time without a poll, in blocks of %,d",
            seconds[1] / seconds[0],
            size);
      }
    }
  }

  private static void idle(Sluice cl) {
    try (LiveChain chain = new LiveChain(cl, SMALL, true)) {
      sleep(Duration.ofSeconds(1));
      Duration before = cpuTime();
      Duration time = Duration.ofSeconds(2);
      sleep(time);
      double share = (double) cpuTime().minus(before).toNanos() / (double) time.toNanos();
      chain.roundTrip();
      chain.check();
      print("live-idle", "%.1f%% of a core, for the whole process", 100 * share);
    }
  }

  private static Duration cpuTime() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }

  private static void sleep(Duration time) {
    for (long stop = System.nanoTime() + time.toNanos(); System.nanoTime() < stop; ) {
      LockSupport.parkNanos(stop - System.nanoTime());
    }
  }

  private static void soak(Sluice cl) {
    Duration part = Duration.ofSeconds(Long.getLong("soak", 0)).dividedBy(SOAK_LINES);
    if (part.isZero()) {
      print("live-soak", "not run: give its seconds, as in JDK_JAVA_OPTIONS=-Dsoak=600");
      return;
    }
    try (LiveChain chain = new LiveChain(cl, SMALL, true)) {
      LongStream.rangeClosed(1, SOAK_LINES)
          .forEach(
              line -> {
                String times = percentiles(roundTrips(chain, part));
                ManagementFactory.getMemoryMXBean().gc();
                print(
                    "live-soak",
                    "%4d s: heap %.1f MiB, resident %d MiB; %s",
                    part.multipliedBy(line).toSeconds(),
                    ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 0x1p20,
                    residentKibibytes() >> 10,
                    times);
              });
    }
  }

  private static long residentKibibytes() {
    try {
      return Files.readAllLines(Path.of("/proc/self/status")).stream()
          .filter(line -> line.startsWith("VmRSS:"))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
          .sum();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
