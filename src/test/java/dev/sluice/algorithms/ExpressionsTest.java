package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.HALF;
import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.LONG;
import static dev.sluice.type.ElementType.UCHAR4;
import static dev.sluice.type.ElementType.UINT4;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Scope;
import dev.sluice.Sluice;
import dev.sluice.type.ElementType;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an expression can say, in the algorithms that take one. */
@Needs(Need.SOUND_COMPILER)
class ExpressionsTest extends OnDevice {
  private final int size = Need.SPEED.isMet() ? 100_003 : 9_000;
  private final int[] values = new Random(1).ints(size).toArray();
  private final DeviceBuffer<int[]> x = cl.upload(values);

  record Line(int price, short count) {}

  @Test
  void narrowerNamesAreWidenedBeforeTheyAreMultiplied() {
    Algorithms algorithms = Algorithms.on(cl);
    Map<String, Object> names =
        Map.of(
            "a", cl.upload(new int[] {100_000, -70_000}),
            "u", cl.upload(new int[] {3, 5}).as(ElementType.UINT),
            "line", cl.upload(new Line[] {new Line(1 << 30, (short) 8), new Line(1, (short) 1)}),
            "n", 50_000);
    Map.of(
            "a * a",
            14_900_000_000L,
            "max((a) * n, 0) + clamp(a[1] * n, -1, 1) + 0 * u",
            4_999_999_998L,
            "u - 4",
            0L,
            "line.price * line.count",
            (1L << 33) + 1,
            "rotate(u, 31u) + 0",
            (1L << 32) + 3,
            "(uint)a * (uint)a",
            1_410_065_408L + 605_032_704L)
        .forEach(
            (text, sum) ->
                assertThat(algorithms.reduce(Expression.of(text).with(names), Operator.SUM, LONG))
                    .as(text)
                    .containsExactly(sum));
    assertThat(algorithms.reduce(Expression.of("a * a / 3").with(names), Operator.SUM, FLOAT))
        .containsExactly((float) 3_333_333_333L + (float) 1_633_333_333L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void reductionsScansAndCompactionsComputeInAWiderType(boolean wide) {
    Algorithms algorithms = AlgorithmsTest.inForm(cl, wide);
    Expression scaled = Expression.of("(T)x * a").with("x", x).with("a", cl.upload(new int[] {3}));
    long[] wanted = IntStream.of(values).mapToLong(value -> 3L * value).toArray();
    assertThat(algorithms.compact(scaled, Expression.of("i % 7 == 2"), LONG).read())
        .isEqualTo(
            IntStream.range(0, size).filter(i -> i % 7 == 2).mapToLong(i -> wanted[i]).toArray());
    Arrays.parallelPrefix(wanted, Long::sum);
    assertThat(algorithms.reduce(scaled, Operator.SUM, LONG)).containsExactly(wanted[size - 1]);
    DeviceBuffer<long[]> sums = cl.buffer(LONG, size);
    algorithms.inclusiveScan(scaled, Operator.SUM, sums);
    assertThat(Arrays.mismatch(sums.read(), wanted)).isEqualTo(-1);
  }

  @Test
  void aReductionThatIsRepeatedSeesNewValuesAndOutlastsAScope() {
    Algorithms algorithms = Algorithms.on(cl);
    Expression twice = Expression.of("2 * x").with("x", x);
    DeviceBuffer<long[]> sum = cl.buffer(LONG, 1);
    for (int round = 1; round <= 4; round++) {
      try (Scope scope = cl.scope()) {
        cl.fill(x, round).launch();
        algorithms.reduce(twice, Operator.SUM, sum);
        assertThat(scope.keep(sum).read()).containsExactly(2L * round * size);
      }
    }
  }

  @Test
  void aGatherReadsWhatWasThereBefore() {
    Algorithms algorithms = Algorithms.on(cl);
    algorithms.map(Expression.of("x ^ x[n - 1 - i] /* x[ */").with("x", x).with("n", size), x);
    assertThat(
            Arrays.mismatch(
                x.read(),
                IntStream.range(0, size).map(i -> values[i] ^ values[size - 1 - i]).toArray()))
        .isEqualTo(-1);
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, 2);
    algorithms.map(
        Expression.of("p[q[c]] * T")
            .with("p", cl.upload(HALF, new float[] {1, 2, 3}))
            .with("q", cl.upload(new int[] {2, 1, 0}))
            .with("c", cl.upload(new int[] {0, 2}))
            .with("T", 2),
        y);
    assertThat(y.read()).containsExactly(6, 2);
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void theRangeComesFromTheBuffersOrIsGiven() {
    Algorithms algorithms = Algorithms.on(cl);
    DeviceBuffer<byte[]> pixels =
        cl.pinnedBuffer(UCHAR4, 2).write(new byte[] {-1, 1, 2, 3, -1, 4, 5, 6});
    assertThat(algorithms.reduce(Expression.of(pixels), Operator.SUM, UINT4))
        .containsExactly(510, 5, 7, 9);
    Expression some =
        Expression.of("x[i] & mask").with("x", x).with("mask", cl.upload(new int[] {7}));
    assertThat(algorithms.reduce(some.over(2), Operator.SUM, INT))
        .containsExactly((values[0] & 7) + (values[1] & 7));
    assertThatThrownBy(() -> algorithms.reduce(some, Operator.SUM, INT))
        .hasMessageContaining("over(count)");
    assertThatThrownBy(() -> Expression.of("a").with(Map.of("a", "text")))
        .hasMessageContaining("a buffer or a number");
    assertThatThrownBy(() -> algorithms.map(some.over(2), x))
        .hasMessageContaining("is over 2 indexes");
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void checkedModeTestsAGather() {
    try (Sluice checked = Driver.builder().open()) {
      Algorithms algorithms = Algorithms.on(checked);
      Expression next = Expression.of("p[i + 1]").with("p", checked.upload(new int[] {1, 2, 4}));
      assertThat(algorithms.reduce(next.over(2), Operator.SUM, INT)).containsExactly(6);
      assertThatThrownBy(() -> algorithms.reduce(next.over(3), Operator.SUM, INT))
          .hasStackTraceContaining("reads 'p' at the index 3, but its length is 3");
      assertThatThrownBy(
              () -> algorithms.reduce(Expression.of("1 + none").over(1), Operator.SUM, INT))
          .hasMessageContaining("expression:1:5");
    }
  }

  @Test
  void errorsPointIntoTheText() {
    Algorithms algorithms = Algorithms.on(cl);
    assertThatThrownBy(() -> algorithms.map(Expression.of("1 +\nx[0] + unknown").with("x", x), x))
        .hasMessageContaining("expression:2:8: error")
        .hasMessageContaining("\n  x[0] + unknown\n         ^")
        .hasMessageNotContaining("sluice_");
    assertThatThrownBy(() -> algorithms.reduce(Expression.of(x), Operator.of("a + c", "0"), INT))
        .hasMessageContaining("operator:1:5: error");
    assertThatThrownBy(() -> algorithms.compact(x, "(x > 1"))
        .hasMessageContaining("expression:1:7: error");
  }

  @Test
  void commandsWaitForTheirLaunchAndOutliveAScope() {
    AlgorithmCommands commands = Algorithms.on(cl).commands();
    DeviceBuffer<int[]> state = cl.buffer(INT, 2);
    Scope scope = cl.scope();
    Command round =
        cl.sequence(
            commands.map(Expression.of("x / 16").with("x", x), x),
            commands.reduce(Expression.of("x").with("x", x), Operator.MAX, state.slice(0, 1)),
            commands.map(
                Expression.of("top < 1000").with("top", state.slice(0, 1)), state.slice(1, 1)));
    scope.close();
    assertThat(x.read(0, 1)).containsExactly(values[0]);
    round.repeatUntil(state.slice(1, 1), 100).launch();
    assertThat(state.read()).containsExactly(IntStream.of(values).max().orElseThrow() >> 24, 1);
  }
}
