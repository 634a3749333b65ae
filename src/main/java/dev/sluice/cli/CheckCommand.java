package dev.sluice.cli;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.BuildException;
import dev.sluice.internal.build.Source;
import dev.sluice.internal.build.Target;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.lint.Mistakes;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.source.Token;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.type.Diagnostic;
import dev.sluice.type.Fallback;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

/** {@code sluice check}. */
@CommandLine.Command(
    name = "check",
    description = "Names the mistakes in a source file. Needs no device.")
final class CheckCommand extends Subcommand {
  @Mixin SourceFlags source = new SourceFlags();

  @Override
  public Integer call() {
    List<Diagnostic> found = new ArrayList<>();
    try {
      found.addAll(
          DeepStack.call(
              () ->
                  findings(
                      Source.read(
                          SourceFile.read(source.file()),
                          source.options(Fallback.AUTO),
                          Target.PLAIN))));
    } catch (BuildException e) {
      if (e.diagnostics().isEmpty()) {
        throw e;
      }
      found.addAll(e.diagnostics());
    }
    found.forEach(out()::println);
    return found.stream().anyMatch(finding -> finding.severity() == Diagnostic.Severity.ERROR)
        ? Main.FAULT
        : 0;
  }

  private static List<Diagnostic> findings(Source read) {
    List<Diagnostic> found = new ArrayList<>(read.diagnostics());
    Unit unit = read.unit();
    Optional<Token> assembly =
        read.tokens().stream()
            .filter(token -> token.is("asm") || token.is("__asm") || token.is("__asm__"))
            .findFirst();
    if (unit != null) {
      found.addAll(Mistakes.undeclaredNames(unit));
    } else if (assembly.isPresent()) {
      found.add(
          assembly
              .get()
              .at()
              .diagnostic(
                  Diagnostic.Severity.WARNING,
                  "Sluice does not read inline assembly, so this file is not checked",
                  "the driver gets it as it is"));
    } else {
      throw requireNonNull(read.unparsed());
    }
    return found;
  }
}
