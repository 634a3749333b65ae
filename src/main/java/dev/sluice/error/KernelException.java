package dev.sluice.error;

/**
 * Thrown if a running kernel does something wrong, such as using an index out of bounds or failing
 * an assertion.
 */
public final class KernelException extends SluiceException {
  private static final long serialVersionUID = 1;

  /** Creates an exception with this message. */
  public KernelException(String message) {
    super(message);
  }
}
