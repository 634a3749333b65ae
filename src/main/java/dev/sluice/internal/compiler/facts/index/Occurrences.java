package dev.sluice.internal.compiler.facts.index;

import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The positions in a sequence of conditions at which they hold. Not thread-safe. */
public final class Occurrences {
  private static final long MOST_EFFORT = 200_000;

  private final Series holds;
  private final Series before;
  private @Nullable Series rank;
  private @Nullable Series positions;

  public Occurrences(Series holds) {
    this.holds = holds;
    before =
        holds.value().isConstant()
            ? Series.of(holds.length() + 1, all -> all.times(holds.value().constant()))
            : counted();
  }

  private Series counted() {
    long period = holds.period().orElse(0);
    if (period > 0 && holds.at(period) == holds.at(0)) {
      Occurrences first = new Occurrences(Series.of(period, holds::at));
      return Series.of(
          holds.length() + 1,
          end ->
              first
                  .before
                  .at(end.remainder(period))
                  .plus(end.quotient(period).times(first.count())));
    }
    Index position = Series.position(holds.length()).index();
    Extrapolation counts = new Extrapolation(holds.length() + 1, 0);
    while (true) {
      Series guess = counts.guess();
      Index next = guess.at(position).plus(holds.value());
      OptionalLong wrong = Search.least(position, guess.at(position.plus(1)).equalTo(next).not());
      if (wrong.isEmpty()) {
        return counts.result();
      }
      counts.correct(wrong.getAsLong() + 1, next.at(wrong.getAsLong()));
    }
  }

  public long count() {
    return before.at(holds.length());
  }

  /** Returns how many come before a position, which may be the length. */
  public Series before() {
    return before;
  }

  /** Does so for their own positions only, which takes fewer cases. */
  public Series rank() {
    if (rank == null) {
      Index position = Series.position(holds.length()).index();
      Index counted = Replacement.assuming(holds.value()).apply(before.at(position));
      rank =
          new Series(
              holds.length(),
              count() == holds.length()
                  ? counted
                  : Effort.orElse(MOST_EFFORT, () -> byDigits(position, counted), counted));
    }
    return rank;
  }

  /** Where the positions are a box of digits, the rank is a sum of those. */
  private Index byDigits(Index position, Index counted) {
    List<Axis> axes = Axis.allOf(positions()).orElse(List.of());
    Index first = Index.of(positions().at(0));
    Index sum = Index.ZERO;
    for (int i = 0; i < axes.size(); i++) {
      long factor = Math.max(1, axes.get(i).factor());
      long room = i + 1 < axes.size() ? Math.max(1, axes.get(i + 1).factor() / factor) : 0;
      long count = axes.get(i).count();
      boolean isAligned = room % count == 0 && first.constant() / factor % count == 0;
      Axis digit = new Axis(factor, isAligned ? count : room > 0 ? room : holds.length(), 0);
      sum = sum.plus(digit.of(position).minus(digit.of(first)).times(axes.get(i).stride()));
    }
    return Search.isNever(holds.value().and(sum.equalTo(counted).not())) ? sum : counted;
  }

  /** Returns a sum of digits that equals an index at their positions, or else that index. */
  public Index simplest(Index index) {
    return Effort.orElse(
        MOST_EFFORT,
        () -> {
          Series byRank = new Series(holds.length(), index).at(positions()).asDigits();
          return byRank.isPlain() ? byRank.at(rank().value()) : index;
        },
        index);
  }

  /** Returns their positions, in rising order. */
  public Series positions() {
    if (positions == null) {
      positions =
          count() == holds.length() || count() == 0
              ? Series.of(count(), rank -> rank)
              : Series.of(holds.length(), position -> before.at(position.plus(1)))
                  .countsUpTo(count())
                  .asDigits();
    }
    return positions;
  }

  /** Returns the last one before a position, or -1. */
  public Index lastBefore(Index position) {
    Index rank = before.at(position).plus(-1);
    return count() == holds.length() ? rank : rank.ifNatural(positions().at(rank), Index.of(-1));
  }
}
