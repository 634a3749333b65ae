package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.DOUBLE;
import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.HALF;
import static dev.sluice.type.ElementType.LONG;
import static dev.sluice.type.ElementType.UINT;
import static dev.sluice.type.ElementType.ULONG;

import dev.sluice.type.ElementType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Makes an expression compute in the type of its result, where C would compute in the narrower
 * types of its names. For a {@code long}, {@code price * count} becomes {@code (long)price *
 * (long)count}. Used once.
 */
final class Widening {
  /** Gives both arguments their common type, as the built-in functions take no mixture. */
  static final String FUNCTIONS =
      """
      #define sluice_wide_min(a, b) min(1 ? (a) : (b), 1 ? (b) : (a))
      #define sluice_wide_max(a, b) max(1 ? (a) : (b), 1 ? (b) : (a))
      #define sluice_wide_clamp(a, low, high) clamp(1 ? (a) : 1 ? (low) : (high), 1 ? (low) : 1 ? (a) : (high), 1 ? (high) : 1 ? (a) : (low))
      """;

  private static final String PREFIX = "sluice_wide_";
  private static final Set<String> WITH_COMMON_TYPE = Set.of("min", "max", "clamp");

  /** The functions whose results depend on the width of their arguments. */
  private static final Pattern OF_BITS =
      Pattern.compile(
          "as_\\w+|rotate|popcount|c[lt]z|(mul|mad)(24|_hi)|\\w+_sat|r?hadd|upsample|(bit)?select|abs_diff");

  private static final Pattern MEMBER = Pattern.compile("\\s*\\.\\s*(\\w+)");
  private static final Pattern ARITHMETIC = Pattern.compile("[-+*/]|<<");

  private final String text;
  private final ElementType<?> result;
  private final List<NameUse> uses;

  /** What goes before each offset of the text. */
  final Map<Integer, String> insertions = new HashMap<>();

  Widening(String text, ElementType<?> result) {
    this.text = text;
    this.result = result;
    uses = NameUse.in(text);
  }

  /** Takes a use of a name that stands for a value of some type, and where that value ends. */
  void add(NameUse use, ElementType<?> type, int end) {
    List<NameUse> calls = uses.stream().filter(call -> encloses(call, use)).toList();
    String wider = number(type, end).map(this::wider).orElse("");
    boolean keepsItsType =
        calls.stream()
            .anyMatch(
                call ->
                    wider.equals("double")
                        ? !WITH_COMMON_TYPE.contains(call.name())
                        : OF_BITS.matcher(call.name()).matches());
    if (!wider.isEmpty() && !keepsItsType && ARITHMETIC.matcher(text).find()) {
      insertions.put(use.start(), "(" + wider + ")");
      calls.stream()
          .filter(call -> WITH_COMMON_TYPE.contains(call.name()))
          .forEach(call -> insertions.put(call.start(), PREFIX));
    }
  }

  boolean needsFunctions() {
    return insertions.containsValue(PREFIX);
  }

  /** Follows the fields and the component that stand after a value, if they lead to one number. */
  private Optional<ElementType<?>> number(ElementType<?> type, int end) {
    Matcher member = MEMBER.matcher(text).region(end, text.length());
    if (!member.lookingAt()) {
      return type.width() == 1 && type.fields().isEmpty() ? Optional.of(type) : Optional.empty();
    }
    if (type.fields().isEmpty()) {
      return member.group(1).matches("[xyzwrgba]|[sS]\\p{XDigit}")
          ? Optional.of(type.component())
          : Optional.empty();
    }
    return type.fields().stream()
        .filter(field -> field.name().equals(member.group(1)))
        .findFirst()
        .flatMap(field -> number(field.type(), member.end()));
  }

  /**
   * Integers stay integers, so that they can be divided and masked. Beside floats a {@code uint}
   * may be meant to wrap, as in a hash.
   */
  private String wider(ElementType<?> type) {
    if (type == FLOAT || type == HALF) {
      return result == DOUBLE ? "double" : "";
    }
    if (type == DOUBLE || type.bytes() == Long.BYTES) {
      return "";
    }
    return result == LONG || result == ULONG
        ? result.name()
        : result == DOUBLE || (result == FLOAT && type != UINT) ? "long" : "";
  }

  private boolean encloses(NameUse call, NameUse use) {
    int at = call.start() + call.name().length();
    if (at > use.start() || !text.substring(at).stripLeading().startsWith("(")) {
      return false;
    }
    int depth = 0;
    for (at = text.indexOf('(', at); at < use.start(); at++) {
      depth += text.charAt(at) == '(' ? 1 : text.charAt(at) == ')' ? -1 : 0;
      if (depth == 0) {
        return false;
      }
    }
    return true;
  }
}
