package dev.sluice.benchmarks;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.util.ListStatistics;

/**
 * Compares two works in one process. They take turns, so a machine whose speed drifts slows both
 * alike.
 */
final class InTurns {
  private InTurns() {}

  /** Runs two works in turns, and returns their median seconds after a warm-up. */
  static double[] seconds(Runnable first, Runnable second) {
    List<Runnable> works = List.of(first, second);
    List<ListStatistics> times = List.of();
    for (int seconds : new int[] {2, 2}) {
      times = List.of(new ListStatistics(), new ListStatistics());
      long stop = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
      for (int turn = 0; turn < 6 || System.nanoTime() < stop; turn++) {
        long start = System.nanoTime();
        works.get(turn % 2).run();
        times.get(turn % 2).addValue((System.nanoTime() - start) / 1e9);
      }
    }
    return times.stream().mapToDouble(own -> own.getPercentile(50)).toArray();
  }
}
