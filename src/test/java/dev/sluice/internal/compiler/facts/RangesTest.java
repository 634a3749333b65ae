package dev.sluice.internal.compiler.facts;

import static dev.sluice.internal.compiler.ast.Type.Scalar.ULONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.compiler.ir.RandomValue;
import dev.sluice.internal.compiler.ir.Value;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RangesTest {
  private final Random random = new Random(2);
  private final Map<Value, BigInteger> given = new HashMap<>();
  private final Map<Value, Interval> known = new HashMap<>();

  /** Draws the variables, and an interval around each. */
  private void draw() {
    for (Value variable : RandomValue.VARIABLES) {
      long[] three =
          IntStream.range(0, 3)
              .mapToLong(i -> RandomValue.number(random, variable.type.scalar()).longValue())
              .sorted()
              .toArray();
      given.put(
          variable, RandomValue.wrapped(variable.type.scalar(), BigInteger.valueOf(three[1])));
      known.put(variable, new Interval(three[random.nextInt(2)], three[1 + random.nextInt(2)]));
    }
  }

  private void assertWithin(RandomValue drawn, Interval range, Value condition) {
    assertThat(drawn.meaning().apply(given).longValue())
        .as("%s where %s, with %s in %s", drawn.value(), condition, given, known)
        .isBetween(range.least(), range.most());
  }

  @Test
  void eachValueLiesInItsRange() {
    for (int i = 0; i < 50_000; i++) {
      draw();
      RandomValue drawn = i % 2 == 0 ? RandomValue.of(random, 3) : RandomValue.condition(random, 2);
      assertWithin(drawn, new Ranges(known::get).of(drawn.value()), Value.TRUE);
    }
  }

  @Test
  void whatAConditionAddsHoldsWhereItDoes() {
    for (int i = 0; i < 50_000; i++) {
      draw();
      RandomValue condition = RandomValue.condition(random, 1 + i % 2);
      Optional<PathFacts> facts =
          new PathFacts(known::get)
              .where(condition.value(), condition.meaning().apply(given).signum() != 0);
      assertThat(facts).as("%s with %s in %s", condition.value(), given, known).isPresent();
      RandomValue drawn = RandomValue.of(random, 2);
      assertWithin(drawn, facts.get().of(drawn.value()), condition.value());
      given.forEach(
          (variable, number) ->
              assertWithin(
                  new RandomValue(variable, all -> number),
                  facts.get().of(variable),
                  condition.value()));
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
