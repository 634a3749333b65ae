package dev.sluice.cli;

import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.Devices;
import dev.sluice.internal.driver.process.Installation;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine;

/** {@code sluice doctor}. */
@CommandLine.Command(
    name = "doctor",
    description = "Explains why a driver does not load, or a device does not open.")
final class DoctorCommand extends Subcommand {
  @Override
  public Integer call() throws IOException {
    out().println(machine());
    if (System.getProperty("os.name", "").equals("Linux")) {
      String loader = Installation.problem("libOpenCL.so.1");
      out()
          .println(
              "the OpenCL loader: "
                  + (loader.isEmpty()
                      ? "loads"
                      : loader + "\n  install it: apt-get install ocl-icd-libopencl1"));
      List<Installation.Entry> entries = Installation.entries();

      if (entries.isEmpty()) {
        out()
            .println(
                Installation.vendors()
                    + " has no .icd file, so no driver is registered\n"
                    + "  install one: apt-get install pocl-opencl-icd");
      }
      entries.forEach(
          entry ->
              out()
                  .println(
                      entry.file()
                          + ": "
                          + entry.library()
                          + ": "
                          + (entry.problem().isEmpty()
                              ? "loads"
                              : entry.problem() + "\n  " + advice(entry))));
    }
    // A driver may end the process when it starts.
    out().flush();
    for (Device device : Devices.all()) {
      out().println("device: " + device + DeviceFlags.describe(device, target -> ""));
    }
    Devices.problems().forEach(out()::println);
    return 0;
  }

  static String machine() {
    return "Java "
        + Runtime.version()
        + " on "
        + System.getProperty("os.name")
        + " "
        + System.getProperty("os.arch");
  }

  private static String advice(Installation.Entry entry) {
    if (entry.problem().contains("GLIBCXX") || entry.problem().contains("CXXABI")) {
      return "the JVM has loaded an older libstdc++ than the driver needs; let LD_LIBRARY_PATH name"
          + " a folder with only a link to the driver's own libstdc++.so.6";
    }
    return entry.library().contains("nvidia")
        ? "install NVIDIA's driver; in a container, give it the 'compute' capability"
        : "install the package that has the missing library (for PoCL: apt-get install"
            + " pocl-opencl-icd), or delete this .icd file";
  }
}
