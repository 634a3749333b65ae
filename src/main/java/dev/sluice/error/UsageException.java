package dev.sluice.error;

/**
 * A call that cannot be right, such as a wrong argument or a closed buffer. It had no effect,
 * except that a stream may have delivered its first results.
 */
public final class UsageException extends SluiceException {
  private static final long serialVersionUID = 1;

  /** Creates an exception with this message. */
  public UsageException(String message) {
    super(message);
  }
}
