package dev.sluice.internal.compiler.facts.proof;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.RandomIntervals;
import dev.sluice.internal.compiler.ir.RandomValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class PathFactsTest {
  @Test
  void whatAConditionAddsHoldsWhereItDoes() {
    Random random = new Random(2);
    for (int i = 0; i < 30_000; i++) {
      RandomIntervals drawn = RandomIntervals.of(random);
      RandomValue condition = RandomValue.condition(random, 1 + i % 2);
      Bounds bounds = new Bounds();
      PathFacts facts =
          new PathFacts(bounds, value -> value.isVariable() ? bounds.input(value) : null)
              .where(condition.value(), condition.meaning().apply(drawn.given()).signum() != 0);
      List<RandomValue> values = new ArrayList<>(List.of(RandomValue.of(random, 2)));
      drawn
          .given()
          .forEach((variable, number) -> values.add(new RandomValue(variable, all -> number)));
      Interval[] found =
          new Computation(values.stream().map(value -> facts.reached(value.value())).toList())
              .run(drawn.known()::get);
      for (int k = 0; k < found.length; k++) {
        long number = values.get(k).meaning().apply(drawn.given()).longValue();
        assertThat(found[k].least() <= number && number <= found[k].most())
            .as(
                "%s in %s where %s, with %s",
                values.get(k).value(), found[k], condition.value(), drawn)
            .isTrue();
      }
    }
  }
}
