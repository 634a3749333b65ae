package dev.sluice.internal.compiler.facts.proof;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.ir.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Makes the {@link Bound}s of one proof. Equal computations are made once, and those that need no
 * input are done at once. Not thread-safe.
 */
final class Bounds {
  /** After so many steps of the analysis, the values of a kernel are no longer followed. */
  private static final int MOST_STEPS = 1_000_000;

  private static final int COST_OF_A_BOUND = 8;
  private static final Bound.Rule NO_RULE = (a, b, c) -> a;

  /** {@code what} tells rules apart, and is equal for two that compute the same. */
  private record Key(Object what, List<Bound> operands) {}

  private final Map<Key, Bound> made = new HashMap<>();

  private int steps;

  boolean areTooMany() {
    return steps > MOST_STEPS;
  }

  /** Counts one look for what is known of a value. */
  void spend() {
    steps += areTooMany() ? 0 : 1;
  }

  private Bound once(Key key, Supplier<Bound> make) {
    steps += areTooMany() ? 0 : COST_OF_A_BOUND;
    Bound known = made.get(key);
    if (known == null) {
      known = make.get();
      made.put(key, known);
    }
    return known;
  }

  Bound fixed(Interval interval) {
    return once(
        new Key(interval, List.of()),
        () -> new Bound(made.size(), List.of(), NO_RULE, null, interval));
  }

  /** Returns the bound of a value that each launch knows. */
  Bound input(Value value) {
    return once(
        new Key(value, List.of()), () -> new Bound(made.size(), List.of(), NO_RULE, value, null));
  }

  /** Applies a rule. The result is empty if an operand is, so the rule never sees such a one. */
  Bound of(Object what, Bound.Rule rule, Bound... operands) {
    return evenOfEmpty(
        what,
        (a, b, c) ->
            a.isEmpty() || b.isEmpty() || c.isEmpty() ? Interval.EMPTY : rule.apply(a, b, c),
        operands);
  }

  private Bound evenOfEmpty(Object what, Bound.Rule rule, Bound... given) {
    List<Bound> operands = List.of(given);
    if (operands.stream().allMatch(operand -> operand.fixed != null)) {
      return fixed(rule.apply(fixedAt(given, 0), fixedAt(given, 1), fixedAt(given, 2)));
    }
    return once(new Key(what, operands), () -> new Bound(made.size(), operands, rule, null, null));
  }

  private static Interval fixedAt(Bound[] operands, int index) {
    return requireNonNull(operands[Math.min(index, operands.length - 1)].fixed);
  }

  /** Returns the numbers that both have. */
  Bound common(Bound first, Bound second) {
    return first == second ? first : of("common", (a, b, c) -> a.within(b), first, second);
  }

  /** Returns the numbers from the least to the most of both. */
  Bound hull(Bound first, Bound second) {
    return evenOfEmpty(
        "hull", (a, b, c) -> a.isEmpty() ? b : b.isEmpty() ? a : a.hull(b), first, second);
  }

  /** Returns a bound that is empty where another is, and is else the given one. */
  Bound unlessEmpty(Bound other, Bound given) {
    return other.fixed != null && !other.fixed.isEmpty()
        ? given
        : of("unless", (a, b, c) -> b, other, given);
  }

  /** Returns a guess if it holds all of a second bound, and else any number. */
  Bound ifHolding(Bound guess, Bound inner) {
    return evenOfEmpty(
        "holding",
        (a, b, c) -> b.isEmpty() || a.within(b).equals(b) ? a : Interval.ANY,
        guess,
        inner);
  }

  /** Lowers the most of a bound to a number whose lowest bits are zero. */
  Bound inSteps(Bound bound, int zeros) {
    long mask = -(1L << Math.min(zeros, Integer.SIZE));
    return zeros == 0
        ? bound
        : of(List.of("steps", mask), (a, b, c) -> new Interval(a.least(), a.most() & mask), bound);
  }
}
