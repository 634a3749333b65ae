package dev.sluice.internal.compiler.ast;

import dev.sluice.internal.compiler.language.Space;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The values and types of numbers, characters and strings as C spells them. */
public final class Literals {
  /** An escape, or the gap between two literals. */
  private static final Pattern STRING_PART =
      Pattern.compile("\\\\(x\\p{XDigit}+|[0-7]{1,3}|.)|\"\\s*\"");

  private static final Pattern REAL =
      Pattern.compile(
          "(?i)((\\d+\\.\\d*|\\.\\d+)(e[-+]?\\d+)?|\\d+e[-+]?\\d+"
              + "|0x(\\p{XDigit}+\\.?\\p{XDigit}*|\\.\\p{XDigit}+)p[-+]?\\d+)(?<suffix>[fh]?)");

  private Literals() {}

  /** Returns the bits of an integer or character constant, or nothing for any other spelling. */
  public static OptionalLong integer(String text) {
    if (text.endsWith("'")) {
      boolean wide = text.startsWith("L");
      return character(text.substring(wide ? 2 : 1, text.length() - 1), wide);
    }
    String digits =
        text.substring(0, text.length() - suffix(text).length()).toLowerCase(Locale.ROOT);
    int radix =
        digits.startsWith("0x")
            ? 16
            : digits.startsWith("0b") ? 2 : digits.startsWith("0") ? 8 : 10;
    return parse(radix == 16 || radix == 2 ? digits.substring(2) : digits, radix);
  }

  private static OptionalLong parse(String digits, int radix) {
    if (!digits.chars().allMatch(c -> Character.digit(c, radix) >= 0)) {
      return OptionalLong.empty();
    }
    try {
      return OptionalLong.of(Long.parseUnsignedLong(digits, radix));
    } catch (NumberFormatException e) {
      return OptionalLong.empty();
    }
  }

  private static OptionalLong character(String body, boolean wide) {
    if (body.length() == 1) {
      return body.charAt(0) < 128 ? OptionalLong.of(body.charAt(0)) : OptionalLong.empty();
    }
    if (!body.matches("\\\\(.|x\\p{XDigit}+|[0-7]{2,3})")) {
      return OptionalLong.empty();
    }
    int simple = "abfnrtv\\'\"?".indexOf(body.charAt(1));
    if (simple >= 0) {
      return OptionalLong.of("\007\b\f\n\r\t\013\\'\"?".charAt(simple));
    }
    OptionalLong code =
        body.charAt(1) == 'x' ? parse(body.substring(2), 16) : parse(body.substring(1), 8);
    return code.isPresent()
        ? OptionalLong.of(wide ? (int) code.getAsLong() : (byte) code.getAsLong())
        : code;
  }

  /** Returns the bytes of a string with its final zero, if it has only ASCII and C's escapes. */
  public static OptionalLong bytes(String literal) {
    String plain =
        literal
            .substring(1, literal.length() - 1)
            .replaceAll("\\\\(x\\p{XDigit}+|[0-7]{1,3}|[abfnrtv\\\\'\"?])", "x")
            .replaceAll("\"\\s*\"", "");
    return plain.chars().allMatch(c -> c < 128 && c != '\\' && c != '"')
        ? OptionalLong.of(plain.length() + 1L)
        : OptionalLong.empty();
  }

  /** Returns the text of adjacent string literals, up to its first zero. */
  public static String text(String literal) {
    return STRING_PART
        .matcher(literal.substring(1, literal.length() - 1))
        .replaceAll(
            part ->
                part.group(1) == null
                    ? ""
                    : Matcher.quoteReplacement(
                        Character.toString(
                            (int) character(part.group(), false).orElse('?') & 0xFF)))
        .split("\0", -1)[0];
  }

  private static String suffix(String text) {
    int end = text.length();
    while (end > 0 && "uUlL".indexOf(text.charAt(end - 1)) >= 0) {
      end--;
    }
    return text.substring(end).toLowerCase(Locale.ROOT);
  }

  public static Type type(String text) {
    if (text.startsWith("\"")) {
      return new Type.Pointer(Type.Scalar.CHAR.in(Space.CONSTANT));
    }
    if (text.endsWith("'")) {
      return Type.Scalar.INT;
    }
    OptionalLong value = integer(text);
    if (value.isEmpty()) {
      Matcher real = REAL.matcher(text);
      return !real.matches()
          ? Type.UNKNOWN
          : switch (real.group("suffix").toLowerCase(Locale.ROOT)) {
            case "f" -> Type.Scalar.FLOAT;
            case "h" -> Type.Scalar.HALF;
            default -> Type.Scalar.DOUBLE;
          };
    }
    long bits = value.getAsLong();
    boolean unsigned = suffix(text).contains("u");
    if (suffix(text).contains("ll")) {
      return unsigned ? Type.UNSIGNED_LONG_LONG : bits >= 0 ? Type.LONG_LONG : Type.UNKNOWN;
    }
    // A decimal number past LONG_MAX is a long long where that is wider, and else unsigned.
    if (bits < 0 && !unsigned && !text.startsWith("0")) {
      return Type.UNKNOWN;
    }
    if (!suffix(text).contains("l") && bits >>> 32 == 0) {
      if (!unsigned && bits <= Integer.MAX_VALUE) {
        return Type.Scalar.INT;
      }
      if (unsigned || text.startsWith("0")) {
        return Type.Scalar.UINT;
      }
    }
    return unsigned || bits < 0 ? Type.Scalar.ULONG : Type.Scalar.LONG;
  }

  public static String escape(String text) {
    return text.replace("\\", "\\\\").replace("\"", "\\\"");
  }

  public static String quote(String text) {
    return '"' + escape(text).replace('\n', ' ') + '"';
  }

  public static String unquote(String literal) {
    return literal.substring(1, literal.length() - 1).replace("\\\"", "\"").replace("\\\\", "\\");
  }
}
