package dev.sluice.internal.driver.process;

import java.io.File;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reaches the LLVM of each PoCL that the process has loaded. */
final class PoclLibraries {
  private static final Logger LOG = LoggerFactory.getLogger(PoclLibraries.class);

  /** Without {@code RTLD_GLOBAL}, or other drivers would bind to this LLVM. */
  private static final int RTLD_LAZY = 1;

  private PoclLibraries() {}

  /** Calls a function of LLVM's in each, and returns whether that was possible. */
  static boolean call(String function, @Nullable Object... arguments) {
    try {
      List<File> libraries =
          LoadedLibraries.files().stream()
              .filter(file -> file.getName().matches("libpocl\\.so[.0-9]*"))
              .toList();
      // The search for a symbol goes on in the libraries that PoCL needs, and so finds its LLVM.
      libraries.forEach(
          library ->
              com.sun.jna.NativeLibrary.getInstance(
                      library.getPath(), Map.of(com.sun.jna.Library.OPTION_OPEN_FLAGS, RTLD_LAZY))
                  .getFunction(function)
                  .invokeVoid(arguments));
      return !libraries.isEmpty();
    } catch (LinkageError e) {
      LOG.debug("PoCL's LLVM cannot be reached", e);
      return false;
    }
  }
}
