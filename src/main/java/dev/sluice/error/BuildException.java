package dev.sluice.error;

import static java.util.stream.Collectors.joining;

import dev.sluice.type.Diagnostic;
import java.util.List;

/** Thrown if Sluice or the driver cannot build a program's source. */
public final class BuildException extends SluiceException {
  private static final long serialVersionUID = 1;

  private final List<Diagnostic> diagnostics;

  /** Creates an exception whose message is the diagnostics. */
  public BuildException(List<Diagnostic> diagnostics) {
    this(diagnostics.stream().map(Diagnostic::toString).collect(joining("\n")), diagnostics);
  }

  /** Creates an exception with a message of its own, such as a driver's log. */
  public BuildException(String message, List<Diagnostic> diagnostics) {
    super(message);
    this.diagnostics = List.copyOf(diagnostics);
  }

  /** Returns the diagnostics that refer to a place in the source. The message may contain more. */
  public List<Diagnostic> diagnostics() {
    return diagnostics;
  }
}
