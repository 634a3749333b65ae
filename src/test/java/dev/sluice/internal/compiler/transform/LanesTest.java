package dev.sluice.internal.compiler.transform;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.compiler.ir.RandomValue;
import dev.sluice.internal.compiler.ir.Substitution;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.ir.interpreter.Evaluator;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class LanesTest {
  /** The lanes share some operands, and a few have constants or a computation of their own. */
  @Test
  void eachLaneHoldsWhatItsScalarMeans() {
    Random random = new Random(1);
    int wholeVectors = 0;
    for (int round = 0; round < 1500; round++) {
      boolean isTest = round % 4 == 0;
      RandomValue common = isTest ? RandomValue.condition(random, 2) : RandomValue.of(random, 4);
      Map<Value, BigInteger> given = new HashMap<>();
      List<Value> lanes = new ArrayList<>();
      List<Long> expected = new ArrayList<>();
      for (int lane = 4 << random.nextInt(3); lane > 0; lane--) {
        RandomValue own =
            isTest && random.nextInt(9) == 0 ? RandomValue.condition(random, 1) : common;
        Map<Value, Value> leaves = new HashMap<>();
        Map<Value, BigInteger> numbers = new HashMap<>();
        for (Value variable : RandomValue.VARIABLES) {
          Value leaf = random.nextInt(4) == 0 ? variable : variable.twin();
          BigInteger number =
              given.computeIfAbsent(leaf, key -> RandomValue.number(random, key.type.scalar()));
          leaves.put(
              variable, random.nextInt(20) == 0 ? Value.of(leaf.type, number.longValue()) : leaf);
          numbers.put(variable, number);
        }
        lanes.add(new Substitution(leaves::get).apply(own.value()));
        expected.add(own.meaning().apply(numbers).longValue());
      }
      Lanes packer = new Lanes();
      Value vector = packer.pack(lanes);
      Evaluator evaluator = new Evaluator(leaf -> new long[] {given.get(leaf).longValue()});
      assertThat(LongStream.range(0, lanes.size()).map(i -> evaluator.scalar(vector.lane((int) i))))
          .as("%s", lanes)
          .containsExactlyElementsOf(expected.stream().map(own -> isTest ? -own : own).toList());
      assertThat(lanes.stream().map(lane -> evaluator.scalar(packer.reusing(lane))))
          .containsExactlyElementsOf(expected);
      wholeVectors += vector.operands.size() < lanes.size() ? 1 : 0;
    }
    assertThat(wholeVectors).isGreaterThan(300);
  }
}
