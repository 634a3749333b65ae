package dev.sluice.internal.compiler.facts.proof;

import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Computes some {@link Bound}s for a launch, with the steps that they need and no others.
 * Immutable.
 */
final class Computation {
  private final Bound[] steps;

  /** For each step, the places of its three operands among the steps. */
  private final int[] operands;

  private final int[] results;

  Computation(List<Bound> wanted) {
    Set<Bound> needed = new HashSet<>(wanted);
    Deque<Bound> open = new ArrayDeque<>(needed);
    while (!open.isEmpty()) {
      open.pop().operands.stream().filter(needed::add).forEach(open::push);
    }
    steps =
        needed.stream().sorted(Comparator.comparingInt(step -> step.number)).toArray(Bound[]::new);
    operands = new int[3 * steps.length];
    Map<Bound, Integer> places = new HashMap<>();
    for (int i = 0; i < steps.length; i++) {
      places.put(steps[i], i);
      List<Bound> own = steps[i].operands;
      for (int k = 0; k < 3 && !own.isEmpty(); k++) {
        operands[3 * i + k] = places.getOrDefault(own.get(Math.min(k, own.size() - 1)), 0);
      }
    }
    results = wanted.stream().mapToInt(bound -> places.getOrDefault(bound, 0)).toArray();
  }

  int length() {
    return steps.length;
  }

  /** Returns the values that it asks a launch for. */
  List<Value> inputs() {
    return Stream.of(steps).map(step -> step.input).filter(Objects::nonNull).toList();
  }

  /** Returns the intervals of the wanted bounds, in their order. */
  Interval[] run(Function<Value, Interval> inputs) {
    Interval[] all = new Interval[steps.length];
    for (int i = 0; i < steps.length; i++) {
      Bound step = steps[i];
      all[i] =
          step.fixed != null
              ? step.fixed
              : step.input != null
                  ? inputs.apply(step.input)
                  : step.rule.apply(
                      all[operands[3 * i]], all[operands[3 * i + 1]], all[operands[3 * i + 2]]);
    }
    Interval[] wanted = new Interval[results.length];
    for (int i = 0; i < results.length; i++) {
      wanted[i] = all[results[i]];
    }
    return wanted;
  }
}
