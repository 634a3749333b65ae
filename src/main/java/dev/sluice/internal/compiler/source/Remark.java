package dev.sluice.internal.compiler.source;

import dev.sluice.type.Diagnostic;
import java.util.List;
import java.util.Locale;

/** The one kind of {@link Diagnostic}. */
record Remark(
    Severity severity,
    String file,
    int line,
    int column,
    String message,
    String sourceLine,
    List<String> notes)
    implements Diagnostic {
  private static final int WIDEST_EXCERPT = 160;

  @Override
  public String toString() {
    StringBuilder text =
        new StringBuilder(
            file
                + ":"
                + line
                + ":"
                + column
                + ": "
                + severity.name().toLowerCase(Locale.ROOT)
                + ": "
                + message);
    if (!sourceLine.isBlank()) {
      int caret = Math.max(0, Math.min(column - 1, sourceLine.length()));
      int from = caret < WIDEST_EXCERPT ? 0 : caret - WIDEST_EXCERPT / 2;
      String shown =
          sourceLine.substring(from, Math.min(sourceLine.length(), from + WIDEST_EXCERPT));
      text.append(
          String.format(
              Locale.ROOT,
              "\n%5d | %s\n      | %s^",
              line,
              shown.replace('\t', ' '),
              " ".repeat(caret - from)));
    }
    notes.forEach(note -> text.append("\nnote: ").append(note));
    return text.toString();
  }
}
