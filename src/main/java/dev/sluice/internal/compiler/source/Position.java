package dev.sluice.internal.compiler.source;

import dev.sluice.error.BuildException;
import dev.sluice.type.Diagnostic;
import java.util.List;

/** A place in a source file, counted from 1. */
public record Position(SourceFile file, int line, int column) {
  /** The place of code that stands for nothing that the user wrote. */
  public static final Position GENERATED = new Position(SourceFile.of("<sluice>", ""), 1, 1);

  public Diagnostic diagnostic(Diagnostic.Severity severity, String message, String... notes) {
    return new Remark(
        severity, file.name(), line, column, message, file.line(line), List.of(notes));
  }

  public BuildException error(String message, String... notes) {
    return new BuildException(List.of(diagnostic(Diagnostic.Severity.ERROR, message, notes)));
  }

  @Override
  public String toString() {
    return file.name() + ":" + line;
  }
}
