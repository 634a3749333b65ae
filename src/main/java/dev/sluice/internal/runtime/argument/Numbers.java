package dev.sluice.internal.runtime.argument;

import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.memory.host.Half;
import dev.sluice.type.ElementType;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/** Converts Java's numbers to OpenCL's, where nothing is lost. */
public final class Numbers {
  private Numbers() {}

  /** Returns the element type that has a scalar or vector type's layout, if there is one. */
  public static Optional<ElementType<?>> elementType(Type type) {
    Type.Scalar scalar = type.scalar();
    Type.Scalar plain =
        scalar.isFloating() ? scalar : Type.Scalar.integer(scalar.bytes(), scalar.isUnsigned());
    return scalar == Type.Scalar.VOID
        ? Optional.empty()
        : ElementType.named(Printer.type(Type.of(plain, type.lanes())));
  }

  public static Type.Scalar scalar(ElementType<?> type) {
    return Builtins.type(type.name()).orElseThrow().scalar();
  }

  /** Returns the class of Java's numbers whose bits a type takes as they are, or else Void. */
  public static Class<?> exactClass(Type type) {
    return switch (elementType(type).map(ElementType::name).orElse("")) {
      case "int", "uint" -> Integer.class;
      case "long", "ulong" -> Long.class;
      case "float" -> Float.class;
      case "double" -> Double.class;
      default -> Void.class;
    };
  }

  /** Returns the bits of a number of an {@link #exactClass}. */
  public static KernelValue exactly(Number number) {
    return number instanceof Integer whole
        ? KernelValue.ofInt(whole)
        : number instanceof Float fraction
            ? KernelValue.ofInt(Float.floatToRawIntBits(fraction))
            : KernelValue.ofLong(
                number instanceof Double wide
                    ? Double.doubleToRawLongBits(wide)
                    : number.longValue());
  }

  /** Returns whether memory of one type may be taken for the other: they differ at most in sign. */
  public static boolean alike(ElementType<?> a, ElementType<?> b) {
    return a.arrayType() == b.arrayType() && a.width() == b.width() && a.bytes() == b.bytes();
  }

  /**
   * Returns a value in the device's layout: a number, or for a vector an array of its components.
   * Nothing if it would lose anything.
   */
  public static Optional<byte[]> encode(ElementType<?> type, Object value) {
    boolean isArray = value.getClass().isArray();
    if ((isArray ? Array.getLength(value) : 1) != type.width() || (isArray && type.width() == 1)) {
      return Optional.empty();
    }
    ByteBuffer out = ByteBuffer.allocate(type.bytes()).order(ByteOrder.nativeOrder());
    Type.Scalar scalar = scalar(type);
    for (int i = 0; i < type.width(); i++) {
      Object part = isArray ? Array.get(value, i) : value;
      Object number =
          part instanceof Boolean truth
              ? (Object) (truth ? 1 : 0)
              : part instanceof Character c ? (Object) (int) c : part;
      if (!(number instanceof Number given) || !put(out, scalar, given)) {
        return Optional.empty();
      }
    }
    return Optional.of(out.array());
  }

  /**
   * Appends a number, and returns whether it fits. A double may round to a float, and an integer
   * may pass to its unsigned twin as bits.
   */
  public static boolean put(ByteBuffer out, Type.Scalar type, Number number) {
    boolean primitive =
        number instanceof Integer
            || number instanceof Long
            || number instanceof Short
            || number instanceof Byte;
    if (type.isFloating()) {
      double wide = number.doubleValue();
      double kept =
          type == Type.Scalar.DOUBLE
              ? wide
              : type == Type.Scalar.FLOAT
                  ? (float) wide
                  : Half.toFloat(Half.fromFloat((float) wide));
      switch (type) {
        case DOUBLE -> out.putDouble(wide);
        case FLOAT -> out.putFloat((float) wide);
        default -> out.putShort(Half.fromFloat((float) wide));
      }
      return Double.isInfinite(kept)
          ? Double.isInfinite(wide)
          : !(primitive || number instanceof BigInteger)
              || new BigDecimal(kept).compareTo(new BigDecimal(number.toString())) == 0;
    }
    long bits = number.longValue();
    for (int i = 0; i < type.bytes(); i++) {
      out.put((byte) (bits >> (8 * i)));
    }
    int own =
        number instanceof Integer
            ? 4
            : number instanceof Long
                ? 8
                : number instanceof Short ? 2 : number instanceof Byte ? 1 : 0;
    if (own == type.bytes()) {
      return true;
    }
    if (!Double.isFinite(number.doubleValue())) {
      return false;
    }
    BigDecimal exact =
        number instanceof Double || number instanceof Float
            ? new BigDecimal(number.doubleValue())
            : new BigDecimal(number.toString());
    BigInteger whole = exact.toBigInteger();
    return exact.compareTo(new BigDecimal(whole)) == 0
        && whole.longValue() == bits
        && (type.isUnsigned()
            ? whole.signum() >= 0 && whole.bitLength() <= 8 * type.bytes()
            : whole.bitLength() < 8 * type.bytes());
  }
}
