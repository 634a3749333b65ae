package dev.sluice.generated.design;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Locale;

/** The scalar types of OpenCL C, in the order of their rank. */
public enum Scalar {
  BOOL(1, false),
  CHAR(8, true),
  UCHAR(8, false),
  SHORT(16, true),
  USHORT(16, false),
  INT(32, true),
  UINT(32, false),
  LONG(64, true),
  ULONG(64, false),
  FLOAT(32, true),
  DOUBLE(64, true);

  public final int bits;
  public final boolean signed;

  Scalar(int bits, boolean signed) {
    this.bits = bits;
    this.signed = signed;
  }

  public boolean isFloating() {
    return this == FLOAT || this == DOUBLE;
  }

  public int bytes() {
    return (bits + 7) / 8;
  }

  /** Returns the integer type with these bits. */
  public static Scalar integer(int bits, boolean signed) {
    return values()[2 * Integer.numberOfTrailingZeros(bits / 8) + (signed ? 1 : 2)];
  }

  /** Reads one number: a {@link BigInteger}, a {@link Float} or a {@link Double}. */
  public Number get(ByteBuffer bytes) {
    if (isFloating()) {
      return this == FLOAT ? (Number) bytes.getFloat() : (Number) bytes.getDouble();
    }
    byte[] bigEndian = new byte[bytes()];
    for (int i = bigEndian.length - 1; i >= 0; i--) {
      bigEndian[i] = bytes.get();
    }
    return signed ? new BigInteger(bigEndian) : new BigInteger(1, bigEndian);
  }

  /** Writes one number into a little-endian buffer. An integer keeps its low bits. */
  public void put(ByteBuffer bytes, Number value) {
    switch (this) {
      case FLOAT -> bytes.putFloat(value.floatValue());
      case DOUBLE -> bytes.putDouble(value.doubleValue());
      case LONG, ULONG -> bytes.putLong(value.longValue());
      case INT, UINT -> bytes.putInt(value.intValue());
      case SHORT, USHORT -> bytes.putShort(value.shortValue());
      default -> bytes.put(value.byteValue());
    }
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
