package dev.sluice.cli;

import dev.sluice.error.NoDeviceException;
import dev.sluice.error.SluiceException;
import dev.sluice.internal.lowering.Overrides;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** Starts the command line. */
@CommandLine.Command(
    name = "sluice",
    description =
        "Runs and checks OpenCL kernels. The ./sluice script also has the commands test, bench,"
            + " bundle and classpath.",
    subcommands = {
      RunCommand.class,
      CheckCommand.class,
      BindingsCommand.class,
      LowerCommand.class,
      DevicesCommand.class,
      DoctorCommand.class,
      SelfTestCommand.class,
      DemoCommand.class,
      FlowCommand.class,
      LiveCommand.class
    })
public final class Main {
  static final int FAULT = 1;
  private static final int WRONG_USAGE = 2;
  static final int NO_DEVICE = 3;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Shows this help.")
  boolean help;

  @Option(names = "--version", versionHelp = true, description = "Shows the version.")
  boolean version;

  final Overrides overrides;

  private Main(Overrides overrides) {
    this.overrides = overrides;
  }

  /** Runs a command, and ends the process with its status. */
  public static void main(String[] args) {
    exitAfter(RaceCheck.isInside() ? Overrides.NONE.withStagesAsWritten() : Overrides.NONE, args);
  }

  static void exitAfter(Overrides overrides, String... args) {
    System.setProperty("java.awt.headless", "true");
    Logging.toStandardError();
    PrintWriter out =
        new PrintWriter(
            new BufferedWriter(new OutputStreamWriter(System.out, Charset.defaultCharset())));
    int status =
        run(
            out,
            new PrintWriter(new OutputStreamWriter(System.err, Charset.defaultCharset()), true),
            overrides,
            args);
    // A kernel that never ends can keep a driver from unloading, but only an orderly exit flushes
    // what kernels have printed.
    CompletableFuture.delayedExecutor(status == 0 ? 2000 : 0, TimeUnit.MILLISECONDS)
        .execute(() -> Runtime.getRuntime().halt(status));
    System.exit(status);
  }

  static int run(PrintWriter out, PrintWriter err, Overrides overrides, String... args) {
    CommandLine line =
        new CommandLine(new Main(overrides))
            .setOut(out)
            .setErr(err)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setOverwrittenOptionsAllowed(true)
            .setExpandAtFiles(false);
    line.getCommandSpec().version("Sluice " + Main.class.getPackage().getImplementationVersion());
    line.setParameterExceptionHandler(
        (e, given) -> {
          err.println(
              "error: "
                  + e.getMessage()
                  + "\nnote: './sluice "
                  + (e.getCommandLine() == line ? "" : e.getCommandLine().getCommandName() + " ")
                  + "--help' shows the usage");
          return WRONG_USAGE;
        });
    line.setExecutionExceptionHandler(
        (e, command, parsed) -> {
          if (!(e instanceof SluiceException
              || e instanceof WrongUsage
              || e instanceof IOException)) {
            return unexpected(e, err);
          }
          String message = e instanceof IOException ? e.toString() : String.valueOf(e.getMessage());
          err.println(
              message.lines().findFirst().orElse("").contains("error: ")
                  ? message
                  : "error: " + message);
          return e instanceof NoDeviceException
              ? NO_DEVICE
              : e instanceof SluiceException ? FAULT : WRONG_USAGE;
        });
    int status;
    try {
      status = line.execute(args);
    } catch (Error e) {
      status = unexpected(e, err);
    }
    out.flush();
    err.flush();
    return status;
  }

  private static int unexpected(Throwable failure, PrintWriter err) {
    LoggerFactory.getLogger(Main.class).debug("the command has failed", failure);
    err.println(
        failure instanceof OutOfMemoryError
            ? "error: out of memory; give Java more with -Xmx"
            : "error: internal error: " + failure);
    return FAULT;
  }
}
