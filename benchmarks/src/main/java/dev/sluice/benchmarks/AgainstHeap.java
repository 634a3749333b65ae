package dev.sluice.benchmarks;

import dev.sluice.DeviceBuffer;
import dev.sluice.Sluice;
import dev.sluice.algorithms.Algorithms;
import dev.sluice.algorithms.Ranking;
import java.util.Arrays;
import java.util.Comparator;
import java.util.PriorityQueue;
import org.openjdk.jmh.annotations.Param;

/** The largest k of 2^24 floats with their indexes, against a heap in one Java thread. */
public class AgainstHeap extends Pair {
  static final int SIZE = 1 << 24;

  @Param("10")
  public int variant;

  private final float[] values = Checks.random(SIZE);

  /** Only an element that beats the heap's least is boxed. */
  static int[] byHeap(float[] values, int k) {
    PriorityQueue<Integer> heap =
        new PriorityQueue<>(
            Comparator.<Integer>comparingDouble(i -> values[i]).thenComparingInt(i -> -i));
    float least = Float.NEGATIVE_INFINITY;
    for (int i = 0; i < values.length; i++) {
      if (values[i] > least) {
        heap.add(i);
        if (heap.size() > k) {
          heap.remove();
          least = values[heap.element()];
        }
      }
    }
    int[] indexes = new int[k];
    for (int place = k - 1; place >= 0; place--) {
      indexes[place] = heap.remove();
    }
    return indexes;
  }

  /** Returns a run of Sluice's top-k, once it has agreed with the heap. */
  static Runnable topK(Algorithms algorithms, DeviceBuffer<float[]> x, float[] values, int k) {
    Ranking<float[]> top = algorithms.topK(x, k);
    Checks.equal(Arrays.mismatch(top.indexes(), byHeap(values, k)), -1);
    Checks.close(top.values(), place -> values[top.indexes()[place]], 0);
    return () -> algorithms.topK(x, k);
  }

  @Override
  Runnable prepareBaseline() {
    float[] sorted = values.clone();
    Arrays.sort(sorted);
    return () ->
        Checks.close(
            new float[] {values[byHeap(values, variant)[variant - 1]]},
            i -> sorted[SIZE - variant],
            0);
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    return topK(Algorithms.on(cl), cl.upload(values), values, variant);
  }
}
