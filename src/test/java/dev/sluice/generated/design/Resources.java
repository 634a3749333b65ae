package dev.sluice.generated.design;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads the generator's files. */
public final class Resources {
  private static final Path DESIGNS = Path.of("benchmarks/src/main/resources/benchmarks/designs");

  private Resources() {}

  public static String text(String name) {
    return read(Path.of("src/test/resources/generated", name));
  }

  public static String design(String name) {
    return read(DESIGNS.resolve(name + ".cl"));
  }

  private static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException("run this in the project's root, which holds " + file, e);
    }
  }
}
