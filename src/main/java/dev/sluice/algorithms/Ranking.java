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

  /** Returns the elements, in an array that you may keep and change. */
  public A values() {
    return values;
  }

  /**
   * Returns the index of each element in the input, as unsigned numbers. You may keep and change
   * the array.
   */
  public int[] indexes() {
    return indexes;
  }
}
