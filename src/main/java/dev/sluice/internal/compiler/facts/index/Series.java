package dev.sluice.internal.compiler.facts.index;

import java.util.Comparator;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** So many numbers, as a function of their position. Elsewhere it may have any value. */
public record Series(long length, Index value) {

  private static final long MOST_EFFORT = 100_000;

  /** Returns the series that a formula makes of the position. */
  public static Series of(long length, UnaryOperator<Index> formula) {
    return new Series(length, formula.apply(position(length).index()));
  }

  /** Returns the root that stands for the position in any sequence of a length. */
  public static Term.Root position(long length) {
    return new Term.Root(0, length);
  }

  public Index at(Index position) {
    return value.with(position(length), position);
  }

  /** Returns its numbers at some positions. */
  public Series at(Series positions) {
    return new Series(positions.length, at(positions.value));
  }

  public long at(long position) {
    return value.at(position);
  }

  /** Returns whether it is a sum of digits of the position. */
  public boolean isPlain() {
    return DigitSums.isPlain(value) && value.roots().stream().allMatch(position(length)::equals);
  }

  /** Returns the same numbers as a sum of digits of the position, if they are one. */
  public Series asDigits() {
    return new Series(length, DigitSums.of(value));
  }

  /**
   * Returns the same numbers as a nest of repetitions, if that is simpler. It undoes the choices
   * and the divisions of sums that a composition leaves.
   */
  public Series simplified() {
    Series plain = asDigits();
    if (plain.isPlain()) {
      return plain;
    }
    Series fitted = Effort.orElse(MOST_EFFORT, this::fitted, this);
    return fitted.value.allTerms().size() < value.allTerms().size() ? fitted : this;
  }

  /** Returns the longest period of its digits after which it repeats, larger by a constant. */
  OptionalLong period() {
    return value.allTerms().stream()
        .flatMap(
            term ->
                term instanceof Term.Digit digit
                    ? Stream.of(digit.stride() * Math.max(1, digit.count()))
                    : Stream.empty())
        .filter(period -> period < length)
        .distinct()
        .sorted(Comparator.reverseOrder())
        .mapToLong(period -> period)
        .filter(
            period -> {
              Index early = position(length - period).index();
              return Search.rulesOut(
                  at(early.plus(period)).minus(at(early)).equalTo(at(period) - at(0)).not());
            })
        .findFirst();
  }

  /** A known period keeps it from patterns that fit only by chance. */
  private Series fitted() {
    long period = period().orElse(0);
    if (period == 0) {
      return Extrapolation.fit(length, this::at, guess -> guess.value.equalTo(value).not());
    }
    Series first = of(period, this::at).simplified();
    return of(
        length,
        position ->
            first
                .at(position.remainder(period))
                .plus(position.quotient(period).times(at(period) - at(0))));
  }

  /**
   * Returns for each number below an end how many of its own are at most that. They must never
   * fall, and the last must be at least the end.
   */
  public Series countsUpTo(long end) {
    Index limit = position(end).index();
    return Extrapolation.fit(
        end,
        this::countUpTo,
        guess -> {
          Index count = guess.value;
          return count
              .atLeast(0)
              .and(count.lessThan(length))
              .and(limit.lessThan(at(count)))
              .and(count.lessThan(1).or(limit.atLeast(at(count.plus(-1)))))
              .not();
        });
  }

  private long countUpTo(long limit) {
    long count = 0;
    for (long step = Long.highestOneBit(length); step > 0; step /= 2) {
      count += count + step <= length && at(count + step - 1) <= limit ? step : 0;
    }
    return count;
  }
}
