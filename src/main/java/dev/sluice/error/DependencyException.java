package dev.sluice.error;

/** A command did not run because the one that should have written its input failed. */
public final class DependencyException extends SluiceException {
  private static final long serialVersionUID = 1;

  /** Creates an exception whose cause is the first failure. */
  public DependencyException(String message, Throwable cause) {
    super(message, cause);
  }
}
