package dev.sluice.cli;

import dev.sluice.Program;
import dev.sluice.Scope;
import dev.sluice.Sluice;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.Devices;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Random;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code sluice selftest}. */
@CommandLine.Command(
    name = "selftest",
    description =
        "Tests a device against plain Java for a few minutes, and prints a report for a bug"
            + " tracker.")
final class SelfTestCommand extends Subcommand {
  private static final String KERNELS = "kernels/selftest/selftest.cl";

  @Option(
      names = "--seconds",
      paramLabel = "N",
      description =
          "The total time for which the checks are repeated. The default is 120, and 0 runs each"
              + " check once.")
  double seconds = 120;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "The time after which a wait counts as a hang. The default is 120.")
  double timeout = 120;

  @Option(
      names = "--seed",
      paramLabel = "N",
      description = "Uses the same data as the earlier report with this seed.")
  long seed = new Random().nextInt(1_000_000);

  @Option(
      names = "--write",
      paramLabel = "DIR",
      description =
          "Writes the test's kernels to this folder for you to compile, and runs nothing. On an"
              + " FPGA board without --binary, they go to out by default.")
  @Nullable Path folder;

  @Option(
      names = "--binary",
      paramLabel = "FILE",
      description = "The compiled kernels, as an .aocx or .xclbin file.")
  @Nullable Path binary;

  @Mixin DeviceFlags where = new DeviceFlags();

  @Override
  public Integer call() throws IOException {
    if (!(seconds >= 0) || !(timeout > 0)) {
      throw new WrongUsage("--seconds must not be negative, and --timeout must be positive");
    }
    if (folder != null) {
      return writeKernels(folder);
    }
    if (binary != null && !Files.isRegularFile(binary)) {
      throw new WrongUsage("--binary: there is no file " + binary);
    }
    Device device = Devices.choose(where.device);
    if (device.isBoard() && binary == null) {
      out().println(device + " has no compiler, so nothing has been tested yet.");
      return writeKernels(Path.of("out"));
    }
    describe(device);
    List<Check> checks = new ArrayList<>(BasicChecks.all(this::load));
    checks.addAll(device.isBoard() ? List.of() : CompiledChecks.all());
    Duration share = Duration.ofNanos((long) (1e9 * seconds / checks.size()));
    long failed = checks.stream().filter(check -> !passes(check, device, share)).count();
    out()
        .println(
            failed == 0
                ? "result: no check has failed"
                : "result: " + failed + " of " + checks.size() + " checks have FAILED");
    return failed == 0 ? 0 : Main.FAULT;
  }

  private int writeKernels(Path target) throws IOException {
    Path file = Files.createDirectories(target).resolve("selftest.cl");
    if (!Files.exists(file)) {
      Files.writeString(file, SourceFile.resource(KERNELS).orElseThrow().text());
    }
    out()
        .println(
            """
            The kernels are in FILE.cl. Compile them for your board, and keep the binary beside the source:
              Intel: aoc FILE.cl -o FILE.aocx -board=BOARD
              AMD:   for k in scramble mirror prints feed accumulate; do v++ -c --platform PLATFORM -k $k FILE.cl -o $k.xo; done
                     v++ -l --platform PLATFORM scramble.xo mirror.xo prints.xo feed.xo accumulate.xo -o FILE.xclbin
            Then run: ./sluice selftest --device fpga --binary FILE.aocx (or FILE.xclbin)\
            """
                .replace("FILE", target.resolve("selftest").toString()));
    return 0;
  }

  private Program load(Sluice cl) {
    if (binary != null) {
      return cl.programBinary(binary).build();
    }
    return cl.programText(
            SourceFile.resource(KERNELS)
                .orElseThrow()
                .text()
                .replace("HOST_PIPES 0", "HOST_PIPES 1"))
        .build();
  }

  private void describe(Device device) {
    out()
        .println(
            "Sluice "
                + Objects.requireNonNullElse(
                    Main.class.getPackage().getImplementationVersion(), "(unpackaged)")
                + " self-test, seed "
                + seed
                + (binary == null ? "" : ", binary " + binary.getFileName()));
    out().println(DoctorCommand.machine());
    out().println(DevicesCommand.report(device));
    out().println("  extensions: " + String.join(" ", device.extensions()));
    Devices.problems().forEach(out()::println);
  }

  /**
   * Gives a check a {@code Sluice} of its own, and names it first, so that a report that breaks off
   * shows where.
   */
  @SuppressWarnings("try") // The scope closes a round's buffers.
  private boolean passes(Check check, Device device, Duration share) {
    out().printf(Locale.ROOT, "%-32s", check.name()).flush();
    int rounds = 0;
    long start = System.nanoTime();
    try (Sluice cl =
        where.builder().device(device).timeout(Duration.ofNanos((long) (1e9 * timeout))).open()) {
      Consumer<Random> round = check.prepare().apply(cl);
      Random random = new Random(seed);
      do {
        try (Scope scope = cl.scope()) {
          round.accept(random);
          cl.finish();
        }
        rounds++;
      } while (System.nanoTime() - start < share.toNanos());
      out()
          .printf(
              Locale.ROOT,
              "passed, %d round(s) in %.1f s%n",
              rounds,
              (System.nanoTime() - start) / 1e9);
      return true;
    } catch (Check.Skipped e) {
      out().println("skipped: " + e.getMessage());
      return true;
    } catch (RuntimeException e) {
      out()
          .println(
              "FAILED in round " + (rounds + 1) + "\n" + e.toString().indent(4).stripTrailing());
      return false;
    }
  }
}
