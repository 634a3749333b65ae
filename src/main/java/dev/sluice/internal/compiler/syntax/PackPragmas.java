package dev.sluice.internal.compiler.syntax;

import dev.sluice.internal.compiler.ast.Literals;
import dev.sluice.internal.compiler.source.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Takes {@code #pragma pack} out of the tokens, and knows its value at each of the others. A struct
 * then carries its own packing, wherever a pass moves it, and Sluice's structs get none.
 */
final class PackPragmas {
  private static final Pattern PACK =
      Pattern.compile(
          "pack\\((?:(push|pop|show)(?:,([A-Za-z_]\\w*))?(?:,(\\d\\w*))?|(\\d\\w*)?)\\)");

  /** Other pragmas that change layouts or declarations. */
  private static final Pattern UNREAD =
      Pattern.compile("(pack|ms_struct|options\\s+align|align|clang\\s+attribute)\\b.*");

  /** The tokens without those pragmas. */
  final List<Token> tokens = new ArrayList<>();

  private final NavigableMap<Integer, Long> changes = new TreeMap<>(Map.of(-1, 0L));
  private final List<Map.Entry<String, Long>> stack = new ArrayList<>();
  private long current;

  PackPragmas(List<Token> source) {
    for (Token token : source) {
      if (token.kind() != Token.Kind.PRAGMA || !UNREAD.matcher(token.text()).matches()) {
        tokens.add(token);
        continue;
      }
      Matcher pack = PACK.matcher(token.text().replaceAll("\\s", ""));
      if (!pack.matches()) {
        throw token.at().error("Sluice does not know what this pragma does to declarations");
      }
      obey(pack);
      changes.put(tokens.size(), current);
    }
  }

  private void obey(Matcher pack) {
    String verb = pack.group(1) == null ? "" : pack.group(1);
    String label = pack.group(2) == null ? "" : pack.group(2);
    String number = pack.group(verb.isEmpty() ? 4 : 3);
    long value = number == null ? 0 : Literals.integer(number).orElse(-1);
    // Clang ignores the whole pragma if it has any other number.
    if (verb.equals("show") || !Set.of(0L, 1L, 2L, 4L, 8L, 16L).contains(value)) {
      return;
    }
    if (verb.equals("push")) {
      stack.add(Map.entry(label, current));
    } else if (verb.equals("pop")) {
      int top =
          label.isEmpty()
              ? stack.size() - 1
              : stack.stream().map(Map.Entry::getKey).toList().lastIndexOf(label);
      if (top >= 0) {
        current = stack.get(top).getValue();
        stack.subList(top, stack.size()).clear();
      }
    }
    current = number != null || verb.isEmpty() ? value : current;
  }

  /** Returns the largest alignment of a field in a struct between two tokens, or 0 for any. */
  long between(int first, int last) {
    if (!changes.subMap(first, false, last, true).isEmpty()) {
      throw tokens.get(first).at().error("compilers disagree on #pragma pack inside a struct");
    }
    return changes.floorEntry(first).getValue();
  }
}
