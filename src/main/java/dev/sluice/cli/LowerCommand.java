package dev.sluice.cli;

import dev.sluice.error.NoDeviceException;
import dev.sluice.internal.build.Lowering;
import dev.sluice.internal.build.Options;
import dev.sluice.internal.build.Source;
import dev.sluice.internal.build.Target;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.driver.Devices;
import java.util.function.Function;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

/** {@code sluice lower}. */
@CommandLine.Command(
    name = "lower",
    description =
        "Prints the OpenCL C that the driver gets. With no driver installed, it is for plain OpenCL"
            + " 1.2.")
final class LowerCommand extends Subcommand {
  @Mixin SourceFlags source = new SourceFlags();
  @Mixin DeviceFlags where = new DeviceFlags();

  @Override
  public Integer call() {
    SourceFile file = SourceFile.read(source.file());
    Options options = source.options(where.fallback);
    Function<Target, String> lower =
        target ->
            DeepStack.call(
                () -> new Lowering(Source.read(file, options, target), options, target).text());
    try {
      out().print(DeviceFlags.withTarget(Devices.choose(where.device), lower));
    } catch (NoDeviceException e) {
      if (!where.device.isEmpty()) {
        throw e;
      }
      out().print(lower.apply(Target.PLAIN));
    }
    return 0;
  }
}
