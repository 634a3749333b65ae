package dev.sluice.cli;

import dev.sluice.Sluice;
import dev.sluice.samples.OpticalFlow;
import dev.sluice.samples.Picture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code sluice flow}. */
@CommandLine.Command(
    name = "flow",
    description =
        "Runs a sample that computes the optical flow between two pictures, and draws it in"
            + " colours.")
final class FlowCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "FIRST")
  Path first = Path.of("");

  @Parameters(index = "1", paramLabel = "SECOND")
  Path second = Path.of("");

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "The folder for flow.png. The default is out.")
  Path folder = Path.of("out");

  @Mixin DeviceFlags where = new DeviceFlags();

  @Override
  public Integer call() throws IOException {
    Picture before = Picture.read(first);
    Picture after = Picture.read(second);
    Path file = Files.createDirectories(folder).resolve("flow.png");
    try (Sluice cl = where.builder().timeout(Duration.ofMinutes(10)).open();
        ProgressLine progress = ProgressLine.on(err())) {
      progress.follow("finding the flow", cl);
      OpticalFlow.coloured(OpticalFlow.between(cl, before, after), before).write(file);
      progress.clear();
      out().println("device: " + cl.device() + "\nwrote " + file);
    }
    return 0;
  }
}
