package dev.sluice.internal.compiler.facts.index;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeSet;

/**
 * Decides conditions for all values of their roots. It splits a root into digits or into stretches
 * until the condition simplifies to a constant, so its work follows the cases that the condition
 * has, and not the number of values.
 */
public final class Search {
  private static final long LONG_SEARCH = 2_000_000;
  private static final long SHORT_SEARCH = 20_000;

  /** Most conditions that can hold do so at one of these shares of their roots. */
  private static final double[] SAMPLES = {0, 1, 0.382, 0.707, 0.141, 0.577, 0.916};

  private long best = Long.MAX_VALUE;
  private int roots;

  /** Indexes that together have all values of a root. */
  private record Split(Term.Root root, List<Index> cases) {}

  private Search() {}

  /** Returns the least value of an index where a condition holds, if it ever does. */
  public static OptionalLong least(Index wanted, Index condition) {
    return Effort.within(LONG_SEARCH, () -> new Search().find(wanted, condition));
  }

  private OptionalLong find(Index wanted, Index condition) {
    explore(wanted, condition);
    return best == Long.MAX_VALUE ? OptionalLong.empty() : OptionalLong.of(best);
  }

  public static OptionalLong most(Index wanted, Index condition) {
    OptionalLong negated = least(wanted.times(-1), condition);
    return negated.isEmpty() ? negated : OptionalLong.of(-negated.getAsLong());
  }

  public static boolean isNever(Index condition) {
    return least(Index.ZERO, condition).isEmpty();
  }

  public static boolean isAlways(Index condition) {
    return isNever(condition.not());
  }

  /** Returns whether a short search shows that a condition never holds. */
  public static boolean rulesOut(Index condition) {
    for (double share : SAMPLES) {
      if (condition.at(root -> (long) (share * (double) (root.count() - 1))) > 0) {
        return false;
      }
    }
    return Effort.orElse(SHORT_SEARCH, () -> isNever(condition), false);
  }

  /** Returns a condition as a constant, if a short search shows that it is one. */
  public static Index decided(Index condition) {
    return rulesOut(condition) ? Index.ZERO : rulesOut(condition.not()) ? Index.ONE : condition;
  }

  /**
   * Returns an index as a multiple of one of its digits, if a short search shows that it is one.
   */
  public static Index asMultiple(Index index) {
    for (Term term : index.allTerms()) {
      long factor = (index.most() - index.least()) / (term.range().most() - term.range().least());
      Index multiple = Index.of(term).plus(-term.range().least()).times(factor);
      for (Index guess :
          List.of(multiple.plus(index.least()), Index.of(index.most()).minus(multiple))) {
        if (!(term instanceof Term.Choice) && rulesOut(guess.equalTo(index).not())) {
          return guess;
        }
      }
    }
    return index;
  }

  private void explore(Index wanted, Index condition) {
    if (condition.most() <= 0) {
      return;
    }
    if (condition.least() > 0 && isLinear(wanted)) {
      best = Math.min(best, wanted.least());
      return;
    }

    Index open = condition.least() > 0 ? wanted : condition.plus(-1);
    Split split = intoDigits(open).orElseGet(() -> intoStretches(open));
    split.cases.stream()
        .map(part -> new Replacement(split.root, part))
        .map(replacement -> Map.entry(replacement.apply(wanted), replacement))
        .sorted(Comparator.comparingLong(part -> part.getKey().least()))
        .forEachOrdered(
            part -> {
              if (part.getKey().least() < best) {
                explore(part.getKey(), part.getValue().apply(condition));
              }
            });
  }

  private static boolean isLinear(Index index) {
    return index.factors().keySet().stream().allMatch(Term.Root.class::isInstance);
  }

  private Index any(long from, long count) {
    return new Term.Root(--roots, count).index().plus(from);
  }

  private static long divisor(Term.Digit digit) {
    return digit.stride() > 1 ? digit.stride() : digit.count();
  }

  /** Splits a root so that a division leaves less. Large divisors go first, as they leave tails. */
  private Optional<Split> intoDigits(Index index) {
    Term.Root chosen = null;
    long low = 1;
    for (Term term : index.allTerms()) {
      if (term instanceof Term.Digit digit && isLinear(digit.of())) {
        for (Map.Entry<Term, Long> part : digit.of().factors().entrySet()) {
          long count = divisor(digit) / Digits.gcd(part.getValue(), divisor(digit));
          if (count > low && count <= part.getKey().range().most()) {
            chosen = (Term.Root) part.getKey();
            low = count;
          }
        }
      }
    }
    if (chosen == null) {
      return Optional.empty();
    }
    long tail = chosen.count() % low;
    Index whole = any(0, chosen.count() / low).times(low).plus(any(0, low));
    return Optional.of(
        new Split(
            chosen, tail == 0 ? List.of(whole) : List.of(whole, any(chosen.count() - tail, tail))));
  }

  /** Splits a root where the first test, or the first carry, in an index changes. */
  private Split intoStretches(Index index) {
    for (Term term : index.factors().keySet()) {
      if (term instanceof Term.Choice choice) {
        return intoStretches(choice.test());
      }
      if (term instanceof Term.Digit digit) {
        long divisor = divisor(digit);
        long middle = (digit.of().least() / divisor + digit.of().most() / divisor + 1) / 2;
        return intoStretches(digit.of().plus(-middle * divisor));
      }
    }
    Term.Root root = (Term.Root) index.widestTerm();
    Index test = index.sum().factor(root) > 0 ? index : index.times(-1).plus(-1);
    long factor = test.sum().factor(root);
    Index rest = test.minus(root.index().times(factor));
    TreeSet<Long> cuts =
        new TreeSet<>(
            new TreeSet<>(
                    List.of(
                        -Math.floorDiv(rest.most(), factor), -Math.floorDiv(rest.least(), factor)))
                .subSet(1L, root.count()).stream().toList());
    cuts.addAll(cuts.isEmpty() ? List.of(0L, root.count() / 2) : List.of(0L));
    return new Split(
        root,
        cuts.stream()
            .map(
                from ->
                    any(from, Objects.requireNonNullElse(cuts.higher(from), root.count()) - from))
            .toList());
  }
}
