package dev.sluice.internal.build;

import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.lowering.Options;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The macros and headers that a board's offline compiler gives a source. */
final class VendorCompiler {
  /**
   * Where each vendor's tools keep the headers for kernels, under the folder that a variable names.
   */
  private static final Map<String, String> HEADERS =
      Map.of(
          "INTELFPGAOCLSDKROOT",
          "include/kernel_headers",
          "ALTERAOCLSDKROOT",
          "include/kernel_headers",
          "XILINX_VITIS",
          "include",
          "XILINX_HLS",
          "include");

  /** The class's monitor guards it. */
  private static @Nullable Path standIns;

  private VendorCompiler() {}

  /** Returns the options with the vendor's own added. The user's come first. */
  static Options options(Device device, Options given) {
    if (!device.isBoard() && !device.isEmulator()) {
      return given;
    }
    Options options = given;
    for (Map.Entry<String, String> macro : macros(device).entrySet()) {
      options =
          given.defines().containsKey(macro.getKey())
              ? options
              : options.withDefine(macro.getKey(), macro.getValue());
    }
    for (Map.Entry<String, String> tools : new TreeMap<>(HEADERS).entrySet()) {
      String root = System.getenv(tools.getKey());
      options = root == null ? options : options.withInclude(Path.of(root, tools.getValue()));
    }
    return options.withInclude(standIns());
  }

  /** Intel's compiler gives its version as 191 for 19.1, and the runtime has the same version. */
  private static Map<String, String> macros(Device device) {
    if (!device.isBoard()) {
      return Map.of();
    }
    Matcher version = Pattern.compile("^(?:20)?(\\d\\d)\\.(\\d)").matcher(device.driverVersion());
    String intel = version.find() ? version.group(1) + version.group(2) : "1";
    return device.isXrt()
        ? Map.of("__xilinx__", "1")
        : Map.of("INTELFPGA_CL", intel, "ALTERA_CL", intel);
  }

  /**
   * A machine that only runs binaries has no headers. An integer of any width is passed as the next
   * larger standard one.
   */
  private static synchronized Path standIns() {
    if (standIns == null) {
      StringBuilder header = new StringBuilder("#pragma once\n");
      for (int bits = 1; bits <= 64; bits++) {
        String holder = bits <= 8 ? "char" : bits <= 16 ? "short" : bits <= 32 ? "int" : "long";
        header.append(
            "typedef "
                + holder
                + " int"
                + bits
                + "_t; typedef u"
                + holder
                + " uint"
                + bits
                + "_t;\n");
      }
      try {
        Path folder = Files.createTempDirectory("sluice-headers");
        folder.toFile().deleteOnExit();
        Files.writeString(folder.resolve("ihc_apint.h"), header).toFile().deleteOnExit();
        standIns = folder;
      } catch (IOException e) {
        throw new UsageException("cannot write a temporary header: " + e);
      }
    }
    return standIns;
  }
}
