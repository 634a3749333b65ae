package dev.sluice.error;

/**
 * Kernels wait on channels or pipes that nothing serves. The message names each of them. If both
 * ends were launched, the command has failed. If an end has not been launched, only the wait has
 * ended, and a launch of it lets the command go on.
 */
public final class DeadlockException extends SluiceException {
  private static final long serialVersionUID = 1;

  /** Creates an exception with this message. */
  public DeadlockException(String message) {
    super(message);
  }
}
