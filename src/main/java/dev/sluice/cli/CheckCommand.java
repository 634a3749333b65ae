package dev.sluice.cli;

import dev.sluice.error.BuildException;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.lint.BoardLimits;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Devices;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Diagnostic;
import dev.sluice.type.Fallback;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

/** {@code sluice check}. */
@CommandLine.Command(
    name = "check",
    description = "Reports errors and likely mistakes in source files. Needs no device.")
final class CheckCommand extends Subcommand {
  /** The room for the children of a probe. */
  private static final long QUEUE_BYTES = 1 << 20;

  @CommandLine.Parameters(
      paramLabel = "FILE",
      arity = "1..*",
      description = "OpenCL C source files. Each is checked as a separate program.")
  List<Path> files = new ArrayList<>();

  @Mixin SourceFlags source = new SourceFlags();

  @CommandLine.Option(
      names = "--device",
      paramLabel = "TEXT",
      description = "Also builds each file on a device: gpu, cpu, fpga, or part of a name.")
  @Nullable String device;

  @CommandLine.Option(
      names = "--board",
      description =
          "Also warns about code that Intel's FPGA compiler refuses. Defines INTELFPGA_CL, as that"
              + " compiler does.")
  boolean board;

  @Override
  public Integer call() {
    files.forEach(SourceFlags::readable);
    Options given = source.options(Fallback.AUTO);
    Options options = board ? given.withDefine("INTELFPGA_CL") : given;
    if (device == null) {
      return report(
          file -> {
            Source read = Source.read(file, options, Target.PLAIN);
            return withBoardLimits(read.findingsWithoutDriver(), read.unit());
          });
    }
    Logging.withoutBuildWarnings();
    Context context = new Context(Devices.choose(device), false);
    try {
      ProgramCompiler compiler = new ProgramCompiler(context, QUEUE_BYTES);
      return report(
          file -> {
            BuiltProgram built = compiler.build(file, options);
            built.device().close();
            return withBoardLimits(built.warnings(), built.parsed());
          });
    } finally {
      context.close();
    }
  }

  private List<Diagnostic> withBoardLimits(List<Diagnostic> found, @Nullable Unit unit) {
    return board && unit != null ? Generated.concat(found, BoardLimits.in(unit)) : found;
  }

  /** Prints each finding once, although files may share a header, and returns the exit status. */
  private int report(Function<SourceFile, List<Diagnostic>> check) {
    Set<Diagnostic> found = new LinkedHashSet<>();
    for (Path path : files) {
      SourceFile file = SourceFile.read(path);
      List<Diagnostic> own;
      try {
        own = DeepStack.call(() -> check.apply(file));
      } catch (BuildException e) {
        own = Source.findingsOf(file, e);
      }
      own.stream().filter(found::add).forEach(out()::println);
      out().flush();
    }
    return found.stream().anyMatch(finding -> finding.severity() == Diagnostic.Severity.ERROR)
        ? Main.FAULT
        : 0;
  }
}
