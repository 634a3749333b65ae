package dev.sluice.internal.driver.process;

/**
 * The environment of this process, which drivers read and child processes inherit. Java cannot
 * change it by itself.
 */
public final class ProcessVariables {
  private ProcessVariables() {}

  /**
   * Sets a variable where that can be done. One that is set already stays, unless it {@code
   * replaces} that.
   */
  public static void set(String name, String value, boolean replaces) {
    if (SignalHandlers.hasCLibrary()) {
      com.sun.jna.NativeLibrary.getInstance("c")
          .getFunction("setenv")
          .invokeInt(new Object[] {name, value, replaces ? 1 : 0});
    }
  }
}
