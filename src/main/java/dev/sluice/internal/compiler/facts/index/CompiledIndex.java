package dev.sluice.internal.compiler.facts.index;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.function.ToLongFunction;

/**
 * An index of one root as a list of steps, which is quicker to evaluate many times than the index
 * itself. Each step computes one term from the root and the terms before it. Thread-safe.
 */
public final class CompiledIndex implements LongUnaryOperator {
  private static final int ROOT = 0;

  private final List<ToLongFunction<long[]>> steps = new ArrayList<>();
  private final IdentityHashMap<Term, Integer> places = new IdentityHashMap<>();
  private final ToLongFunction<long[]> result;

  public CompiledIndex(Index index) {
    result = sum(index);
  }

  @Override
  public long applyAsLong(long root) {
    long[] values = new long[steps.size() + 1];
    values[ROOT] = root;
    for (int i = 0; i < steps.size(); i++) {
      values[i + 1] = steps.get(i).applyAsLong(values);
    }
    return result.applyAsLong(values);
  }

  private ToLongFunction<long[]> sum(Index index) {
    long constant = index.constant();
    int[] terms = index.factors().keySet().stream().mapToInt(this::place).toArray();
    long[] factors = index.factors().values().stream().mapToLong(factor -> factor).toArray();
    return values -> {
      long sum = constant;
      for (int i = 0; i < terms.length; i++) {
        sum += factors[i] * values[terms[i]];
      }
      return sum;
    };
  }

  private int place(Term term) {
    Integer known = term instanceof Term.Root ? Integer.valueOf(ROOT) : places.get(term);
    if (known != null) {
      return known;
    }
    steps.add(term instanceof Term.Digit digit ? digit(digit) : choice((Term.Choice) term));
    places.put(term, steps.size());
    return steps.size();
  }

  private ToLongFunction<long[]> digit(Term.Digit digit) {
    ToLongFunction<long[]> of = sum(digit.of());
    long count = digit.count() == 0 ? Long.MAX_VALUE : digit.count();
    return values -> of.applyAsLong(values) / digit.stride() % count;
  }

  private ToLongFunction<long[]> choice(Term.Choice choice) {
    ToLongFunction<long[]> test = sum(choice.test());
    ToLongFunction<long[]> then = sum(choice.then());
    ToLongFunction<long[]> otherwise = sum(choice.otherwise());
    return values -> (test.applyAsLong(values) >= 0 ? then : otherwise).applyAsLong(values);
  }
}
