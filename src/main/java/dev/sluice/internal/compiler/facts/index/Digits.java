package dev.sluice.internal.compiler.facts.index;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.facts.Linear;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Divides indexes by constants. It splits digits where that helps, and joins neighbouring ones. */
final class Digits {
  private Digits() {}

  /** A result. It is plain if no new digit of a whole sum was needed. */
  record Division(Index quotient, Index remainder, boolean isPlain) {}

  static long gcd(long a, long b) {
    return b == 0 ? Math.absExact(a) : gcd(b, a % b);
  }

  /** Returns a root or a digit as a digit, and null for a choice. */
  private static Term.@Nullable Digit asDigit(Term term) {
    return term instanceof Term.Root root
        ? new Term.Digit(Index.of(root), 1, 0)
        : term instanceof Term.Digit digit ? digit : null;
  }

  private static Index digit(Index of, long stride, long count) {
    boolean wraps = count > 0 && of.most() / stride >= count;
    return stride == 1 && !wraps ? of : Index.of(new Term.Digit(of, stride, wraps ? count : 0));
  }

  static Division divide(Index number, long divisor) {
    if (divisor == 1) {
      return new Division(number, Index.ZERO, true);
    }
    Division whole = withoutMultiples(number, divisor, false);
    Division split = whole.isPlain ? whole : withoutMultiples(number, divisor, true);
    if (split.isPlain) {
      return split;
    }
    Index rest = whole.remainder;
    long common = gcd(rest.sum().factor(rest.widestTerm()), divisor);
    Division first = common == 1 ? null : divide(rest, common);
    if (first != null && first.isPlain) {
      Division second = divide(first.quotient, divisor / common);
      return new Division(
          whole.quotient.plus(second.quotient),
          second.remainder.times(common).plus(first.remainder),
          second.isPlain);
    }
    return new Division(
        whole.quotient.plus(digit(rest, divisor, 0)), digit(rest, 1, divisor), false);
  }

  /** Takes out multiples of the divisor. What is left is not negative, but may be too large. */
  static Division withoutMultiples(Index number, long divisor, boolean splits) {
    Linear<Term> high = Linear.of(0);
    Linear<Term> low = Linear.of(number.constant());
    for (Map.Entry<Term, Long> part : number.factors().entrySet()) {
      long factor = part.getValue();
      long common = gcd(factor, divisor);
      long count = divisor / common;
      Term.Digit own = splits && count > 1 ? asDigit(part.getKey()) : null;
      if (count == 1) {
        high = high.plus(Linear.term(part.getKey()), factor / divisor);
      } else if (own != null && own.range().most() >= count && own.count() % count == 0) {
        boolean ofSum = own.stride() == 1 && own.count() > 0;
        Index lower = ofSum ? own.of().remainder(count) : digit(own.of(), own.stride(), count);
        Index upper = digit(own.of(), Math.multiplyExact(own.stride(), count), own.count() / count);
        low = low.plus(lower.sum(), factor);
        high = high.plus(upper.sum(), factor / common);
      } else {
        low = low.plus(Linear.term(part.getKey()), factor);
      }
    }
    Index rest = Index.of(low);
    long laps = Math.floorDiv(rest.least(), divisor);
    rest = rest.plus(Math.multiplyExact(-laps, divisor));
    return new Division(Index.of(high).plus(laps), rest, rest.most() < divisor);
  }

  /** Rewrites the digits of each number so that none overlap, and no neighbours could be one. */
  static Linear<Term> joined(Linear<Term> sum) {
    if (sum.factors().size() < 2
        || sum.factors().keySet().stream().noneMatch(Term.Digit.class::isInstance)) {
      return sum;
    }
    Map<Index, List<Term>> families = new LinkedHashMap<>();
    for (Term term : sum.factors().keySet()) {
      Term.Digit digit = asDigit(term);
      if (digit != null) {
        families.computeIfAbsent(digit.of(), key -> new ArrayList<>()).add(term);
      }
    }
    Linear<Term> result = sum;
    for (Map.Entry<Index, List<Term>> family : families.entrySet()) {
      if (family.getValue().size() > 1) {
        result = result.plus(change(family.getKey(), family.getValue(), sum));
      }
    }
    return result;
  }

  /** Returns what to add to a sum to join some digits of one number. Its value is zero. */
  private static Linear<Term> change(Index of, List<Term> terms, Linear<Term> sum) {
    TreeMap<Long, Long> factors = new TreeMap<>();
    List<Term.Digit> digits = terms.stream().map(term -> requireNonNull(asDigit(term))).toList();
    for (Term.Digit digit : digits) {
      factors.put(digit.stride(), 0L);
      factors.put(digit.stride() * Math.max(1, digit.count()), 0L);
    }
    Linear<Term> change = Linear.of(0);
    for (int i = 0; i < terms.size(); i++) {
      Term.Digit digit = digits.get(i);
      long factor = sum.factor(terms.get(i));
      long end = digit.count() == 0 ? Long.MAX_VALUE : digit.stride() * digit.count();
      factors
          .subMap(digit.stride(), end)
          .replaceAll(
              (cut, own) -> Math.addExact(own, Math.multiplyExact(factor, cut / digit.stride())));
      change = change.plus(Linear.term(terms.get(i)), -factor);
    }
    long start = factors.firstKey();
    long last = start;
    for (Map.Entry<Long, Long> cut : factors.entrySet()) {
      long factor = requireNonNull(factors.get(start));
      if (cut.getKey() % last != 0) {
        return Linear.of(0);
      }
      last = cut.getKey();
      if (cut.getValue() != Math.multiplyExact(factor, last / start)) {
        change = change.plus(digit(of, start, last / start).sum(), factor);
        start = last;
      }
    }
    return change.plus(digit(of, start, 0).sum(), requireNonNull(factors.get(start)));
  }
}
