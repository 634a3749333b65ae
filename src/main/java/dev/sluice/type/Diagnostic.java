package dev.sluice.type;

import java.io.Serializable;
import java.util.List;

/**
 * An error or a warning about kernel source. {@code toString} returns {@code FILE:LINE:COLUMN:
 * error: ...}, followed by the source line with a caret and by the notes. Immutable. Only Sluice
 * implements it, and may add methods.
 */
public interface Diagnostic extends Serializable {
  /** How serious a diagnostic is. Later releases may add constants. */
  enum Severity {
    /** The program cannot run. */
    ERROR,
    /** The program runs, but probably does not do what you meant. */
    WARNING
  }

  /** Returns whether it is an error or a warning. */
  Severity severity();

  /** Returns the name of the source. */
  String file();

  /** Returns the line, counted from 1. */
  int line();

  /** Returns the column, counted from 1. */
  int column();

  /** Returns what is wrong. */
  String message();

  /** Returns the text of the source line, or an empty string if there is none. */
  String sourceLine();

  /** Returns notes that explain the problem and how to fix it. */
  List<String> notes();
}
