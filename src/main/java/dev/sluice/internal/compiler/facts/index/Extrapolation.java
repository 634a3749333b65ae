package dev.sluice.internal.compiler.facts.index;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;

/**
 * Guesses a closed form for a sequence from the places where earlier guesses first went wrong. A
 * guess is always right up to the last of those, and beyond it repeats the longest pattern that it
 * has seen. Only a {@link Search} for a wrong place shows that it is right. Not thread-safe.
 */
public final class Extrapolation {
  private static final int MOST_CORRECTIONS = 28;

  private final Index position;
  private final List<Long> corrected = new ArrayList<>();
  private Series guess;

  /** The guess that nothing changes after the last correction. */
  private Series level;

  /** From a start on, the sequence repeats itself after each period, larger by a step. */
  private record Repetition(long start, long period, long step) {}

  public Extrapolation(long length, long first) {
    position = Series.position(length).index();
    guess = new Series(length, Index.of(first));
    level = guess;
  }

  /**
   * Returns a closed form of a sequence.
   *
   * @param truth is asked for rising positions
   * @param isWrong gives a condition on the position that first holds where a guess is first wrong
   */
  static Series fit(long length, LongUnaryOperator truth, Function<Series, Index> isWrong) {
    Extrapolation own = new Extrapolation(length, truth.applyAsLong(0));
    while (true) {
      OptionalLong wrong = Search.least(own.position, isWrong.apply(own.guess));
      if (wrong.isEmpty()) {
        return own.result();
      }
      own.correct(wrong.getAsLong(), truth.applyAsLong(wrong.getAsLong()));
    }
  }

  public Series guess() {
    return guess;
  }

  /** Returns a guess that has been shown right, in its simplest form. */
  public Series result() {
    boolean isLevel =
        level.value().allTerms().size() <= guess.value().allTerms().size()
            && !guess.isPlain()
            && Search.rulesOut(guess.value().equalTo(level.value()).not());
    return isLevel ? level : guess;
  }

  /** Takes the true value at the first place where the guess is wrong. */
  public void correct(long place, long value) {
    if (corrected.size() == MOST_CORRECTIONS) {
      throw new ArithmeticException("no pattern");
    }
    // A pattern that has foretold no change is dropped, as it would only clutter later guesses.
    Index before = Series.position(place).index();
    guess = Search.rulesOut(guess.at(before).equalTo(level.at(before)).not()) ? level : guess;
    long change = Math.subtractExact(value, guess.at(place - 1));
    level =
        new Series(
            guess.length(),
            position.lessThan(place).select(start(place).at(position), Index.of(value)));
    guess =
        change == 0
            ? level
            : new Series(guess.length(), repeated(repetition(place, value, change)));
    corrected.add(place);
  }

  /** Returns the first numbers of the guess, without what only later ones need. */
  private Series start(long length) {
    return Series.of(length, guess::at);
  }

  /** Looks for an earlier place with the same change, and as much of the same past as may be. */
  private Repetition repetition(long place, long value, long change) {
    Index earlier = Series.position(place - 1).index();
    TreeSet<Long> candidates = new TreeSet<>(corrected);
    if (place > 1) {
      Search.most(earlier.plus(1), guess.at(earlier.plus(1)).equalTo(guess.at(earlier)).not())
          .ifPresent(candidates::add);
    }
    Repetition best = new Repetition(0, place, Math.subtractExact(value, guess.at(0)));
    long longest = 0;
    for (long like : candidates.descendingSet()) {
      if (like >= longest && guess.at(like) - guess.at(like - 1) == change) {
        long period = place - like;
        long step = Math.subtractExact(value, guess.at(like));
        Index before = Series.position(like).index();
        long start =
            Search.most(
                        before,
                        guess.at(before.plus(period)).minus(guess.at(before)).equalTo(step).not())
                    .orElse(-1)
                + 1;
        // A past that goes back to the start might go on.
        if (like - start > longest || (start == 0 && like == longest)) {
          longest = like - start;
          best = new Repetition(start, period, step);
        }
      }
    }
    return best;
  }

  private Index repeated(Repetition repetition) {
    Series pattern =
        Series.of(repetition.period, within -> guess.at(within.plus(repetition.start)));
    Index since = position.plus(-repetition.start);
    Index later =
        pattern
            .at(since.remainder(repetition.period))
            .plus(since.quotient(repetition.period).times(repetition.step));
    Series before = start(repetition.start);
    return repetition.start == 0 ? later : since.ifNatural(later, before.at(position));
  }
}
