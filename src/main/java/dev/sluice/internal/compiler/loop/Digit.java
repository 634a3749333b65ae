package dev.sluice.internal.compiler.loop;

/**
 * The number {@code n / stride % count}, where n counts the iterations of a flat loop. A loop's
 * counter, a column and a bank flag are digits.
 */
public record Digit(long stride, long count) {
  /** Returns the iterations after which it repeats. */
  public long period() {
    return Math.multiplyExact(stride, count);
  }
}
