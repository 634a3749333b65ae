package dev.sluice.error;

/**
 * Thrown if you call Sluice wrongly, for example with a wrong argument or a closed buffer. The call
 * has had no effect, except that a stream may already have delivered some results.
 */
public final class UsageException extends SluiceException {
  private static final long serialVersionUID = 1;

  /** Creates an exception with this message. */
  public UsageException(String message) {
    super(message);
  }
}
