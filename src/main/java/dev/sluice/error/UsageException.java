package dev.sluice.error;

/** A call that cannot be right, such as a wrong argument or a closed buffer. It had no effect. */
public final class UsageException extends SluiceException {
  /** Creates an exception with this message. */
  public UsageException(String message) {
    super(message);
  }
}
