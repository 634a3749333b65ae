package dev.sluice.internal.bindings;

import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.SourceFile;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Turns the comment above a declaration into Javadoc. */
final class Javadoc {
  private Javadoc() {}

  /**
   * Returns the lines of the comment that ends right above the declaration with a name at this
   * place.
   */
  static List<String> above(Position name) {
    SourceFile file = name.file();
    int last = name.line() - 1;
    // Attributes and the return type may stand on lines of their own.
    while (file.line(last).matches("\\s*\\w[^;{}]*")) {
      last--;
    }
    int first = last + 1;
    if (file.line(last).strip().endsWith("*/")) {
      do {
        first--;
      } while (first > 1 && !file.line(first).contains("/*"));
      if (!file.line(first).strip().startsWith("/*")) {
        return List.of();
      }
    } else {
      while (file.line(first - 1).strip().startsWith("//")) {
        first--;
      }
    }
    String text =
        IntStream.rangeClosed(first, last)
            .mapToObj(
                line ->
                    file.line(line)
                        .replaceFirst("\\*+/\\s*$", "")
                        .replaceFirst("^\\s*(/\\*+!?|//+!?|\\*+)?", "")
                        .strip())
            .collect(Collectors.joining("\n"));
    return text.strip().lines().toList();
  }

  /** Returns a text that Javadoc shows as it is, in any encoding. */
  static String escaped(String text) {
    return text.codePoints()
        .mapToObj(c -> c > '~' || "<>&@\\".indexOf(c) >= 0 ? "&#" + c + ";" : Character.toString(c))
        .collect(Collectors.joining())
        .replace("*/", "*&#47;");
  }

  /**
   * Returns a comment of plain lines, or of another text if there are none, and then of lines that
   * are Javadoc already.
   */
  static String of(List<String> plain, String otherwise, List<String> tags) {
    Stream<String> text =
        (plain.isEmpty() ? Stream.of(otherwise) : plain.stream())
            .map(line -> line.isEmpty() ? "<p>" : escaped(line));
    return Stream.of(text, Stream.of("").limit(tags.size()), tags.stream())
        .flatMap(lines -> lines)
        .map(line -> (" * " + line).stripTrailing() + "\n")
        .collect(Collectors.joining("", "/**\n", " */\n"));
  }
}
