package dev.sluice.error;

/** An interrupt ended a wait. The thread's flag is still set, and the command goes on. */
public final class InterruptedWaitException extends SluiceException {
  private static final long serialVersionUID = 1;

  /** Creates an exception with this message. */
  public InterruptedWaitException(String message) {
    super(message);
  }
}
