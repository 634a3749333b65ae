package dev.sluice.error;

import org.jspecify.annotations.Nullable;

/** The root of all that Sluice throws. The message says what happened, where, and what to do. */
public class SluiceException extends RuntimeException {
  /** Creates an exception with no cause. */
  public SluiceException(String message) {
    super(message);
  }

  /** Creates an exception that another one caused. */
  public SluiceException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
