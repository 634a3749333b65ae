package dev.sluice.error;

/** There is no OpenCL driver, or no device matches the choice. */
public final class NoDeviceException extends SluiceException {
  private static final long serialVersionUID = 1;

  /** Creates an exception with this message. */
  public NoDeviceException(String message) {
    super(message);
  }
}
