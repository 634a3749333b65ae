package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.error.BuildException;
import dev.sluice.type.ElementType;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The algorithms as commands, and from many threads at once. */
@Timeout(120)
@Needs(Need.ONE_DRIVER)
class CommandsTest extends OnDevice {
  private static void fromManyThreads(IntConsumer work) {
    IntStream.range(0, 6)
        .mapToObj(
            thread ->
                Driver.inBackground(
                    () -> {
                      work.accept(thread);
                      return thread;
                    }))
        .toList()
        .forEach(CompletableFuture::join);
  }

  @Test
  void launchesOfOneCommandFromManyThreadsTakeTurns() {
    AlgorithmCommands does = Algorithms.on(cl).commands();
    int[] values = new Random(1).ints(20_000, 0, 1 << 20).toArray();
    DeviceBuffer<int[]> x = cl.upload(values);
    DeviceBuffer<int[]> copy = cl.buffer(INT, values.length);
    DeviceBuffer<int[]> rounds = cl.buffer(INT, 1);
    Command sort = does.sort(x, SortOrder.ASCENDING);
    // Two launches that mix would count as one.
    Command count =
        cl.sequence(
            cl.copy(rounds, copy.slice(0, 1)),
            sort,
            does.map(Expression.of("n + 1").with("n", copy.slice(0, 1)), rounds));
    fromManyThreads(
        thread ->
            IntStream.range(0, 10)
                .forEach(
                    round -> (thread < 2 ? sort : thread < 4 ? count : count.repeat(2)).launch()));
    Arrays.sort(values);
    assertThat(x.read()).isEqualTo(values);
    assertThat(rounds.read()).containsExactly(60);
  }

