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

  /** No value at all. */
  public static final Interval EMPTY = new Interval(1, 0);

  public static Interval of(long value) {
    return new Interval(value, value);
  }

  public static Interval of(Type type) {
    Type.Scalar scalar = type.scalar();
    return scalar.bytes() == 8 || scalar.isFloating() || type.lanes() > 1
        ? ANY
        : new Interval(Integers.least(scalar), Integers.most(scalar));
  }

  public boolean isEmpty() {
    return least > most;
  }

  /** Returns the numbers that it shares with another. */
  public Interval within(Interval other) {
    return new Interval(Math.max(least, other.least), Math.min(most, other.most));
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
  public Interval wrapped(Type type) {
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
    return equals(ANY)
            || other.equals(ANY)
            || overflows(least, other.least)
            || overflows(most, other.most)
        ? ANY
        : new Interval(least + other.least, most + other.most);
  }

  private static boolean overflows(long a, long b) {
    return ((a ^ (a + b)) & (b ^ (a + b))) < 0;
  }

  public Interval minus(Interval other) {
    return other.least == Long.MIN_VALUE ? ANY : plus(new Interval(-other.most, -other.least));
  }

  public Interval times(long factor) {
    return times(of(factor));
  }

  /** Returns the products of its numbers and another's, or {@link #ANY} if some are too large. */
  public Interval times(Interval other) {
    return isExact(least, other.least)
            && isExact(least, other.most)
            && isExact(most, other.least)
            && isExact(most, other.most)
        ? corners(other, (a, b) -> a * b)
        : ANY;
  }

  private static boolean isExact(long a, long b) {
    return Math.multiplyHigh(a, b) == (a * b) >> 63;
  }

  public Interval hull(Interval other) {
    return new Interval(Math.min(least, other.least), Math.max(most, other.most));
  }

  /** Returns the hull of what an operation gives at the four corners. */
  Interval corners(Interval other, LongBinaryOperator operation) {
    long a = operation.applyAsLong(least, other.least);
    long b = operation.applyAsLong(least, other.most);
    long c = operation.applyAsLong(most, other.least);
    long d = operation.applyAsLong(most, other.most);
    return new Interval(
        Math.min(Math.min(a, b), Math.min(c, d)), Math.max(Math.max(a, b), Math.max(c, d)));
  }
}
