package dev.sluice.error;

/** Thrown if a command was cancelled, or if its {@code Sluice} was closed before it ended. */
public final class CancelledException extends SluiceException {
  private static final long serialVersionUID = 1;

  /** Creates an exception with this message. */
  public CancelledException(String message) {
    super(message);
  }
}
