package dev.sluice.type;

import java.io.Serializable;
import java.util.List;
import java.util.Locale;

/**
 * A finding about kernel source.
 *
 * @param severity whether it stops the build
 * @param file the name of the source
 * @param line counted from 1
 * @param column counted from 1
 * @param message what is wrong
 * @param sourceLine the text of the line, or empty where there is none
 * @param notes why it is wrong, and the fix
 */
public record Diagnostic(
    Severity severity,
    String file,
    int line,
    int column,
    String message,
    String sourceLine,
    List<String> notes)
    implements Serializable {
  private static final int WIDEST_EXCERPT = 160;

  /** How much a finding matters. */
  public enum Severity {
    /** The program cannot run. */
    ERROR,
    /** The program runs, probably not as meant. */
    WARNING
  }

  /** Copies the notes. */
  public Diagnostic {
    notes = List.copyOf(notes);
  }

  /** Returns {@code FILE:LINE:COLUMN: error: ...}, then the line with a caret, then the notes. */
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
