package dev.sluice.internal.compiler.loop;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A box in a loop nest: for each level, a range of its iterations, which are counted from 0. */
public record Iterations(List<Long> trips, List<Long> firsts, List<Long> extents) {
  static Iterations all(List<Long> trips) {
    return new Iterations(trips, Collections.nCopies(trips.size(), 0L), trips);
  }

  /** Returns the part in which a level's iteration lies from one number to before another. */
  Iterations within(int level, long from, long to) {
    List<Long> newFirsts = new ArrayList<>(firsts);
    List<Long> newExtents = new ArrayList<>(extents);
    newFirsts.set(level, Math.min(trips.get(level), Math.max(from, firsts.get(level))));
    newExtents.set(
        level,
        Math.max(0, Math.min(to, firsts.get(level) + extents.get(level)) - newFirsts.get(level)));
    return new Iterations(trips, newFirsts, newExtents);
  }

  /**
   * Returns how many of its iterations are among the first so many of the whole nest. Without
   * levels, all are.
   */
  public long among(long iterations) {
    if (trips.isEmpty() || iterations == 0) {
      return iterations;
    }
    long count = 0;
    long rest = iterations;
    for (int level = 0; level < trips.size(); level++) {
      long inner = product(trips, level + 1);
      long place = rest / inner - firsts.get(level);
      count += Math.max(0, Math.min(place, extents.get(level))) * product(extents, level + 1);
      if (place < 0 || place >= extents.get(level)) {
        break;
      }
      rest %= inner;
    }
    return count;
  }

  public long count() {
    return product(extents, 0);
  }

  private static long product(List<Long> sizes, int from) {
    long product = 1;
    for (int i = from; i < sizes.size(); i++) {
      product *= sizes.get(i);
    }
    return product;
  }
}
