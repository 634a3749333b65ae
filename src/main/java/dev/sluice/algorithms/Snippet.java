package dev.sluice.algorithms;

import dev.sluice.type.Diagnostic;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * A piece of OpenCL C that the user wrote, and what Sluice puts into it. Immutable.
 *
 * @param name stands for a file's name in a diagnostic
 * @param legend says what the names in it stand for
 * @param insertions texts, by the offset before which they go
 */
record Snippet(
    String name, String text, Supplier<String> legend, NavigableMap<Integer, String> insertions) {
  /** A finding at a place in a snippet. */
  private record Finding(
      Diagnostic.Severity severity,
      String file,
      int line,
      int column,
      String message,
      String sourceLine,
      List<String> notes)
      implements Diagnostic {
    @Override
    public String toString() {
      return file
          + ":"
          + line
          + ":"
          + column
          + ": error: "
          + message
          + "\n  "
          + sourceLine
          + "\n  "
          + " ".repeat(column - 1)
          + "^"
          + (notes.isEmpty() ? "" : "\nnote: ")
          + String.join("\nnote: ", notes);
    }
  }

  private static final Pattern QUOTED = Pattern.compile("'(\\w+)'");

  Snippet {
    text = text.replace('\r', ' ');
  }

  /** Returns the text that the compiler gets. */
  String compiled() {
    StringBuilder all = new StringBuilder(text);
    insertions.descendingMap().forEach(all::insert);
    return all.toString();
  }

  /** Moves a finding at an offset of the compiled text to the user's own. */
  Diagnostic place(Diagnostic found, int compiledOffset) {
    int offset = Math.max(0, compiledOffset);
    for (Map.Entry<Integer, String> insertion : insertions.entrySet()) {
      if (offset > insertion.getKey()) {
        offset = Math.max(insertion.getKey(), offset - insertion.getValue().length());
      }
    }
    Optional<MatchResult> quoted = QUOTED.matcher(found.message()).results().findFirst();
    // Where a pass has rewritten the source, a driver knows only the statement.
    if (compiledOffset < 0 && quoted.isPresent()) {
      offset =
          Pattern.compile("\\b" + quoted.get().group(1) + "\\b")
              .matcher(text)
              .results()
              .findFirst()
              .map(MatchResult::start)
              .orElse(0);
    }
    String before = text.substring(0, Math.min(offset, text.length()));
    int start = before.lastIndexOf('\n') + 1;
    return new Finding(
        found.severity(),
        name,
        1 + (int) before.chars().filter(character -> character == '\n').count(),
        1 + before.length() - start,
        found.message().replace(Formula.WHOLE, "").replace(Code.RENAMED, ""),
        text.substring(start).lines().findFirst().orElse(""),
        found.notes());
  }
}
