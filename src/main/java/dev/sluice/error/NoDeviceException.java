package dev.sluice.error;

/** Thrown if there is no OpenCL driver, or if no device matches your choice. */
public final class NoDeviceException extends SluiceException {
  private static final long serialVersionUID = 1;

  /** Creates an exception with this message. */
  public NoDeviceException(String message) {
    super(message);
  }
}
