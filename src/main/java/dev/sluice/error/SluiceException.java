package dev.sluice.error;

import org.jspecify.annotations.Nullable;

/**
 * The root of Sluice's exceptions. The message says what happened, where, and what to do; it is for
 * people, and its words may change. Later releases may add subclasses.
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
