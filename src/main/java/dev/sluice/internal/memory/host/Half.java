package dev.sluice.internal.memory.host;

/** IEEE 754 binary16, which Java 17 lacks. */
public final class Half {
  private Half() {}

  public static float toFloat(short bits) {
    int exponent = (bits >> 10) & 31;
    int fraction = bits & 1023;
    float size =
        exponent == 31
            ? (fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN)
            : Math.scalb(
                (float) (exponent == 0 ? fraction : fraction + 1024), Math.max(exponent, 1) - 25);
    return bits < 0 ? -size : size;
  }

  /** Rounds to the nearest, and to even on a tie. */
  public static short fromFloat(float value) {
    int sign = (Float.floatToRawIntBits(value) >>> 16) & 0x8000;
    float size = Math.abs(value);
    if (Float.isNaN(value) || size >= 65520) {
      return (short) (sign | (Float.isNaN(value) ? 0x7E00 : 0x7C00));
    }
    int exponent = Math.max(Math.getExponent(size), -14);
    return (short)
        (sign | (((exponent + 14) << 10) + (int) Math.rint(Math.scalb(size, 10 - exponent))));
  }
}
