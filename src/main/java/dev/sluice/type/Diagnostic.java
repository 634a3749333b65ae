package dev.sluice.type;

import java.io.Serializable;
import java.util.List;

/**
 * A finding about kernel source. Its {@code toString} is {@code FILE:LINE:COLUMN: error: ...}, then
 * the line with a caret, then the notes. Immutable. Only Sluice implements it, and may add methods.
 */
public interface Diagnostic extends Serializable {
  /** How much a finding matters. Later releases may add constants. */
  enum Severity {
    /** The program cannot run. */
    ERROR,
    /** The program runs, probably not as meant. */
    WARNING
  }

  /** Returns whether it stops the build. */
  Severity severity();

  /** Returns the name of the source. */
  String file();

  /** Returns the line, counted from 1. */
  int line();

  /** Returns the column, counted from 1. */
  int column();

  /** Returns what is wrong. */
  String message();

  /** Returns the text of the line, or nothing where there is none. */
  String sourceLine();

  /** Returns why it is wrong, and the fix. */
  List<String> notes();
}
