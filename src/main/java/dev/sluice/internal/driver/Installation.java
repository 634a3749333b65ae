package dev.sluice.internal.driver;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Looks at how OpenCL is installed, to say why a driver does not load. */
public final class Installation {
  /** A driver's registration. The problem is empty if its library loads. */
  public record Entry(Path file, String library, String problem) {}

  private Installation() {}

  /** Returns the folder of .icd files that the loader reads, or the one such file. */
  public static Path vendors() {
    return Path.of(
        Objects.requireNonNullElse(System.getenv("OCL_ICD_VENDORS"), "/etc/OpenCL/vendors"));
  }

  public static List<Entry> entries() throws IOException {
    List<Entry> entries = new ArrayList<>();
    try (Stream<Path> files =
        Files.isDirectory(vendors())
            ? Files.list(vendors())
            : Stream.of(vendors()).filter(Files::isRegularFile)) {
      for (Path file :
          files.filter(candidate -> candidate.toString().endsWith(".icd")).sorted().toList()) {
        String library =
            new String(Files.readAllBytes(file), StandardCharsets.UTF_8)
                .lines()
                .findFirst()
                .orElse("")
                .strip();
        entries.add(
            new Entry(
                file, library, library.isEmpty() ? "the file names no library" : problem(library)));
      }
    }
    return entries;
  }

  /** Returns the dynamic linker's own words if a library does not load as a driver. */
  public static String problem(String library) {
    return SignalHandlers.keptDuring(
        () -> {
          try {
            com.sun.jna.NativeLibrary.getInstance(library)
                .getFunction("clGetExtensionFunctionAddress");
            return "";
          } catch (UnsatisfiedLinkError e) {
            List<String> lines = String.valueOf(e.getMessage()).lines().toList();
            return lines.get(Math.min(1, lines.size() - 1));
          }
        });
  }
}
