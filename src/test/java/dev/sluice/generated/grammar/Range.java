package dev.sluice.generated.grammar;

import static java.math.BigInteger.ONE;
import static java.math.BigInteger.ZERO;

import dev.sluice.generated.design.Scalar;
import java.math.BigInteger;
import java.util.Collections;
import java.util.List;

/** The least and the greatest value of a number, or of any lane of a vector. */
public record Range(BigInteger low, BigInteger high) {
  /** A stored floating-point number stays in this range, so none becomes infinite or NaN. */
  private static final Range STORED_FLOATS = around(1 << 20);

  public static Range of(long low, long high) {
    return new Range(BigInteger.valueOf(low), BigInteger.valueOf(high));
  }

  public static Range exactly(BigInteger value) {
    return new Range(value, value);
  }

  public static Range around(long magnitude) {
    return of(-magnitude, magnitude);
  }

  /** Returns what a variable of this type may hold. */
  public static Range of(Scalar type) {
    if (type.isFloating()) {
      return STORED_FLOATS;
    }
    BigInteger size = ONE.shiftLeft(type.signed ? type.bits - 1 : type.bits);
    return new Range(type.signed ? size.negate() : ZERO, size.subtract(ONE));
  }

  public boolean contains(Range other) {
    return low.compareTo(other.low) <= 0 && high.compareTo(other.high) >= 0;
  }

  public boolean contains(long value) {
    return contains(of(value, value));
  }

  public boolean hasNegatives() {
    return low.signum() < 0;
  }

  public BigInteger span() {
    return high.subtract(low);
  }

  public BigInteger magnitude() {
    return low.abs().max(high.abs());
  }

  public BigInteger nearest(BigInteger value) {
    return value.max(low).min(high);
  }

  public Range hull(Range other) {
    return new Range(low.min(other.low), high.max(other.high));
  }

  /** The two must overlap. */
  public Range meet(Range other) {
    return new Range(low.max(other.low), high.min(other.high));
  }

  public Range negated() {
    return new Range(high.negate(), low.negate());
  }

  public Range plus(Range other) {
    return new Range(low.add(other.low), high.add(other.high));
  }

  public Range times(Range other) {
    List<BigInteger> corners =
        List.of(
            low.multiply(other.low),
            low.multiply(other.high),
            high.multiply(other.low),
            high.multiply(other.high));
    return new Range(Collections.min(corners), Collections.max(corners));
  }

  /** Returns the range after a conversion, or after rounding to a floating-point type. */
  public Range as(Scalar type) {
    if (type.isFloating()) {
      BigInteger most = magnitude().add(magnitude().shiftRight(22));
      return new Range(most.negate(), most);
    }
    return of(type).contains(this) ? this : of(type);
  }
}
