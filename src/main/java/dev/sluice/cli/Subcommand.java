package dev.sluice.cli;

import static java.util.Objects.requireNonNull;

import dev.sluice.ProgramBuilder;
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

  ProgramBuilder overridden(ProgramBuilder builder) {
    return (ProgramBuilder)
        Bridge.get()
            .overriding(builder, ((Main) requireNonNull(spec).root().userObject()).overrides);
  }

  List<String> originalArguments() {
    return requireNonNull(spec).root().commandLine().getParseResult().originalArgs();
  }
}
