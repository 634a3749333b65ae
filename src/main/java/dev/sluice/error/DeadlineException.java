package dev.sluice.error;

/** Thrown if a wait times out. The message names the unfinished commands, which keep running. */
public final class DeadlineException extends SluiceException {
  private static final long serialVersionUID = 1;

  /** Creates an exception with this message. */
  public DeadlineException(String message) {
    super(message);
  }
}