  @Test
  void manyThreadsShareOneObject() {
    Algorithms algorithms = Algorithms.on(cl);
    fromManyThreads(
        thread -> {
          int[] values = new Random(thread).ints(20_000, -1000, 1000).toArray();
          DeviceBuffer<int[]> x = cl.upload(values);
          DeviceBuffer<int[]> sum = cl.buffer(INT, 1);
          Expression elements = Expression.of(x);
          for (int round = 0; round < 5; round++) {
            algorithms.sort(x.write(values));
            algorithms.reduce(elements, Operator.SUM, sum);
            assertThat(algorithms.compact(x, "x > 0").read())
                .isEqualTo(IntStream.of(values).filter(v -> v > 0).sorted().toArray());
            assertThat(sum.read()).containsExactly(IntStream.of(values).sum());
          }
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void selectionsFillTheStartOfATargetAndCountAll(boolean wide) {
    AlgorithmCommands does = new Algorithms(cl, wide).commands();
    int[] values = new Random(2).ints(40_000, 0, 50).toArray();
    int[] odd = IntStream.of(values).filter(v -> v % 2 == 1).toArray();
    DeviceBuffer<int[]> x = cl.upload(values);
    DeviceBuffer<int[]> count = cl.buffer(INT, 1);
    DeviceBuffer<int[]> few = cl.upload(new int[] {-1, -1, -1, -1});
    Expression isOdd = Expression.of("x % 2").with("x", x);
    does.compact(x, isOdd, few.slice(0, 3), count).repeat(2).launch();
    assertThat(few.read()).containsExactly(odd[0], odd[1], odd[2], -1);
    assertThat(count.read()).containsExactly(odd.length);
    does.compact(x, isOdd, x, count).launch();
    assertThat(x.read(0, odd.length)).isEqualTo(odd);
    assertThat(x.read(odd.length, 9))
        .isEqualTo(Arrays.copyOfRange(values, odd.length, odd.length + 9));

    DeviceBuffer<int[]> keys = cl.upload(new int[] {5, 5, 2, 7, 7, 7});
    Groups<int[], long[]> groups = new Groups<>(few.slice(0, 2), cl.buffer(LONG, 2));
    does.reduceByKey(keys, Expression.of("i"), Operator.SUM, groups, count).launch();
    assertThat(few.read()).containsExactly(5, 2, odd[2], -1);
    assertThat(groups.values().read()).containsExactly(1, 2);
    assertThat(count.read()).containsExactly(3);
  }

  @Test
  void otherCommandsGiveWhatTheirMethodsDo() {
    AlgorithmCommands does = Algorithms.on(cl).commands();
    DeviceBuffer<int[]> keys = cl.upload(new int[] {5, 5, 2, 7});
    DeviceBuffer<int[]> out = cl.pinnedBuffer(INT, 4);
    DeviceBuffer<int[]> count = cl.buffer(INT, 1);
    does.unique(keys, out, count).launch();
    assertThat(out.read()).containsExactly(5, 2, 7, 0);
    does.argsort(keys, SortOrder.ASCENDING, out).launch();
    assertThat(out.read()).containsExactly(2, 0, 1, 3);
    Expression five = Expression.of("k == 5").with("k", keys);
    does.compact(Expression.of("10 + i"), five, out, count).launch();
    assertThat(out.read()).containsExactly(10, 11, 1, 3);
    assertThatThrownBy(() -> does.compact(keys, five, out, keys))
        .hasMessageContaining("the count is a buffer of one int");
    assertThatThrownBy(() -> does.compact(keys, five, out.as(ElementType.INT2), count))
        .hasMessageContaining("the results are of int");
  }

  @Test
  void aPreambleMayUseTheNamesOfSluicesOwnKernels() {
    Algorithms algorithms = new Algorithms(cl, true);
    String helpers =
        "#define ITEMS 3\n"
            + "#define count 1\n"
            + "int load(int v) { return ITEMS * v; }\n"
            + "int scan(int v) { return load(v) + count; }";
    DeviceBuffer<int[]> x = cl.upload(new int[] {1, 2, 3});
    Expression scaled = Expression.of("scan(x)").preamble(helpers).with("x", x);
    Expression large = Expression.of("load(x) > ITEMS").with("x", x).preamble(helpers);
    assertThat(algorithms.compact(scaled, large, INT).read()).containsExactly(7, 10);
    assertThatThrownBy(
            () -> algorithms.map(Expression.of("f(1)").preamble("\nint f(int v) { return w; }"), x))
        .isInstanceOf(BuildException.class)
        .hasMessageContaining("preamble:2:23")
        .hasMessageContaining("'w'");
  }

  @Test
  void randomNumbersHaveTheirDistributions() {
    int size = 1 << 18;
    Algorithms algorithms = Algorithms.on(cl);
    DeviceBuffer<float[]> x = cl.buffer(FLOAT, size);
    Function<String, float[]> draw =
        text -> {
          algorithms.map(
              Expression.of(text).with("seed", 7L).preamble("#include <sluice_random.h>"), x);
          return x.read();
        };
    // The shares below some limits, from the definition and from a table of the normal
    // distribution.
    expectShares(
        draw.apply("random_uniform(seed, i)"), Map.of(0f, 0.0, 0.1f, 0.1, 0.5f, 0.5, 1f, 1.0));
    Map<Float, Double> normal =
        Map.of(-2f, 0.02275, -1f, 0.15866, 0f, 0.5, 1f, 0.84134, 3f, 0.99865, 7f, 1.0);
    expectShares(draw.apply("random_normal(seed, i)"), normal);
    expectShares(draw.apply("dot(random_normal4(seed, i), (float4)0.5f)"), normal);
  }

  private static void expectShares(float[] values, Map<Float, Double> below) {
    below.forEach(
        (limit, share) ->
            assertThat(
                    IntStream.range(0, values.length).filter(i -> values[i] < limit).count()
                        / (double) values.length)
                .isCloseTo(share, within(4 * Math.sqrt(share * (1 - share) / values.length))));
  }
}
