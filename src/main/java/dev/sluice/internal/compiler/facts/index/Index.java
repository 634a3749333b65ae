package dev.sluice.internal.compiler.facts.index;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Linear;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An integer that depends on some {@link Term.Root}s, as a sum of terms with constant factors. It
 * never wraps. A condition is an index that is 1 or 0. Equal indexes have equal values, and the
 * methods simplify so that the reverse is often true. Immutable.
 */
public final class Index {
  public static final Index ZERO = of(0);
  public static final Index ONE = of(1);

  private final Linear<Term> sum;
  private final Interval range;
  private final int hash;

  /**
   * Is shared with the indexes that have been found equal to it. Parts occur many times over in an
   * index, and comparing each occurrence anew would take exponential time.
   */
  private Object identity = this;

  private Index(Linear<Term> sum) {
    Effort.spend();
    this.sum = sum;
    long least = sum.constant();
    long most = least;
    int mixed = Long.hashCode(least);
    for (Map.Entry<Term, Long> part : sum.factors().entrySet()) {
      Interval own = part.getKey().range();
      long factor = part.getValue();
      long a = Math.multiplyExact(own.least(), factor);
      long b = Math.multiplyExact(own.most(), factor);
      least = Math.addExact(least, Math.min(a, b));
      most = Math.addExact(most, Math.max(a, b));
      mixed +=
          Integer.rotateLeft(part.getKey().hashCode() * 0x9E3779B1, 13)
              * (Long.hashCode(factor) * 2 + 1);
    }
    range = new Interval(least, most);
    hash = mixed;
  }

  public static Index of(long constant) {
    return new Index(Linear.of(constant));
  }

  static Index of(Term term) {
    return term.range().isPoint() ? of(term.range().least()) : new Index(Linear.term(term));
  }

  static Index of(Linear<Term> sum) {
    return new Index(Digits.joined(sum));
  }

  /** Returns its terms with their factors. */
  public Map<Term, Long> factors() {
    return sum.factors();
  }

  public long constant() {
    return sum.constant();
  }

  Linear<Term> sum() {
    return sum;
  }

  /** Returns bounds of its values. */
  public Interval range() {
    return range;
  }

  public long least() {
    return range.least();
  }

  public long most() {
    return range.most();
  }

  public boolean isConstant() {
    return factors().isEmpty();
  }

  public boolean is(long value) {
    return range.is(value);
  }

  /** Returns its term if it has just one, and else null. */
  public @Nullable Term onlyTerm() {
    return factors().size() == 1 ? factors().keySet().iterator().next() : null;
  }

  public Index plus(Index other) {
    return other.isConstant()
        ? plus(other.constant())
        : isConstant() ? other.plus(constant()) : of(sum.plus(other.sum));
  }

  public Index plus(long more) {
    return more == 0 ? this : new Index(new Linear<>(factors(), Math.addExact(constant(), more)));
  }

  public Index minus(Index other) {
    return plus(other.times(-1));
  }

  public Index times(long factor) {
    return factor == 1 ? this : new Index(sum.times(factor));
  }

  /** Divides by a positive number, and rounds down. */
  public Index quotient(long divisor) {
    return Digits.divide(this, divisor).quotient();
  }

  /** Returns what {@link #quotient} leaves, which is never negative. */
  public Index remainder(long divisor) {
    return Digits.divide(this, divisor).remainder();
  }

  /** Returns one index where this one is not negative, and else another. */
  public Index ifNatural(Index then, Index otherwise) {
    if (least() >= 0 || then.equals(otherwise)) {
      return then;
    }
    if (most() < 0) {
      return otherwise;
    }
    if (onlyTerm() instanceof Term.Choice inner
        && inner.then().isConstant()
        && inner.otherwise().isConstant()) {
      return sum.factor(inner) * inner.then().constant() + constant() >= 0
          ? inner.test().ifNatural(then, otherwise)
          : inner.test().ifNatural(otherwise, then);
    }
    // Terms that cannot tip the balance are left out.
    Digits.Division coarse =
        Digits.withoutMultiples(this, Math.abs(sum.factor(widestTerm())), false);
    Index test =
        coarse.isPlain()
            ? coarse.quotient()
            : quotient(factors().values().stream().reduce(0L, Digits::gcd));
    // A test and its opposite have one form, in which the widest term rises.
    return test.sum.factor(test.widestTerm()) > 0
        ? choice(test, then, otherwise)
        : choice(test.times(-1).plus(-1), otherwise, then);
  }

  private static Index choice(Index test, Index then, Index otherwise) {
    Index first = then.given(test, Term.Choice::then);
    Index second = otherwise.given(test, Term.Choice::otherwise);
    return first.equals(second)
        ? first
        : of(
            new Term.Choice(
                test,
                first,
                second,
                first.rangeWhere(test).hull(second.rangeWhere(test.times(-1).plus(-1)))));
  }

  /** Takes one arm of the choices among its terms that have a test. */
  private Index given(Index test, Function<Term.Choice, Index> arm) {
    Index result = this;
    for (Term term : factors().keySet()) {
      if (term instanceof Term.Choice choice && choice.test().equals(test)) {
        result = result.plus(arm.apply(choice).minus(of(term)).times(sum.factor(term)));
      }
    }
    return result;
  }

