package dev.sluice.internal.compiler.facts.index;

import dev.sluice.internal.compiler.facts.Interval;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.Function;

/**
 * Works out the bounds of an index from those of its roots, and each of its parts once. Not
 * thread-safe.
 */
final class Evaluation {
  private final Function<Term.Root, Interval> roots;
  private final boolean isExact;
  private final IdentityHashMap<Term, Interval> known = new IdentityHashMap<>(4);

  /** If it is exact, each root is one number, which may lie outside the root's range. */
  Evaluation(Function<Term.Root, Interval> roots, boolean isExact) {
    this.roots = roots;
    this.isExact = isExact;
  }

  Interval of(Index index) {
    long least = index.constant();
    long most = least;
    for (Map.Entry<Term, Long> part : index.factors().entrySet()) {
      Interval own = of(part.getKey());
      long factor = part.getValue();
      least += factor * (factor > 0 ? own.least() : own.most());
      most += factor * (factor > 0 ? own.most() : own.least());
    }
    return new Interval(least, most);
  }

  private Interval of(Term term) {
    if (term instanceof Term.Root root) {
      return roots.apply(root);
    }
    Interval result = known.get(term);
    if (result == null) {
      result = term instanceof Term.Digit digit ? digit(digit) : choice((Term.Choice) term);
      known.put(term, result);
    }
    return result;
  }

  private Interval digit(Term.Digit digit) {
    Interval of = of(digit.of());
    long first = (isExact ? of.least() : Math.max(of.least(), digit.of().least())) / digit.stride();
    long last = (isExact ? of.most() : Math.min(of.most(), digit.of().most())) / digit.stride();
    long count = digit.count() == 0 ? Long.MAX_VALUE : digit.count();
    return first / count == last / count
        ? new Interval(first % count, last % count)
        : digit.range();
  }

  private Interval choice(Term.Choice choice) {
    Interval test = of(choice.test());
    return test.least() >= 0
        ? of(choice.then())
        : test.most() < 0 ? of(choice.otherwise()) : choice.range();
  }
}
