package dev.sluice.cli;

import dev.sluice.error.UsageException;
import dev.sluice.internal.bindings.Bindings;
import dev.sluice.type.Diagnostic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;

/** {@code sluice bindings}. */
@CommandLine.Command(
    name = "bindings",
    description =
        "Checks the kernels in a folder, and generates a Java class for each program. Needs no"
            + " device.")
final class BindingsCommand extends Subcommand {
  @CommandLine.Parameters(
      paramLabel = "DIR",
      arity = "0..1",
      description =
          "The folder with the kernels, inside the project's resources. Default: ${DEFAULT-VALUE}.")
  Path kernels = Path.of("src/main/resources/kernels");

  @CommandLine.Option(
      names = "--out",
      paramLabel = "DIR",
      description = "The folder for the generated sources. Default: ${DEFAULT-VALUE}.")
  Path output = Path.of("build/generated/sources/sluice");

  @CommandLine.Option(
      names = "--package",
      paramLabel = "NAME",
      description = "The package of the generated classes. Default: ${DEFAULT-VALUE}.")
  String basePackage = "kernels";

  @CommandLine.Option(
      names = "-D",
      paramLabel = "N=V",
      mapFallbackValue = "1",
      description = "Defines a macro. The generated classes build with it too.")
  Map<String, String> defines = new LinkedHashMap<>();

  @CommandLine.Option(
      names = "--exclude",
      paramLabel = "GLOB",
      description = "Skips the files that match, relative to the kernels' folder.")
  List<String> excludes = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    try {
      List<Diagnostic> found = Bindings.generate(kernels, excludes, defines, basePackage, output);
      found.forEach(out()::println);
      return Bindings.hasError(found) ? Main.FAULT : 0;
    } catch (UsageException e) {
      throw new WrongUsage(String.valueOf(e.getMessage()));
    }
  }
}
