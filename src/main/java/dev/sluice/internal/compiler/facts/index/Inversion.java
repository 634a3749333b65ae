package dev.sluice.internal.compiler.facts.index;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds the positions at which a series has some number, as a cell tells who stored to it. */
public final class Inversion {
  /** The series moved by so many positions is the sum of the axes and the constant. */
  private final long shift;

  private final List<Axis> axes;
  private final long constant;

  private Inversion(long shift, List<Axis> axes, long constant) {
    this.shift = shift;
    this.axes = axes;
    this.constant = constant;
  }

  /** Returns nothing unless a number tells all the digits that move the series. */
  public static Optional<Inversion> of(Series series) {
    long shift =
        series.value().factors().keySet().stream()
            .filter(Term.Digit.class::isInstance)
            .map(Term.Digit.class::cast)
            .max(Comparator.comparingLong(digit -> digit.stride() * Math.max(1, digit.count())))
            .map(digit -> digit.of().constant())
            .filter(added -> added > 0)
            .orElse(0L);
    return shifted(series, shift).or(() -> shifted(series.simplified(), 0));
  }

  private static Optional<Inversion> shifted(Series series, long shift) {
    Series moved = Series.of(series.length() + shift, position -> series.at(position.plus(-shift)));
    return Axis.allOf(moved)
        .map(axes -> new Inversion(shift, axes, moved.value().constant()))
        .filter(own -> own.fits(0));
  }

  private List<Axis> byFactor() {
    return axes.stream()
        .filter(axis -> axis.factor() != 0)
        .sorted(Comparator.comparingLong(axis -> Math.abs(axis.factor())))
        .toList();
  }

  /** Returns whether each axis moves further than all smaller ones and a remainder together. */
  private boolean fits(long remainder) {
    long reach = remainder;
    for (Axis axis : byFactor()) {
      if (Math.abs(axis.factor()) <= reach) {
        return false;
      }
      reach += Math.abs(axis.factor()) * (axis.count() - 1);
    }
    return true;
  }

  /** A position, which means something only where a condition holds. */
  public record Found(Index when, Index position) {}

  /** Returns the last position before an end at which the series has a number. */
  public Found lastBefore(Index end, Index number) {
    List<Axis> moving = byFactor();
    long least =
        constant
            + moving.stream()
                .mapToLong(axis -> Math.min(0, axis.factor() * (axis.count() - 1)))
                .sum();
    // Series that differ only in their lanes then give one position.
    long lane = moving.isEmpty() ? 0 : Math.floorMod(least, Math.abs(moving.get(0).factor()));
    lane = fits(lane) ? lane : 0;
    Index rest = number.plus(lane - least);
    Index when = rest.atLeast(0);
    Map<Axis, Index> digits = new HashMap<>();
    for (int i = moving.size() - 1; i >= 0; i--) {
      Axis axis = moving.get(i);
      Index digit = rest.quotient(Math.abs(axis.factor()));
      rest = rest.remainder(Math.abs(axis.factor()));
      when = when.and(digit.lessThan(axis.count()));
      digit = axis.equals(axes.get(axes.size() - 1)) ? digit : digit.remainder(axis.count());
      digits.put(axis, axis.factor() > 0 ? digit : Index.of(axis.count() - 1).minus(digit));
    }
    Index last = end.plus(shift - 1);
    Index position = latest(axes.size(), last, digits);
    return new Found(
        when.and(rest.equalTo(lane)).and(position.atLeast(shift)).and(last.atLeast(position)),
        position.plus(-shift));
  }

  /**
   * Returns the last number up to a limit whose lowest digits are as wanted. Where the series never
   * comes back to a number, it may be the only one, although that is beyond the limit.
   */
  private Index latest(int count, Index limit, Map<Axis, Index> digits) {
    List<Axis> own = axes.subList(0, count);
    if (own.isEmpty()) {
      return limit;
    }
    Axis top = own.get(count - 1);
    Index wanted = digits.get(top);
    if (wanted == null) {
      return latest(count - 1, limit, digits);
    }
    Index lower = Index.ZERO;
    for (Axis axis : own.subList(0, count - 1)) {
      lower =
          lower.plus(digits.getOrDefault(axis, Index.of(axis.count() - 1)).times(axis.stride()));
    }
    Index phase = wanted.times(top.stride()).plus(lower);
    Index whole =
        count == axes.size()
            ? phase
            : limit.minus(phase).quotient(top.period()).times(top.period()).plus(phase);
    if (own.stream().allMatch(digits::containsKey)) {
      return whole;
    }
    // The limit may cut a stretch of positions that all have the wanted top digit.
    Index cut = latest(count - 1, limit, digits);
    return limit
        .atLeast(0)
        .and(cut.quotient(top.stride()).equalTo(limit.quotient(top.stride())))
        .and(top.of(limit).equalTo(wanted))
        .select(cut, whole);
  }
}
