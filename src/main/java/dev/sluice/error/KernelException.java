package dev.sluice.error;

/**
 * A kernel did something wrong that a fallback found while it ran, such as an index outside a
 * channel array.
 */
public final class KernelException extends SluiceException {
  private static final long serialVersionUID = 1;

  /** Creates an exception with this message. */
  public KernelException(String message) {
    super(message);
  }
}
