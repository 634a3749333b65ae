package dev.sluice.cli;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.internal.runtime.argument.Numbers;
import dev.sluice.type.ElementType;
import java.io.PrintWriter;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Numbers as the command line spells them. */
final class NumberText {
  private NumberText() {}

  /**
   * Reads an integer, in decimal or hexadecimal, or a floating-point number. C's suffixes are
   * allowed.
   */
  static Optional<Number> parse(String spelled) {
    String text = spelled.strip().toLowerCase(Locale.ROOT);
    Matcher integer = Pattern.compile("([-+]?)(?:0x(\\p{XDigit}+)|(\\d+))[ul]*").matcher(text);
    if (integer.matches()) {
      BigInteger value =
          integer.group(2) != null
              ? new BigInteger(integer.group(1) + integer.group(2), 16)
              : new BigInteger(integer.group(1) + integer.group(3));
      return Optional.of(value.bitLength() < 32 ? (Number) value.intValue() : value);
    }
    if (text.matches("[-+]?(nan|inf|infinity)")) {
      return Optional.of(
          text.endsWith("nan")
              ? Double.NaN
              : text.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY);
    }
    return text.matches("[-+]?(\\d+\\.?\\d*|\\.\\d+)(e[-+]?\\d+)?f?")
        ? Optional.of(Double.parseDouble(text.replace("f", "")))
        : Optional.empty();
  }

  /** Prints an array's entries with a space before each, unsigned types as unsigned. */
  static void print(PrintWriter out, ElementType<?> type, Object array) {
    Type.Scalar scalar = Numbers.scalar(type);
    for (int i = 0; i < Array.getLength(array); i++) {
      String text =
          scalar.isFloating() || !scalar.isUnsigned()
              ? Array.get(array, i).toString()
              : Long.toUnsignedString(
                  Array.getLong(array, i) & (-1L >>> (64 - 8 * scalar.bytes())));
      out.print(' ');
      out.print(text.endsWith(".0") ? text.substring(0, text.length() - 2) : text);
    }
  }

  /** Prints one number from its bytes. */
  static void print(PrintWriter out, ElementType<?> type, ByteBuffer bytes) {
    Object array = HostData.newArray(type, 1);
    HostData.of(type, array).decode(0, bytes);
    print(out, type, array);
  }

  /** Puts a number as a scalar type, which it must fit. */
  static void put(ByteBuffer bytes, ElementType<?> type, String word, String where) {
    // A list of floats may spell one as an integer that it has to round.
    Optional<Number> number =
        parse(word)
            .map(value -> Numbers.scalar(type).isFloating() ? (Number) value.doubleValue() : value);
    if (number.isEmpty() || !Numbers.put(bytes, Numbers.scalar(type), number.get())) {
      throw new WrongUsage(where + ": '" + word.strip() + "' is no " + type.component());
    }
  }
}
