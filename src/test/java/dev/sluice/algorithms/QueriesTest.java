package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.FLOAT2;
import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.LONG;
import static dev.sluice.type.ElementType.UCHAR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.DeviceBuffer;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.type.ElementType;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Top-k, histograms and groups against plain Java, with the kernels of a CPU and with those of a
 * GPU.
 */
@Needs(Need.SOUND_COMPILER)
class QueriesTest extends OnDevice {
  private final Random random = new Random(1);
  private final int size = Need.SPEED.isMet() ? 300_007 : 5_000;

  private static int[] ranked(int count, Comparator<Integer> order) {
    return IntStream.range(0, count).boxed().sorted(order).mapToInt(i -> i).toArray();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theTopIsTheStartOfAStableSort(boolean wide) {
    Algorithms algorithms = AlgorithmsTest.inForm(cl, wide);
    for (int count : Need.SPEED.isMet() ? new int[] {0, 1, 300, size} : new int[] {size}) {
      float[] values = new float[count];
      IntStream.range(0, count)
          .forEach(i -> values[i] = i % 9 == 0 ? Float.NaN : random.nextInt(size / 3) - 99);
      int[] wanted = ranked(count, Comparator.comparing(i -> -values[i]));
      DeviceBuffer<float[]> x = cl.upload(values);
      for (int k :
          Need.SPEED.isMet() ? new int[] {0, 1, 10, 299, 1500, 3000, 5000} : new int[] {1, 10}) {
        Ranking<float[]> top = algorithms.topK(x, k);
        assertThat(top.indexes())
            .as("%d of %d", k, count)
            .isEqualTo(Arrays.copyOf(wanted, Math.min(k, count)));
        IntStream.range(0, top.indexes().length)
            .forEach(i -> assertThat(Float.compare(top.values()[i], values[wanted[i]])).isZero());
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theSmallestAndLargestAreTheFirstOfTheirEquals(boolean wide) {
    Algorithms algorithms = AlgorithmsTest.inForm(cl, wide);
    long[] values = random.longs(size, -500, 500).map(value -> value << 40).toArray();
    DeviceBuffer<long[]> x = cl.upload(values);
    assertThat(algorithms.argMin(x))
        .isEqualTo(ranked(size, Comparator.comparing(i -> values[i]))[0]);
    assertThat(algorithms.argMax(Expression.of("x >> 43").with("x", x), ElementType.CHAR))
        .isEqualTo(ranked(size, Comparator.comparing(i -> -(values[i] >> 43)))[0]);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aHistogramLeavesOutWhatHasNoBin(boolean wide) {
    Algorithms algorithms = AlgorithmsTest.inForm(cl, wide);
    for (int bins : new int[] {5, 20_000}) {
      int[] values = random.ints(size, -4, 2 * bins + 4).toArray();
      int[] counts = new int[bins];
      float[] sums = new float[bins];
      IntStream.range(0, size)
          .filter(i -> values[i] >= 0 && values[i] < 2 * bins)
          .forEach(
              i -> {
                counts[values[i] / 2]++;
                sums[values[i] / 2] += i % 4 * 0.5f;
              });
      Expression bin = Expression.of("x * 0.5f").with("x", cl.upload(values));
      DeviceBuffer<int[]> counted = cl.upload(counts);
      DeviceBuffer<float[]> summed = cl.buffer(FLOAT, bins);
      algorithms.histogram(bin, counted);
      algorithms.histogram(bin, Expression.of("i % 4 * 0.5f"), summed);
      assertThat(counted.read()).isEqualTo(counts);
      assertThat(summed.read()).isEqualTo(sums);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachRunOfKeysGivesOneResult(boolean wide) {
    Algorithms algorithms = AlgorithmsTest.inForm(cl, wide);
    int[] values = random.ints(size).toArray();
    int[] keys =
        IntStream.range(0, size).map(i -> i < size / 5 ? i / 3 : i < size - 1 ? -1 : 0).toArray();
    int[] starts =
        IntStream.rangeClosed(0, size)
            .filter(i -> i % size == 0 || keys[i] != keys[i - 1])
            .toArray();
    int[] runKeys = IntStream.of(starts).limit(starts.length - 1L).map(i -> keys[i]).toArray();
    try (Groups<int[], long[]> groups =
        algorithms.reduceByKey(
            cl.upload(keys), Expression.of(cl.upload(values)), Operator.SUM, LONG)) {
      assertThat(groups.keys().read()).isEqualTo(runKeys);
      assertThat(groups.values().read())
          .isEqualTo(
              IntStream.range(0, runKeys.length)
                  .mapToLong(
                      run ->
                          Arrays.stream(values, starts[run], starts[run + 1]).asLongStream().sum())
                  .toArray());
    }
    assertThat(algorithms.unique(cl.upload(keys)).read()).isEqualTo(runKeys);
    assertThat(algorithms.unique(cl.buffer(INT, 0)).read()).isEmpty();
  }

  @Test
  void aDescendingSortIsStableAndEndsWithNan() {
    Algorithms algorithms = Algorithms.on(cl);
    DeviceBuffer<float[]> x =
        cl.upload(new float[] {2, Float.NaN, -0f, Float.NEGATIVE_INFINITY, 2, 0, 7});
    assertThat(algorithms.argsort(x, SortOrder.DESCENDING).read())
        .containsExactly(6, 0, 4, 5, 2, 3, 1);
    assertThat(x.read(0, 1)).containsExactly(2);
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void mistakesAreNamed() {
    Algorithms algorithms = Algorithms.on(cl);
    DeviceBuffer<int[]> x = cl.buffer(INT, 2);
    assertThatThrownBy(() -> algorithms.argMax(x.slice(0, 0))).hasMessageContaining("no elements");
    assertThatThrownBy(
            () ->
                algorithms.topK(
                    Expression.of(x), SortOrder.ASCENDING, cl.buffer(INT, 3), cl.buffer(INT, 3)))
        .hasMessageContaining("top 3 of 2");
    assertThatThrownBy(() -> algorithms.unique(cl.buffer(FLOAT2, 1)))
        .hasMessageContaining("a key is one number");
    assertThatThrownBy(() -> algorithms.histogram(Expression.of(x), cl.buffer(UCHAR, 4)))
        .hasMessageContaining("bins of int");
    assertThatThrownBy(() -> algorithms.reduceByKey(x, cl.buffer(INT, 1), Operator.SUM))
        .hasMessageContaining("needs 2 element(s)");
  }
}
