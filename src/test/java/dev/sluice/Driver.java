package dev.sluice;

import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.Devices;
import dev.sluice.internal.lowering.Overrides;
import dev.sluice.testbed.TestBed;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The driver that this JVM's tests run on. */
public final class Driver {
  public static final String CHANNELS = "#pragma OPENCL EXTENSION cl_intel_channels : enable\n";

  /** What a process printed, and its exit status. */
  public record Exit(int status, String out, String err) {}

  static {
    TestBed.install();
  }

  private Driver() {}

  /** Starts a program from source. On a board, that is a binary with the source beside it. */
  public static ProgramBuilder program(Sluice cl, String source) {
    return TestBed.isBoard()
        ? cl.programBinary(binary(source, source))
        : cl.programText(source).overriding(Overrides.NONE.withStart(Overrides.Start.AFTER_BUILDS));
  }

  /** Returns a builder with some of Sluice's own choices overridden. */
  public static ProgramBuilder with(Overrides overrides, ProgramBuilder builder) {
    return builder.overriding(overrides);
  }

  /** Returns a builder whose stages run in parallel however short they are. */
  public static ProgramBuilder eager(ProgramBuilder builder) {
    return with(Overrides.NONE.withEagerForms(), builder);
  }

  /** Returns the file of a binary for this device, with a source beside it unless that is null. */
  public static Path binary(String source, String beside) {
    try {
      Path folder = Files.createTempDirectory("design");
      if (beside != null) {
        Files.writeString(folder.resolve("design.cl"), beside);
      }
      return Files.write(
          folder.resolve("design.aocx"),
          TestBed.isBoard() ? TestBed.compile(source) : compiled(source));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static byte[] compiled(String source) {
    Context context = new Context(device(), false);
    try {
      return DeviceProgram.compile(context, source, "").binary();
    } finally {
      context.close();
    }
  }

  /** The property {@code debug} makes the tests run their kernels in debug mode. */
  public static final boolean DEBUGS = Boolean.getBoolean("debug");

  public static Sluice.Builder builder() {
    return (DEBUGS ? Sluice.builder().debug() : Sluice.builder()).timeout(Duration.ofSeconds(60));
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

  /** Waits for what another thread brings about. The test's timeout bounds it. */
  public static void awaitThat(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) {
      Thread.sleep(5);
    }
  }

  /** Runs work on a new daemon thread. */
  public static <T> CompletableFuture<T> inBackground(Supplier<T> work) {
    return CompletableFuture.supplyAsync(
        work,
        task -> {
          Thread thread = new Thread(task);
          thread.setDaemon(true);
          thread.start();
        });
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
