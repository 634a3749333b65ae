package dev.sluice.cli;

import dev.sluice.error.BuildException;
import dev.sluice.error.NoDeviceException;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.strategy.StagePasses;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.driver.Devices;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.SampleForms;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code sluice lower}. */
@CommandLine.Command(
    name = "lower",
    description =
        "Prints the OpenCL C that Sluice gives to the driver. If no driver is installed, it prints"
            + " the code for plain OpenCL 1.2.")
final class LowerCommand extends Subcommand {
  /**
   * The passes on the whole program, and then those on the intermediate representation of each
   * stage.
   */
  private static final List<String> PASSES =
      Stream.concat(
              Lowering.PASSES.stream(), Stream.of(StagePasses.Name.values()).map(String::valueOf))
          .toList();

  @CommandLine.Parameters(
      paramLabel = "FILE",
      arity = "1..*",
      description = "OpenCL C source. Several files are read as one.")
  List<Path> files = List.of();

  @Mixin SourceFlags source = new SourceFlags();
  @Mixin DeviceFlags where = new DeviceFlags();

  @Option(
      names = "--after",
      paramLabel = "PASS",
      completionCandidates = PassNames.class,
      description =
          "Prints the program after one of these compiler passes: ${COMPLETION-CANDIDATES}.")
  @Nullable String after;

  @Option(
      names = "--parallel",
      description = "Prints the kernels that run channel kernels in parallel.")
  boolean parallel;

  @Option(names = "--checked", description = "Includes the bounds checks.")
  boolean checked;

  @Option(
      names = "--debug",
      description = "Includes the bounds checks and the checks of debug mode.")
  boolean debug;

  /** What {@code --after} accepts. */
  static final class PassNames implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return PASSES.iterator();
    }
  }

  private String lowered(SourceFile file, Options options, Target target) {
    Source read = Source.read(file, options, target);
    if (after != null && read.unparsed() != null) {
      throw read.unparsed();
    }
    Map<String, Unit> trees = new HashMap<>();
    try {
      Lowering lowering = new Lowering(read, options, target, trees::put);
      Optional<StagePasses.Name> stagePass =
          Stream.of(StagePasses.Name.values())
              .filter(pass -> pass.toString().equals(after))
              .findFirst();
      if ((parallel || stagePass.isPresent()) && lowering.stages().isEmpty()) {
        throw new WrongUsage(
            (parallel ? "--parallel" : "--after " + after)
                + " needs a program whose channels fall back; try --fallback always");
      }
      if (stagePass.isPresent()) {
        return SampleForms.after(stagePass.get(), lowering.stageForms());
      }
      if (after == null) {
        return parallel ? SampleForms.text(lowering.stageForms()) : lowering.text();
      }
    } catch (BuildException e) {
      // What leads up to a pass that refuses the program is worth seeing.
      if (!trees.containsKey(after)) {
        throw e;
      }
    }
    return Printer.unit(Objects.requireNonNull(trees.get(after)));
  }

  @Override
  public Integer call() {
    if (after != null && !PASSES.contains(after)) {
      throw new WrongUsage(
          "there is no pass '" + after + "'; the passes are " + String.join(", ", PASSES));
    }
    SourceFile file = SourceFile.read(source.mainOf(files));
    Options options =
        source
            .options(where.fallback)
            .withScrutiny(debug ? Scrutiny.DEBUG : checked ? Scrutiny.CHECKED : Scrutiny.NONE);
    Function<Target, String> lower = target -> DeepStack.call(() -> lowered(file, options, target));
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
