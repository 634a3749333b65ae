package dev.sluice.error;

/**
 * Thrown if kernels wait on channels or pipes and cannot continue. The message names each waiting
 * kernel.
 *
 * <p>If the kernels at both ends were launched, the command has failed. If one of them has not been
 * launched, only your wait has ended, and the command continues when you launch the missing kernel.
 */
public final class DeadlockException extends SluiceException {
  private static final long serialVersionUID = 1;

  /** Creates an exception with this message. */
  public DeadlockException(String message) {
    super(message);
  }
}
