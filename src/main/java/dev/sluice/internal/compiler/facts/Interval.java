package dev.sluice.internal.compiler.facts;

import dev.sluice.internal.compiler.analysis.Integers;
import dev.sluice.internal.compiler.ast.Type;
import java.util.function.LongBinaryOperator;
import java.util.function.LongPredicate;

/**
 * The integers from one to another, both included. A {@code ulong} counts as the {@code long} with
 * its bits, so a huge one is negative.
 */
public record Interval(long least, long most) {
  /** Any value at all. */
  public static final Interval ANY = new Interval(Long.MIN_VALUE, Long.MAX_VALUE);

  public static Interval of(long value) {
    return new Interval(value, value);
  }

  public static Interval of(Type type) {
    Type.Scalar scalar = type.scalar();
    return scalar.bytes() == 8 || scalar.isFloating() || type.lanes() > 1
        ? ANY
        : new Interval(Integers.least(scalar), Integers.most(scalar));
  }

  public boolean isPoint() {
    return least == most;
  }

  public boolean is(long value) {
    return least == value && most == value;
  }

  /**
   * Returns whether a type has all these numbers. That of a huge {@code ulong} is not among them.
   */
  public boolean fits(Type type) {
    return !equals(ANY)
        && least >= Integers.least(type.scalar())
        && most <= Integers.most(type.scalar());
  }

  /**
   * Returns what is left of it in a type, which is all of the type unless its ends wrap round
   * alike.
   */
  Interval wrapped(Type type) {
    Interval moved =
        new Interval(Integers.wrap(type.scalar(), least), Integers.wrap(type.scalar(), most));
    return moved.least <= moved.most && moved.most - moved.least == most - least ? moved : of(type);
  }

  /** Returns how many numbers it has, which is 0 if its ends cross. */
  public long width() {
    return Math.max(0, most - least + 1);
  }

  /**
   * Returns its last number for which something holds, which it does up to some number and then no
   * more. The first is taken to pass.
   */
  public long last(LongPredicate holds) {
    long low = least;
    long high = most;
    for (long tried = high; low < high; tried = (low + high + 1) >> 1) {
      if (holds.test(tried)) {
        low = tried;
      } else {
        high = tried - 1;
      }
    }
    return low;
  }

  /** Returns the sums of its numbers and another's, or {@link #ANY} if some are too large. */
  public Interval plus(Interval other) {
    return equals(ANY) || other.equals(ANY) ? ANY : corners(other, Math::addExact);
  }

  public Interval times(long factor) {
    return corners(of(factor), Math::multiplyExact);
  }

  public Interval hull(Interval other) {
    return new Interval(Math.min(least, other.least), Math.max(most, other.most));
  }

  /** Returns the hull of what an exact operation gives at the four corners. */
  Interval corners(Interval other, LongBinaryOperator operation) {
    try {
      return of(operation.applyAsLong(least, other.least))
          .hull(of(operation.applyAsLong(least, other.most)))
          .hull(of(operation.applyAsLong(most, other.least)))
          .hull(of(operation.applyAsLong(most, other.most)));
    } catch (ArithmeticException e) {
      return ANY;
    }
  }
}
