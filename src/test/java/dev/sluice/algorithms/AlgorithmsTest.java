package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.FLOAT2;
import static dev.sluice.type.ElementType.HALF;
import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.UINT;
import static dev.sluice.type.ElementType.ULONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Scope;
import dev.sluice.Sluice;
import dev.sluice.error.BuildException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each algorithm against plain Java, with the tiles of a CPU and with those of a GPU. */
@Tag("rusticl")
class AlgorithmsTest extends OnDevice {
  record Affine(int times, int plus) {}

  private final Random random = new Random(1);
  private final int size = Need.SPEED.isMet() ? 100_003 : 4_000;

  /** No CPU gets the forms for GPUs, so one driver and the race detector are enough for them. */
  static Algorithms inForm(Sluice cl, boolean wide) {
    Assumptions.assumeTrue(!wide || Driver.isDefault() || Need.RACE_DETECTION.isMet());
    return new Algorithms(cl, wide);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void sumsAreJavas(boolean wide) {
    Algorithms algorithms = new Algorithms(cl, wide);
    for (int count :
        Driver.isDefault() ? new int[] {0, 1, 3840, size, 15_000_000} : new int[] {0, size}) {
      int[] values = random.ints(count).toArray();
      DeviceBuffer<int[]> x = cl.upload(values);
      DeviceBuffer<int[]> y = cl.buffer(INT, count);
      assertThat(algorithms.reduce(x, Operator.SUM)).containsExactly(IntStream.of(values).sum());
      algorithms.exclusiveScan(x, Operator.SUM, y);
      algorithms.inclusiveScan(x, Operator.SUM, x);
      Arrays.parallelPrefix(values, Integer::sum);
      assertThat(Arrays.mismatch(x.read(), values)).isEqualTo(-1);
      assertThat(
              Arrays.mismatch(
                  y.read(),
                  IntStream.range(0, count).map(i -> i == 0 ? 0 : values[i - 1]).toArray()))
          .isEqualTo(-1);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anOperatorNeedNotCommute(boolean wide) {
    Affine[] steps =
        Stream.generate(() -> new Affine(random.nextInt() | 1, random.nextInt()))
            .limit(size)
            .toArray(Affine[]::new);
    Operator then =
        Operator.of("(T){(uint)a.times * b.times, (uint)a.plus * b.times + b.plus}", "(T){1, 0}");
    assertThat(new Algorithms(cl, wide).reduce(cl.upload(steps), then))
        .containsExactly(
            Stream.of(steps)
                .reduce((a, b) -> new Affine(a.times * b.times, a.plus * b.times + b.plus))
                .orElseThrow());
  }

  @Test
  @Needs({Need.SPEED, Need.DOUBLES})
  void theOperatorsKnowEachTypesLimits() {
    Algorithms algorithms = Algorithms.on(cl);
    assertThat(algorithms.reduce(cl.upload(UINT, new int[] {-1, 5}), Operator.MIN))
        .containsExactly(5);
    assertThat(algorithms.reduce(cl.upload(new short[] {-9, -5}), Operator.MAX))
        .containsExactly(-5);
    assertThat(
            algorithms.reduce(cl.upload(FLOAT2, new float[] {-1, Float.NaN, -3, -4}), Operator.MAX))
        .containsExactly(-1, -4);
    assertThat(algorithms.reduce(cl.upload(new long[] {1L << 20, 1L << 21}), Operator.PRODUCT))
        .containsExactly(1L << 41);
    assertThatThrownBy(() -> algorithms.reduce(cl.buffer(HALF, 1), Operator.SUM))
        .hasMessageContaining("half");
    assertThatThrownBy(
            () -> algorithms.inclusiveScan(cl.buffer(INT, 2), Operator.SUM, cl.buffer(INT, 3)))
        .hasMessageContaining("the target needs 2 element(s)");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSortByKeyIsStable(boolean wide) {

    short[] keys = new short[size];
    IntStream.range(0, size).forEach(i -> keys[i] = (short) (random.nextInt(500) * 131));
    DeviceBuffer<int[]> places = cl.upload(IntStream.range(0, size).toArray());
    new Algorithms(cl, wide).sortByKey(cl.upload(keys), places);
    assertThat(
            Arrays.mismatch(
                places.read(),
                IntStream.range(0, size)
                    .boxed()
                    .sorted(Comparator.comparing(i -> keys[i]))
                    .mapToInt(i -> i)
                    .toArray()))
        .isEqualTo(-1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Needs({Need.SPEED, Need.DOUBLES})
  void numbersSortAsInJava(boolean wide) {
    Algorithms algorithms = new Algorithms(cl, wide);
    float[] floats = new float[size];
    IntStream.range(4, size).forEach(i -> floats[i] = Float.intBitsToFloat(random.nextInt()));
    floats[1] = -0f;
    floats[2] = Float.NEGATIVE_INFINITY;
    long[] longs = random.longs(size).toArray();
    DeviceBuffer<float[]> x = cl.upload(floats);
    DeviceBuffer<long[]> y = cl.upload(ULONG, longs);
    DeviceBuffer<byte[]> z = cl.upload(new byte[] {3, -128, 127, -1});
    Stream.of(x, y, z, cl.buffer(FLOAT, 0)).forEach(algorithms::sort);
    Arrays.sort(floats);
    assertThat(Arrays.mismatch(x.read(), floats)).isEqualTo(-1);
    assertThat(
            Arrays.mismatch(
                y.read(),
                LongStream.of(longs)
                    .boxed()
                    .sorted(Long::compareUnsigned)
                    .mapToLong(i -> i)
                    .toArray()))
        .isEqualTo(-1);
    assertThat(z.read()).containsExactly(-128, -1, 3, 127);
  }

  @Test
  @SuppressWarnings("try")
  void mapsAndCompactionsTakeExpressions() {
    Algorithms algorithms = Algorithms.on(cl);
    int[] values = random.ints(size, -50, 50).toArray();
    for (int round = 0; round < 2; round++) {
      try (Scope scope = cl.scope()) {
        assertThat(algorithms.compact(cl.upload(values), "x > 10").read())
            .isEqualTo(IntStream.of(values).filter(x -> x > 10).toArray());
      }
    }
    DeviceBuffer<float[]> y = cl.upload(HALF, new float[] {1, 2, 3});
    DeviceBuffer<Affine[]> steps =
        cl.upload(new Affine[] {new Affine(1, 10), new Affine(2, 20), new Affine(3, 30)});
    algorithms.map(
        Expression.of("a * y + step.plus + i").with("a", 0.5f).with("y", y).with("step", steps), y);
    assertThat(y.read()).containsExactly(10.5f, 22, 33.5f);
    assertThat(
            algorithms
                .compact(steps, Expression.of("y > limit").with("y", y).with("limit", 30))
                .read())
        .containsExactly(new Affine(3, 30));
    assertThatThrownBy(() -> algorithms.map(Expression.of("x + unknown").with("x", y), y))
        .isInstanceOf(BuildException.class)
        .hasMessageContaining("'x + unknown', whose names are [x, i]");
    assertThatThrownBy(() -> algorithms.map(Expression.of("x").with("x", cl.buffer(INT, 2)), y))
        .hasMessageContaining("'x' is a buffer of 2 int");
  }

  @Test
  @Needs(Need.SPEED)
  void slicesMayOverlapAndStartAnywhere() {
    Algorithms algorithms = Algorithms.on(cl);
    DeviceBuffer<int[]> y = cl.upload(IntStream.range(0, size + 128).toArray());
    algorithms.map(Expression.of("x").with("x", y.slice(0, size)), y.slice(128, size));
    assertThat(Arrays.mismatch(y.read(128, size), IntStream.range(0, size).toArray()))
        .isEqualTo(-1);
    DeviceBuffer<int[]> x = cl.upload(new int[] {9, 3, 2, 1, 0});
    try (DeviceBuffer<int[]> middle = x.slice(1, 3)) {
      algorithms.sort(middle).await();
      algorithms.inclusiveScan(middle, Operator.SUM, x.slice(2, 3));
    }
    assertThat(x.read()).containsExactly(9, 1, 1, 3, 6);
    assertThatThrownBy(() -> algorithms.sortByKey(x, x)).hasMessageContaining("overlap");
  }
}
