package dev.sluice.internal.driver.process;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/** The native libraries of this process, where the system lists them as Linux does. */
public final class LoadedLibraries {
  /** The name that JOCL gives a copy of its library which serves one class loader. */
  private static final Pattern JOCL_COPY =
      Pattern.compile("libJOCL_.*-\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}\\.so");

  private LoadedLibraries() {}

  static boolean has(String namePrefix) {
    return files().stream().anyMatch(file -> file.getName().startsWith(namePrefix));
  }

  /**
   * Deletes the copy that JOCL has unpacked and loaded. It would outlast a process that is killed.
   */
  public static void deleteCopiesOfJocl() {
    for (File file : files()) {
      if (JOCL_COPY.matcher(file.getName()).matches() && !file.delete()) {
        LoggerFactory.getLogger(LoadedLibraries.class).debug("{} cannot be deleted", file);
      }
    }
  }

  static List<File> files() {
    try {
      return new String(Files.readAllBytes(Path.of("/proc/self/maps")), StandardCharsets.UTF_8)
          .lines()
          .filter(line -> line.contains("/"))
          .map(line -> new File(line.substring(line.indexOf('/'))))
          .distinct()
          .toList();
    } catch (IOException e) {
      return List.of();
    }
  }
}
