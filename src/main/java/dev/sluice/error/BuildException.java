package dev.sluice.error;

import static java.util.stream.Collectors.joining;

import dev.sluice.type.Diagnostic;
import java.util.List;

/** Kernel source that Sluice or the driver refuses. */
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

  /** Returns the findings that have a place in the source. The message may say more. */
  public List<Diagnostic> diagnostics() {
    return diagnostics;
  }
}
