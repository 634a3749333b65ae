package dev.sluice;

import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.Devices;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The driver that this JVM's tests run on. */
public final class Driver {
  public static final String CHANNELS = "#pragma OPENCL EXTENSION cl_intel_channels : enable\n";

  /** What a process printed, and its exit status. */
  public record Exit(int status, String out, String err) {}

  private Driver() {}

  public static Sluice.Builder builder() {
    return Sluice.builder().timeout(Duration.ofSeconds(60));
  }

  public static Sluice open() {
    return builder().open();
  }

  public static Device device() {
    return Devices.choose(Objects.requireNonNullElse(System.getenv("SLUICE_DEVICE"), ""));
  }

  /**
   * Returns whether this is the default driver, which alone runs the tests that do not depend on
   * the driver. The property {@code everything} makes any driver run them.
   */
  public static boolean isDefault() {
    return Boolean.getBoolean("everything")
        || (device().isPocl() && device().driverVersion().compareTo("7") < 0);
  }

  public static List<String> java(Class<?> main, String... arguments) {
    return Stream.concat(
            Stream.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()),
            Stream.of(arguments))
        .toList();
  }

  /** Runs a process, and kills it if it takes two minutes. */
  public static Exit run(List<String> command, Map<String, String> environment) {
    try {
      Path out = Files.createTempFile("out", ".txt");
      Path err = Files.createTempFile("err", ".txt");
      ProcessBuilder builder =
          new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
      builder.environment().putAll(environment);
      Process process = builder.start();
      boolean ended = process.waitFor(2, TimeUnit.MINUTES);
      process.destroyForcibly();
      Exit exit =
          new Exit(
              ended ? process.exitValue() : -1,
              Files.readString(out, StandardCharsets.ISO_8859_1),
              Files.readString(err, StandardCharsets.ISO_8859_1));
      Files.delete(out);
      Files.delete(err);
      return exit;
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  public static List<Path> cases() throws IOException {
    try (Stream<Path> files = Files.walk(Path.of("src/test/resources/cases"))) {
      return files.filter(file -> file.toString().endsWith(".cl")).sorted().toList();
    }
  }
}
