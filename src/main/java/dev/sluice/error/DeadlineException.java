package dev.sluice.error;

/** A wait reached its deadline. The commands that the message names go on. */
public final class DeadlineException extends SluiceException {
  private static final long serialVersionUID = 1;

  /** Creates an exception with this message. */
  public DeadlineException(String message) {
    super(message);
  }
}
