package dev.sluice.internal.compiler.facts.index;

import java.util.function.Supplier;

/**
 * Bounds the work of an analysis by the indexes that its thread makes. Unlike a time limit, that
 * gives the same result on every machine.
 */
public final class Effort {
  private static final ThreadLocal<long[]> LEFT =
      ThreadLocal.withInitial(() -> new long[] {Long.MAX_VALUE});

  private Effort() {}

  /** Does some work, which also counts for the bounds around it. */
  public static <T> T within(long indexes, Supplier<T> work) {
    long[] left = LEFT.get();
    long spare = Math.max(0, left[0] - indexes);
    left[0] -= spare;
    try {
      return work.get();
    } finally {
      left[0] += spare;
    }
  }

  /** Does so, and gives something else if the work or a number grows too large. */
  public static <T> T orElse(long indexes, Supplier<T> work, T otherwise) {
    try {
      return within(indexes, work);
    } catch (ArithmeticException e) {
      return otherwise;
    }
  }

  static void spend() {
    long[] left = LEFT.get();
    if (left[0] == 0) {
      throw new ArithmeticException("too much work");
    }
    left[0]--;
  }
}
