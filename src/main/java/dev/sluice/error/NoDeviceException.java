package dev.sluice.error;

/** There is no OpenCL driver, or no device matches the choice. */
public final class NoDeviceException extends SluiceException {
  /** Creates an exception with this message. */
  public NoDeviceException(String message) {
    super(message);
  }
}
