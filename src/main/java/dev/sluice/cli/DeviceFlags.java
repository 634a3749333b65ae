package dev.sluice.cli;

import dev.sluice.Sluice;
import dev.sluice.error.DriverException;
import dev.sluice.internal.build.DeviceTarget;
import dev.sluice.internal.build.DiskCache;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.Devices;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Fallback;
import java.util.function.Function;
import picocli.CommandLine.Option;

/** The flags that say where to run. */
final class DeviceFlags {
  @Option(
      names = "--device",
      paramLabel = "TEXT",
      description =
          "The device: gpu, cpu, fpga, or part of a name. The default is SLUICE_DEVICE, or the best"
              + " device.")
  String device = Devices.defaultChoice();

  @Option(
      names = "--fallback",
      paramLabel = "auto|always|never",
      description =
          "When Sluice uses its own implementation of a feature instead of the driver's. The"
              + " default, auto, does so if the driver's is missing or faulty.")
  Fallback fallback = Fallback.AUTO;

  @Option(
      names = "--no-cpu",
      description =
          "Keeps channel kernels on the GPU even if they must run in one work-item. By default they"
              + " then move to a CPU device.")
  boolean noCpu;

  Sluice.Builder builder() {
    return Sluice.builder().device(device).fallback(fallback).serialStagesOnCpu(!noCpu);
  }

  /** Returns a text about a device, or a line that says why it cannot be opened. */
  static String describe(Device device, Function<Target, String> text) {
    try {
      return withTarget(device, text);
    } catch (DriverException e) {
      return "\n  it cannot be opened: " + e.getMessage();
    }
  }

  /** Lends a device as the build sees it. */
  static <T> T withTarget(Device device, Function<Target, T> work) {
    Context context = new Context(device, false);
    try {
      return work.apply(new DeviceTarget(context, DiskCache.standard(), 1 << 20));
    } finally {
      context.close();
    }
  }
}
