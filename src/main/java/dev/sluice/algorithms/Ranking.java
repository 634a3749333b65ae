package dev.sluice.algorithms;

import dev.sluice.DeviceBuffer;

/**
 * The elements that {@link Algorithms#topK(DeviceBuffer, int)} has found, the largest first.
 *
 * @param <A> the array type of the elements
 */
public final class Ranking<A> {
  private final A values;
  private final int[] indexes;

  Ranking(A values, int[] indexes) {
    this.values = values;
    this.indexes = indexes;
  }

  /** Returns the elements. The array is the caller's. */
  public A values() {
    return values;
  }

  /** Returns where each stood, as unsigned numbers. The array is the caller's. */
  public int[] indexes() {
    return indexes;
  }
}
