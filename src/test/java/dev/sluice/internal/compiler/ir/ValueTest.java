package dev.sluice.internal.compiler.ir;

import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.compiler.ir.interpreter.Evaluator;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ValueTest {
  @Test
  void simplifiedValuesMeanWhatTheirExpressionsDo() {
    Random random = new Random(1);
    for (int i = 0; i < 30_000; i++) {
      RandomValue drawn = RandomValue.of(random, 4);
      Map<Value, BigInteger> given =
          RandomValue.VARIABLES.stream()
              .collect(
                  Collectors.toMap(
                      variable -> variable,
                      variable -> RandomValue.number(random, variable.type.scalar())));
      Evaluator evaluator = new Evaluator(variable -> new long[] {given.get(variable).longValue()});
      long expected = drawn.meaning().apply(given).longValue();
      assertThat(
              List.of(evaluator.scalar(drawn.value()), evaluator.scalar(drawn.value().asIndex())))
          .as("%s with %s", drawn.value(), given)
          .containsOnly(expected);
      assertThat(Long.numberOfTrailingZeros(expected))
          .isGreaterThanOrEqualTo(drawn.value().trailingZeros);
    }
  }

  @Test
  void equalComputationsAreOneObject() {
    Value i = Value.variable(INT, "i");
    assertThat(i.plus(1).times(4))
        .isSameAs(i.times(4).plus(4))
        .isNotSameAs(i.twin().times(4).plus(4));
  }
}
