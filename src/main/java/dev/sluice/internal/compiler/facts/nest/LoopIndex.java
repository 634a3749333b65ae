package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.facts.Interval;
import java.util.OptionalLong;

/**
 * The number {@code n / stride % count}, where n counts the iterations of a flat loop. It is the
 * index of one loop of a nest, whether the source has that loop or not: a loop's counter, a column
 * and a bank flag are such indexes.
 */
public record LoopIndex(long stride, long count) {
  /** Returns the iterations after which it repeats. */
  public long period() {
    return Math.multiplyExact(stride, count);
  }

  /** Returns bounds of its values in some iterations. */
  Interval during(Interval iterations) {
    long first = iterations.least() / stride;
    long last = iterations.most() / stride;
    return first / count == last / count
        ? new Interval(first % count, last % count)
        : new Interval(0, count - 1);
  }

  /** Returns by how much it grows in so many iterations, if that is the same throughout some. */
  OptionalLong step(Interval iterations, long distance) {
    if (distance % period() == 0 || during(iterations).isPoint()) {
      return OptionalLong.of(0);
    }
    return distance % stride == 0 && iterations.least() / period() == iterations.most() / period()
        ? OptionalLong.of(distance / stride)
        : OptionalLong.empty();
  }
}
