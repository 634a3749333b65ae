package dev.sluice.internal.compiler.facts;

import static dev.sluice.internal.compiler.ast.Type.Scalar.ULONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.compiler.ir.RandomValue;
import dev.sluice.internal.compiler.ir.Value;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RangesTest {
  @Test
  void eachValueLiesInItsRange() {
    Random random = new Random(2);
    for (int i = 0; i < 50_000; i++) {
      RandomIntervals inputs = RandomIntervals.of(random);
      RandomValue drawn = i % 2 == 0 ? RandomValue.of(random, 3) : RandomValue.condition(random, 2);
      Interval range = new Ranges(inputs.known()::get).of(drawn.value());
      assertThat(drawn.meaning().apply(inputs.given()).longValue())
          .as("%s with %s", drawn.value(), inputs)
          .isBetween(range.least(), range.most());
    }
  }

  @Test
  void aHugeUlongIsAboveAllSmallOnes() {
    Value counter = Value.variable(ULONG, "i");
    Ranges ranges = new Ranges(Map.of(counter, new Interval(0, 100))::get);
    assertThat(ranges.of(counter.lessThan(Value.of(ULONG, -1)))).isEqualTo(Interval.of(1));
    assertThat(ranges.of(counter.plus(-1).lessThan(Value.of(ULONG, 200))))
        .isEqualTo(new Interval(0, 1));
  }
}
