package dev.sluice.generated.design;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads the generator's files. */
public final class Resources {
  private static final Path BENCHMARKS = Path.of("benchmarks/src/main/resources/benchmarks");

  private Resources() {}

  /** Looks among the tests' resources, and then among those of the benchmarks in this folder. */
  public static String text(String name) {
    try (InputStream own = Resources.class.getResourceAsStream("/generated/" + name)) {
      return own == null
          ? Files.readString(BENCHMARKS.resolve(name))
          : new String(own.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException("run this in the project's root, which holds " + name, e);
    }
  }
}
