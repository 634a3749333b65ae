package dev.sluice.cli;

import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.Devices;
import dev.sluice.internal.lowering.Fault;
import dev.sluice.internal.lowering.Target;
import java.util.Locale;
import java.util.stream.Stream;
import picocli.CommandLine;

/** {@code sluice devices}. */
@CommandLine.Command(
    name = "devices",
    description =
        "Lists the devices, the best first. For each, it shows which features the driver runs"
            + " itself, and the driver's known faults.")
final class DevicesCommand extends Subcommand {
  @Override
  public Integer call() {
    Devices.all().forEach(device -> out().println(report(device)));
    Devices.problems().forEach(out()::println);
    return 0;
  }

  static String report(Device device) {
    return String.format(
            Locale.ROOT,
            "%s%n  %s, driver %s, %d compute units, %d MiB",
            device,
            device.kind(),
            device.driverVersion(),
            device.computeUnits(),
            device.globalMemoryBytes() >> 20)
        + device
            .unsoundness()
            .map(why -> "\n  It is never chosen by default, because " + why + ".")
            .orElse("")
        + DeviceFlags.describe(device, target -> device.isBoard() ? board(device) : table(target));
  }

  private static String board(Device device) {
    return "\n  It has no compiler, so it runs "
        + device.binaryExtension()
        + " files as they are, with their own channels and pipes.";
  }

  private static String table(Target target) {
    StringBuilder table = new StringBuilder();
    for (Feature feature : Feature.values()) {
      Target.Verdict verdict = target.verdict(feature);
      table.append(
          String.format(
              Locale.ROOT,
              "%n  %-22s %-9s %s",
              feature,
              verdict.trusted() ? "native" : "fallback",
              verdict.reason()));
    }
    Stream.of(Fault.values())
        .forEach(
            fault ->
                table.append(
                    String.format(
                        Locale.ROOT,
                        "%n  %-22s %s",
                        "driver fault",
                        fault.describe(target.has(fault)))));
    return table.toString();
  }
}
