package dev.sluice.error;

import org.jspecify.annotations.Nullable;

/**
 * The base class of Sluice's exceptions. The message says what happened, where, and what to do. Its
 * wording may change, so do not parse it. Later releases may add subclasses.
 */
public class SluiceException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Creates an exception with no cause. */
  public SluiceException(String message) {
    super(message);
  }

  /** Creates an exception that another one caused. */
  public SluiceException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
