package dev.sluice.internal.driver.process;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps PoCL from reordering the loads and stores of one work-item. PoCL tells LLVM that the
 * work-items are independent. LLVM then looks for no dependences at all, and joins strided accesses
 * across a store to the same place:
 *
 * <pre>
 * int odd = y[2 * i + 1];
 * y[2 * i + k] = odd;
 * int even = y[2 * i];     // Read together with odd, which is too early if k is 0.
 * </pre>
 */
public final class PoclVectoriser {
  private static final Logger LOG = LoggerFactory.getLogger(PoclVectoriser.class);

  /** Without {@code RTLD_GLOBAL}, or other drivers would bind to this LLVM. */
  private static final int RTLD_LAZY = 1;

  private PoclVectoriser() {}

  /**
   * Turns that joining off, or else the whole vectoriser. PoCL must be loaded, and have compiled
   * nothing yet.
   */
  public static void restrain() {
    try {
      List<String> libraries = libraries();
      if (!libraries.isEmpty()) {
        libraries.forEach(PoclVectoriser::stopJoining);
        return;
      }
    } catch (IOException | LinkageError e) {
      LOG.debug("PoCL's LLVM cannot be reached", e);
    }
    LOG.info("turning PoCL's vectoriser off, as its faulty part cannot be turned off alone");
    ProcessVariables.set("POCL_WORK_GROUP_METHOD", "loops", false);
  }

  private static List<String> libraries() throws IOException {
    return new String(Files.readAllBytes(Path.of("/proc/self/maps")), StandardCharsets.UTF_8)
        .lines()
        .filter(line -> line.matches(".*/libpocl\\.so[.0-9]*"))
        .map(line -> line.substring(line.indexOf('/')))
        .distinct()
        .toList();
  }

  /** The search for a symbol goes on in the libraries that PoCL needs, and so finds its LLVM. */
  private static void stopJoining(String library) {
    String[] words = {"sluice", "-enable-interleaved-mem-accesses=false"};
    com.sun.jna.NativeLibrary.getInstance(
            library, Map.of(com.sun.jna.Library.OPTION_OPEN_FLAGS, RTLD_LAZY))
        .getFunction("LLVMParseCommandLineOptions")
        .invokeVoid(new Object[] {words.length, words, ""});
  }
}
