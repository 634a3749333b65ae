package dev.sluice.internal.compiler.bounds.report;

import dev.sluice.internal.compiler.ast.Type;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.nio.LongBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A format of OpenCL's {@code printf}. Java's formatter lacks its vectors, its precision of
 * integers and its {@code %g}, and rounds a decimal that is rounded already. Formats and strings
 * have one character for each byte.
 */
public final class PrintFormat {
  private static final Pattern PART =
      Pattern.compile(
          "%%|[^%]+|%([-+"
              + " #0]*)(\\d{0,4})(?:\\.(\\d{0,4}))?(?:v(16|[2348]))?(hh|hl|h|l)?([diouxXfFeEgGaAcsp])");

  private record Conversion(
      String flags, int width, int precision, int lanes, int bits, char letter) {}

  /** The texts before, between and after the conversions. */
  private final List<String> texts = new ArrayList<>(List.of(""));

  private final List<Conversion> conversions = new ArrayList<>();

  private PrintFormat() {}

  public static Optional<PrintFormat> parse(String text) {
    PrintFormat format = new PrintFormat();
    Matcher part = PART.matcher(text);
    for (int at = 0; at < text.length(); at = part.end()) {
      if (!part.region(at, text.length()).lookingAt()) {
        return Optional.empty();
      }
      if (part.group(6) == null) {
        int last = format.texts.size() - 1;
        format.texts.set(last, format.texts.get(last) + part.group().replace("%%", "%"));
      } else {
        format.conversions.add(
            new Conversion(
                part.group(1),
                Integer.parseInt("0" + part.group(2)),
                part.group(3) == null ? -1 : Integer.parseInt("0" + part.group(3)),
                part.group(4) == null ? 1 : Integer.parseInt(part.group(4)),
                Map.of("hh", 8, "h", 16, "l", 64).getOrDefault("" + part.group(5), 32),
                part.group(6).charAt(0)));
        format.texts.add("");
      }
    }
    return Optional.of(format);
  }

  public boolean isString(int argument) {
    return conversions.get(argument).letter == 's';
  }

  public boolean takes(List<Type> types) {
    return types.size() == conversions.size()
        && IntStream.range(0, types.size()).allMatch(i -> takes(conversions.get(i), types.get(i)));
  }

  private static boolean takes(Conversion conversion, Type type) {
    return type.lanes() == conversion.lanes
        && switch (conversion.letter) {
          case 's', 'p' -> type.isPointer();
          case 'd', 'i', 'o', 'u', 'x', 'X', 'c' -> type.isIntegral();
          default -> type.scalar().isFloating();
        };
  }

  /** Takes the words of one call, and returns its text. */
  public String text(Call call, LongBuffer words) {
    StringBuilder text = new StringBuilder(texts.get(0));
    for (int i = 0; i < conversions.size(); i++) {
      Conversion conversion = conversions.get(i);
      for (int lane = 0; lane < conversion.lanes; lane++) {
        text.append(lane > 0 ? "," : "").append(converted(conversion, words.get(), call, i));
      }
      text.append(texts.get(i + 1));
    }
    return decoded(text.toString());
  }

  /** Bytes that are no UTF-8 stay as they are. */
  private static String decoded(String bytes) {
    try {
      return StandardCharsets.UTF_8
          .newDecoder()
          .decode(StandardCharsets.ISO_8859_1.encode(bytes))
          .toString();
    } catch (CharacterCodingException e) {
      return bytes;
    }
  }

  private static String converted(Conversion how, long word, Call call, int argument) {
    return switch (how.letter) {
      case 's' -> {
        String whole = call.strings().get((int) word);
        yield padded(
            how,
            "",
            how.precision < 0 ? whole : whole.substring(0, Math.min(how.precision, whole.length())),
            false);
      }
      case 'c' -> padded(how, "", String.valueOf((char) (word & 0xFF)), false);
      case 'p' -> padded(how, "0x", Long.toHexString(word), false);
      case 'd', 'i', 'o', 'u', 'x', 'X' -> integer(how, word);
      default ->
          real(
              how,
              call.types().get(argument).scalar() == Type.Scalar.DOUBLE
                  ? Double.longBitsToDouble(word)
                  : Float.intBitsToFloat((int) word));
    };
  }

