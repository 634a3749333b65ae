package dev.sluice.cli;

import dev.sluice.Sluice;
import dev.sluice.samples.Denoise;
import dev.sluice.samples.Edges;
import dev.sluice.samples.Outcome;
import dev.sluice.samples.Picture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code sluice demo}. */
@CommandLine.Command(
    name = "demo",
    description =
        "Runs a sample that denoises a picture, and finds its edges with FPGA channel kernels.")
final class DemoCommand extends Subcommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "IMAGE",
      description = "The picture to process. The default is a generated one.")
  @Nullable Path image;

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "The folder for the PNG files. The default is out.")
  Path folder = Path.of("out");

  @Mixin DeviceFlags where = new DeviceFlags();

  @Override
  public Integer call() throws IOException {
    Picture picture = image == null ? Picture.generated(512, 512) : Picture.read(image);
    Files.createDirectories(folder);
    try (Sluice cl = where.builder().timeout(Duration.ofMinutes(10)).open();
        ProgressLine progress = ProgressLine.on(err())) {
      out().println("device: " + cl.device());
      progress.follow("denoising", cl);
      Outcome denoised = Denoise.run(cl, picture);
      progress.clear();
      report("denoised", denoised);
      progress.follow("finding edges", cl);
      Outcome edges = Edges.run(cl, image == null ? denoised.picture() : picture);
      progress.clear();
      report("edges", edges);
    }
    return 0;
  }

  private void report(String name, Outcome outcome) throws IOException {
    Path file = folder.resolve(name + ".png");
    outcome.picture().write(file);
    out()
        .printf(
            Locale.ROOT,
            "%n%s%nwrote %s; time: %.1f ms%n",
            outcome.plan(),
            file,
            outcome.time().toNanos() / 1e6);
    out().flush();
  }
}
