package dev.sluice.error;

/**
 * Thrown if a command or a read needs the result of an earlier command that failed. The cause is
 * the original failure.
 */
public final class DependencyException extends SluiceException {
  private static final long serialVersionUID = 1;

  /** Creates an exception whose cause is the first failure. */
  public DependencyException(String message, Throwable cause) {
    super(message, cause);
  }
}