  /** Returns bounds of its values where a test is not negative. */
  private Interval rangeWhere(Index test) {
    Term shared = test.widestTerm();
    long times = sum.factor(shared) / test.sum.factor(shared);
    if (times == 0) {
      return range;
    }
    Interval rest = minus(test.times(times)).range;
    return times > 0
        ? new Interval(Math.min(most(), Math.max(least(), rest.least())), most())
        : new Interval(least(), Math.max(least(), Math.min(most(), rest.most())));
  }

  /** Returns the term that moves it furthest. It must have one. */
  Term widestTerm() {
    Term widest = null;
    double most = -1;
    for (Map.Entry<Term, Long> part : factors().entrySet()) {
      Interval own = part.getKey().range();
      double reach =
          Math.abs((double) part.getValue()) * ((double) own.most() - (double) own.least());
      if (widest == null
          || reach > most
          || (reach == most && part.getKey().hashCode() > widest.hashCode())) {
        widest = part.getKey();
        most = reach;
      }
    }
    return requireNonNull(widest);
  }

  public Index atLeast(Index other) {
    return minus(other).ifNatural(ONE, ZERO);
  }

  public Index atLeast(long other) {
    return atLeast(of(other));
  }

  public Index lessThan(Index other) {
    return minus(other).ifNatural(ZERO, ONE);
  }

  public Index lessThan(long other) {
    return lessThan(of(other));
  }

  public Index equalTo(Index other) {
    Index difference = minus(other);
    return difference.constant()
                % Math.max(1, difference.factors().values().stream().reduce(0L, Digits::gcd))
            != 0
        ? ZERO
        : difference.ifNatural(difference.lessThan(1), ZERO);
  }

  public Index equalTo(long other) {
    return equalTo(of(other));
  }

  /**
   * Returns whether its bounds or its factors show that it has no value of another, at any roots.
   */
  public boolean isApartFrom(Index other) {
    return most() < other.least() || other.most() < least() || differsModulo(other, 0);
  }

  /**
   * Returns whether the factors show that no value of it is a multiple of a number from one of
   * another.
   */
  public boolean differsModulo(Index other, long modulus) {
    long common = Math.absExact(modulus);
    for (Index index : List.of(this, other)) {
      for (long factor : index.factors().values()) {
        common = Digits.gcd(common, factor);
      }
    }
    long distance = Math.subtractExact(constant(), other.constant());
    return (common == 0 ? distance : distance % common) != 0;
  }

  public Index min(Index other) {
    return minus(other).ifNatural(other, this);
  }

  public Index max(Index other) {
    return minus(other).ifNatural(this, other);
  }

  /** Chooses by this condition. */
  public Index select(Index then, Index otherwise) {
    return plus(-1).ifNatural(then, otherwise);
  }

  public Index and(Index other) {
    return other.is(1) || other.equals(this) ? this : select(other, ZERO);
  }

  public Index or(Index other) {
    return other.is(0) || other.equals(this) ? this : select(ONE, other);
  }

  public Index not() {
    return select(ZERO, ONE);
  }

  /** Returns it with another index in the place of a root. */
  public Index with(Term.Root root, Index replacement) {
    return new Replacement(root, replacement).apply(this);
  }

  /** Returns its value, given that of its only root. */
  public long at(long number) {
    return at(root -> number);
  }

  long at(ToLongFunction<Term.Root> number) {
    return new Evaluation(root -> Interval.of(number.applyAsLong(root)), true).of(this).least();
  }

  /** Returns bounds of its values, given those of its only root. */
  public Interval during(Interval numbers) {
    return new Evaluation(root -> numbers, false).of(this);
  }

  /** Returns its terms at any depth. */
  public Set<Term> allTerms() {
    Set<Term> found = new LinkedHashSet<>();
    collect(found);
    return found;
  }

  public List<Term.Root> roots() {
    return allTerms().stream()
        .filter(Term.Root.class::isInstance)
        .map(Term.Root.class::cast)
        .toList();
  }

  private void collect(Set<Term> found) {
    for (Term term : factors().keySet()) {
      if (found.add(term)) {
        term.parts().forEach(part -> part.collect(found));
      }
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (!(other instanceof Index that) || hash != that.hash) {
      return false;
    }
    if (identity != that.identity && !sum.equals(that.sum)) {
      return false;
    }
    Object shared =
        System.identityHashCode(identity) < System.identityHashCode(that.identity)
            ? identity
            : that.identity;
    identity = shared;
    that.identity = shared;
    return true;
  }

  @Override
  public int hashCode() {
    return hash;
  }

  @Override
  public String toString() {
    return Stream.concat(
            factors().entrySet().stream()
                .map(part -> (part.getValue() == 1 ? "" : part.getValue() + "*") + part.getKey()),
            Stream.of(Long.toString(constant())).filter(any -> isConstant() || constant() != 0))
        .collect(Collectors.joining(" + "));
  }
}
