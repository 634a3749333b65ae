package dev.sluice.internal.compiler.facts.index;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;

/**
 * One digit of a position, and the factor by which it moves a number. It is the index of one loop
 * of a nest, whether the source has that loop or not.
 */
public record Axis(long stride, long count, long factor) {
  /**
   * Returns the axes of a series from the lowest digit up, those that move nothing included, if it
   * is a sum of digits that do not overlap.
   */
  public static Optional<List<Axis>> allOf(Series series) {
    if (!series.isPlain()) {
      return Optional.empty();
    }
    TreeMap<Long, Axis> moving = new TreeMap<>();
    series
        .value()
        .factors()
        .forEach(
            (term, factor) -> {
              long stride = term instanceof Term.Digit digit ? digit.stride() : 1;
              moving.put(stride, new Axis(stride, term.range().most() + 1, factor));
            });
    List<Axis> axes = new ArrayList<>();
    long reached = 1;
    for (Axis axis : moving.values()) {
      if (axis.stride % reached != 0) {
        return Optional.empty();
      }
      axes.addAll(List.of(new Axis(reached, axis.stride / reached, 0), axis));
      reached = axis.period();
    }
    axes.add(new Axis(reached, (series.length() - 1) / reached + 1, 0));
    axes.removeIf(axis -> axis.count <= 1);
    return Optional.of(axes).filter(any -> moving.size() == series.value().factors().size());
  }

  /** Returns the positions after which it repeats. */
  public long period() {
    return Math.multiplyExact(stride, count);
  }

  /** Returns the digit of a position. */
  public Index of(Index position) {
    return position.quotient(stride).remainder(count);
  }
}
