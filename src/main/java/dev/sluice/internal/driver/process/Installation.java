package dev.sluice.internal.driver.process;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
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

  /** Returns the registrations, and tries to load each library. */
  public static List<Entry> entries() throws IOException {
    List<Entry> entries = new ArrayList<>();
    libraries()
        .forEach(
            (file, library) ->
                entries.add(
                    new Entry(
                        file,
                        library,
                        library.isEmpty() ? "the file names no library" : problem(library))));
    return entries;
  }

  /** Returns whether the loader would start XRT without the variable that it needs. */
  public static boolean lacksXrtVariable() {
    try {
      return System.getenv("XILINX_XRT") == null
          && libraries().values().stream().anyMatch(library -> library.contains("xilinxopencl"));
    } catch (IOException e) {
      // The loader cannot read the registrations either.
      return false;
    }
  }

  private static Map<Path, String> libraries() throws IOException {
    Map<Path, String> libraries = new TreeMap<>();
    try (Stream<Path> files =
        Files.isDirectory(vendors())
            ? Files.list(vendors())
            : Stream.of(vendors()).filter(Files::isRegularFile)) {
      for (Path file : files.filter(candidate -> candidate.toString().endsWith(".icd")).toList()) {
        libraries.put(
            file,
            new String(Files.readAllBytes(file), StandardCharsets.UTF_8)
                .lines()
                .findFirst()
                .orElse("")
                .strip());
      }
    }
    return libraries;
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
