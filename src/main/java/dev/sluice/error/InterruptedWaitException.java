package dev.sluice.error;

/**
 * Thrown if a waiting thread is interrupted. The thread's interrupt flag stays set, and the command
 * keeps running.
 */
public final class InterruptedWaitException extends SluiceException {
  private static final long serialVersionUID = 1;

  /** Creates an exception with this message. */
  public InterruptedWaitException(String message) {
    super(message);
  }
}
