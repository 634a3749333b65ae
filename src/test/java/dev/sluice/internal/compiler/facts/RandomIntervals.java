package dev.sluice.internal.compiler.facts;

import dev.sluice.internal.compiler.ir.RandomValue;
import dev.sluice.internal.compiler.ir.Value;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

/** A number for each variable of {@link RandomValue}, and an interval around it. */
public record RandomIntervals(Map<Value, BigInteger> given, Map<Value, Interval> known) {
  public static RandomIntervals of(Random random) {
    RandomIntervals drawn = new RandomIntervals(new HashMap<>(), new HashMap<>());
    for (Value variable : RandomValue.VARIABLES) {
      long[] three =
          IntStream.range(0, 3)
              .mapToLong(i -> RandomValue.number(random, variable.type.scalar()).longValue())
              .sorted()
              .toArray();
      drawn.given.put(
          variable, RandomValue.wrapped(variable.type.scalar(), BigInteger.valueOf(three[1])));
      drawn.known.put(
          variable, new Interval(three[random.nextInt(2)], three[1 + random.nextInt(2)]));
    }
    return drawn;
  }
}