  private static String sign(Conversion how, boolean isNegative) {
    return isNegative ? "-" : how.flags.contains("+") ? "+" : how.flags.contains(" ") ? " " : "";
  }

  private static String integer(Conversion how, long word) {
    boolean isSigned = how.letter == 'd' || how.letter == 'i';
    int unused = Long.SIZE - how.bits;
    long value = isSigned ? word << unused >> unused : word << unused >>> unused;
    int radix = how.letter == 'o' ? 8 : Character.toLowerCase(how.letter) == 'x' ? 16 : 10;
    String digits =
        value == 0 && how.precision == 0
            ? ""
            : Long.toUnsignedString(isSigned ? Math.abs(value) : value, radix);
    digits = "0".repeat(Math.max(0, how.precision - digits.length())) + digits;
    String prefix =
        isSigned
            ? sign(how, value < 0)
            : !how.flags.contains("#")
                ? ""
                : radix == 16 && value != 0
                    ? "0x"
                    : radix == 8 && !digits.startsWith("0") ? "0" : "";
    return padded(how, prefix, digits, how.precision < 0);
  }

  private static String real(Conversion how, double value) {
    String sign = sign(how, Double.doubleToRawLongBits(value) < 0);
    if (!Double.isFinite(value)) {
      return padded(how, sign, Double.isNaN(value) ? "nan" : "inf", false);
    }
    int precision = how.precision < 0 ? 6 : how.precision;
    BigDecimal exact = new BigDecimal(Math.abs(value));
    char letter = Character.toLowerCase(how.letter);
    if (letter == 'a') {
      String hex =
          String.format(
              Locale.ROOT, how.precision > 0 ? "%." + how.precision + "a" : "%a", Math.abs(value));
      if (how.precision == 0 && value != 0) {
        int exponent = Math.getExponent(value);
        hex = "0x" + (int) Math.rint(Math.scalb(Math.abs(value), -exponent)) + ".0p" + exponent;
      }
      hex = how.precision > 0 ? hex : hex.replace(".0p", how.flags.contains("#") ? ".p" : "p");
      return padded(how, sign + "0x", hex.substring(2).replaceFirst("p(?!-)", "p+"), true);
    }
    String digits =
        letter == 'f'
            ? fixed(exact, precision)
            : letter == 'e' ? scientific(exact, precision) : general(exact, Math.max(1, precision));
    if (how.flags.contains("#")) {
      digits = digits.contains(".") ? digits : digits.replaceFirst("(?=e|$)", ".");
    } else if (letter == 'g' && digits.contains(".")) {
      digits = digits.replaceFirst("\\.?0*(?=e|$)", "");
    }
    return padded(how, sign, digits, true);
  }

  private static String fixed(BigDecimal value, int decimals) {
    return value.setScale(decimals, RoundingMode.HALF_EVEN).toPlainString();
  }

  private static int exponent(BigDecimal value, int digits) {
    BigDecimal rounded = value.round(new MathContext(digits, RoundingMode.HALF_EVEN));
    return value.signum() == 0 ? 0 : rounded.precision() - rounded.scale() - 1;
  }

  private static String scientific(BigDecimal value, int decimals) {
    int exponent = exponent(value, decimals + 1);
    return fixed(value.scaleByPowerOfTen(-exponent), decimals)
        + String.format(Locale.ROOT, "e%+03d", exponent);
  }

  private static String general(BigDecimal value, int digits) {
    int exponent = exponent(value, digits);
    return exponent < -4 || exponent >= digits
        ? scientific(value, digits - 1)
        : fixed(value, digits - 1 - exponent);
  }

  private static String padded(Conversion how, String prefix, String body, boolean takesZeros) {
    int room = Math.max(0, how.width - prefix.length() - body.length());
    String text =
        how.flags.contains("-")
            ? prefix + body + " ".repeat(room)
            : takesZeros && how.flags.contains("0")
                ? prefix + "0".repeat(room) + body
                : " ".repeat(room) + prefix + body;
    return Character.isUpperCase(how.letter) ? text.toUpperCase(Locale.ROOT) : text;
  }

  /**
   * A call of printf in the source.
   *
   * @param types of its arguments after the format
   * @param strings the literals among those, for which their positions here are sent
   */
  public record Call(PrintFormat format, List<Type> types, List<String> strings) {}
}
