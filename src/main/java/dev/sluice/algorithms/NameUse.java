package dev.sluice.algorithms;

import java.util.List;
import java.util.regex.Pattern;

/**
 * A name in an expression's text.
 *
 * @param end the offset after its subscript, or -1 if it has none
 * @param literal whether the subscript is only digits
 */
record NameUse(String name, int start, int end, boolean literal) {
  /** Comments, characters, members and numbers are matched only to be passed over. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "//.*|/\\*(?s:.*?)\\*/|'\\\\?.'|(?:\\.|->)\\s*[A-Za-z_]\\w*|\\d[\\w.]*|([A-Za-z_]\\w*)(?=(\\s*\\[(\\s*\\d+\\s*])?)?)");

  static List<NameUse> in(String text) {
    return TOKEN
        .matcher(text)
        .results()
        .filter(token -> token.group(1) != null)
        .map(
            token ->
                new NameUse(
                    token.group(1),
                    token.start(),
                    token.group(2) == null ? -1 : subscriptEnd(text, token.end()),
                    token.group(3) != null))
        .toList();
  }

  private static int subscriptEnd(String text, int from) {
    int depth = 0;
    for (int at = from; at < text.length(); at++) {
      if (text.charAt(at) == '[') {
        depth++;
      } else if (text.charAt(at) == ']' && --depth == 0) {
        return at + 1;
      }
    }
    return text.length();
  }

  boolean hasSubscript() {
    return end >= 0;
  }
}
