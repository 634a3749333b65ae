package dev.sluice.error;

/** Kernels wait on channels or pipes that nothing will serve. The message names each of them. */
public final class DeadlockException extends SluiceException {
  /** Creates an exception with this message. */
  public DeadlockException(String message) {
    super(message);
  }
}
