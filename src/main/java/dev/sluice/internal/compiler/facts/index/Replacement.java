package dev.sluice.internal.compiler.facts.index;

import dev.sluice.internal.compiler.facts.Linear;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Rebuilds indexes with another in the place of a root, and simplifies them again. Not thread-safe.
 */
public final class Replacement implements UnaryOperator<Index> {
  private final Map<Term, Index> done = new HashMap<>();

  private final @Nullable Index assumption;

  public Replacement(Term.Root root, Index replacement) {
    this(Map.of(root, replacement));
  }

  public Replacement(Map<Term.Root, Index> replacements) {
    assumption = null;
    done.putAll(replacements);
  }

  private Replacement(Index assumption) {
    this.assumption = assumption;
  }

  /** Returns one that drops the choices which go one way wherever a condition holds. */
  public static Replacement assuming(Index condition) {
    return new Replacement(condition);
  }

  private Index decided(Index test) {
    return assumption == null
        ? test
        : Search.rulesOut(assumption.and(test.lessThan(0)))
            ? Index.ZERO
            : Search.rulesOut(assumption.and(test.atLeast(0))) ? Index.of(-1) : test;
  }

  @Override
  public Index apply(Index index) {
    if (index.isConstant()) {
      return index;
    }
    Linear<Term> sum = Linear.of(index.constant());
    for (Map.Entry<Term, Long> part : index.factors().entrySet()) {
      sum = sum.plus(of(part.getKey()).sum(), part.getValue());
    }
    return Index.of(sum);
  }

  private Index of(Term term) {
    Index result = done.get(term);
    if (result == null) {
      result = rebuilt(term);
      done.put(term, result);
    }
    return result;
  }

  private Index rebuilt(Term term) {
    if (term instanceof Term.Digit digit) {
      Index of = apply(digit.of());
      return of.equals(digit.of())
          ? Index.of(term)
          : digit.count() == 0
              ? of.quotient(digit.stride())
              : of.quotient(digit.stride()).remainder(digit.count());
    }
    if (term instanceof Term.Choice choice) {
      Index test = decided(apply(choice.test()));
      return test.least() >= 0
          ? apply(choice.then())
          : test.most() < 0
              ? apply(choice.otherwise())
              : test.ifNatural(apply(choice.then()), apply(choice.otherwise()));
    }
    return Index.of(term);
  }
}
