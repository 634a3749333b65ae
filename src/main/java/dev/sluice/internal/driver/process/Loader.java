package dev.sluice.internal.driver.process;

/** The OpenCL loader through JNA, for the calls that JOCL lacks or makes unsafely. */
public final class Loader {
  private Loader() {}

  public static com.sun.jna.Function function(String name) {
    return com.sun.jna.NativeLibrary.getInstance(
            com.sun.jna.Platform.isLinux() ? "libOpenCL.so.1" : "OpenCL")
        .getFunction(name);
  }

  public static com.sun.jna.Pointer handle(org.jocl.NativePointerObject object) {
    return new com.sun.jna.Pointer(object.getNativePointer());
  }
}
