package dev.sluice.error;

/** Thrown if a call to the OpenCL driver fails. */
public final class DriverException extends SluiceException {
  private static final long serialVersionUID = 1;

  private final int code;

  /** Creates an exception for an OpenCL error code. */
  public DriverException(String message, int code) {
    super(message);
    this.code = code;
  }

  /** Returns the OpenCL error code, which is negative. */
  public int code() {
    return code;
  }
}
