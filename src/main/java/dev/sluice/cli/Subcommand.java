package dev.sluice.cli;

import static java.util.Objects.requireNonNull;

import dev.sluice.ProgramBuilder;
import dev.sluice.internal.lowering.Overrides;
import dev.sluice.internal.runtime.Bridge;
import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** What every subcommand has. */
abstract class Subcommand implements Callable<Integer> {
  @CommandLine.Spec CommandLine.Model.@Nullable CommandSpec spec;

  PrintWriter out() {
    return requireNonNull(spec).commandLine().getOut();
  }

  PrintWriter err() {
    return requireNonNull(spec).commandLine().getErr();
  }

  /**
   * Returns whether the user asks about the stages' forms or their speed, so that those must be
   * final.
   */
  boolean showsForms() {
    return true;
  }

  ProgramBuilder overridden(ProgramBuilder builder) {
    Overrides overrides = ((Main) requireNonNull(spec).root().userObject()).overrides;
    return (ProgramBuilder)
        Bridge.get()
            .overriding(
                builder,
                showsForms() ? overrides.withStart(Overrides.Start.AFTER_BUILDS) : overrides);
  }

  List<String> originalArguments() {
    return requireNonNull(spec).root().commandLine().getParseResult().originalArgs();
  }
}
