package dev.sluice.cli;

import dev.sluice.Command;
import dev.sluice.Event;
import dev.sluice.Program;
import dev.sluice.ProgramBuilder;
import dev.sluice.Sluice;
import dev.sluice.Workbench;
import dev.sluice.error.SluiceException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.driver.Devices;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Source;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code sluice run}. */
@CommandLine.Command(
    name = "run",
    description = "Builds a program, and launches its kernels on buffers and pipes.",
    sortOptions = false)
final class RunCommand extends Subcommand {
  @CommandLine.Parameters(
      paramLabel = "FILE",
      arity = "1..*",
      description =
          "OpenCL C source, or a binary (.aocx, .bin, .xclbin). Several source files are joined in"
              + " the order given.")
  List<Path> files = List.of();

  @Mixin SourceFlags source = new SourceFlags();
  @Mixin DeviceFlags where = new DeviceFlags();

  @Option(
      names = "--buffer",
      paramLabel = "NAME=TYPE[COUNT]|NAME=TYPE:1,2,3|NAME=FILE.npy",
      description =
          "Makes a buffer of zeros, of the given values, or from a NumPy file. TYPE may be a struct"
              + " from the program.")
  List<String> buffers = new ArrayList<>();

  @Option(names = "--pipe", paramLabel = "NAME=TYPE[PACKETS]", description = "Makes a pipe.")
  List<String> pipes = new ArrayList<>();

  @Option(
      names = "--launch",
      paramLabel = "KERNEL(ARGS)[@GLOBAL[/GROUP]]",
      description =
          "Launches a kernel. Join calls with | to launch them as a pipeline. An argument is the"
              + " name of a buffer or pipe, a number, a vector or struct such as (1,2), or"
              + " local[COUNT]. N*{LAUNCH; LAUNCH} repeats a group of launches N times.")
  List<String> launches = new ArrayList<>();

  @Option(
      names = "--print",
      paramLabel = "NAME",
      description = "Prints a buffer, a tapped channel, or the content of a pipe.")
  List<String> printed = new ArrayList<>();

  @Option(
      names = "--save",
      paramLabel = "NAME=FILE.npy",
      description = "Saves a buffer or a tapped channel as a NumPy file.")
  List<String> saved = new ArrayList<>();

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "Limits every wait to this time.")
  double timeout = Double.POSITIVE_INFINITY;

  @Option(
      names = "--repeat",
      paramLabel = "N",
      description =
          "Runs all launches once to warm up and then N times, and prints the median time in"
              + " seconds.")
  @Nullable Integer repeat;

  @Option(
      names = "--explain",
      description = "Prints how each kernel ran and why, and the traffic on each channel.")
  boolean explain;

  @Option(
      names = "--dot",
      paramLabel = "FILE.dot",
      description = "Writes the graph of kernels and channels for Graphviz.")
  @Nullable Path dot;

  @Option(
      names = "--exact-depth",
      description = "Limits each channel to its declared depth, as on an FPGA board.")
  boolean exactDepth;

  @Option(
      names = "--queue-bytes",
      paramLabel = "BYTES",
      description = "The size of the queue for kernels that are launched with enqueue_kernel.")
  @Nullable Long queueBytes;

  @Mixin WorkbenchFlags workbench = new WorkbenchFlags();

  @Option(
      names = "--trace",
      paramLabel = "FILE.json",
      description = "Writes a timeline that Perfetto can open.")
  @Nullable Path trace;

  @Option(names = "--profile", description = "Prints the time of each kernel and kind of transfer.")
  boolean profile;

  @Option(
      names = "--races",
      description =
          "Runs under Oclgrind, which reports data races, bad indexes and reads of uninitialised"
              + " memory.")
  boolean races;

  @Option(names = "--unchecked", description = "Turns off the bounds checks.")
  boolean unchecked;

  @Option(
      names = "--checked",
      description =
          "Checks each access against the bounds of its buffer or array. This is the default.")
  boolean checked;

  @Option(
      names = "--debug",
      description =
          "Also reports data races, reads of uninitialised memory and integer divisions by zero.")
  boolean debug;

  @Option(
      names = "--debug-finite",
      description = "Like --debug, but also reports the first NaN or infinity.")
  boolean finite;

  private Path file = Path.of("");
  private @Nullable Unit unit;

  @Override
  public Integer call() throws IOException, InterruptedException {
    file = source.mainOf(files);
    if (Double.isNaN(timeout) || timeout <= 0 || (repeat != null && repeat < 1)) {
      throw new WrongUsage("--timeout and --repeat must be positive");
    }
    Stream.concat(
            Stream.of(dot, trace).filter(Objects::nonNull),
            saved.stream().map(flag -> Path.of(Data.split("--save", flag)[1])))
        .forEach(RunCommand::requireWritable);
    Data data = new Data(buffers, pipes, this::parsed);
    List<Launches.Group> groups =
        launches.stream().map(launch -> Launches.parse(launch, data)).toList();
    workbench.declare(data, this::parsed);
    printed.forEach(data::require);
    saved.forEach(flag -> data.require(Data.split("--save", flag)[0]));
    Sluice.Builder builder = builder();
    if (races && !RaceCheck.isInside()) {
      return RaceCheck.run(file, originalArguments(), out(), err());
    }
    if (RaceCheck.isInside()) {
      RaceCheck.followParent();
    }
    try (Sluice cl = builder.open();
        ProgressLine progress = ProgressLine.on(err())) {
      progress.show("building " + file);
      ProgramBuilder design =
          overridden(exactDepth ? source.builder(cl, file).exactDepth() : source.builder(cl, file));
      Workbench bench =
          workbench.measures() || workbench.touchesChannels() ? design.workbench() : null;
      Program program = bench == null ? design.build() : bench.program();
      data.create(cl);
      Launches commands = new Launches(cl, groups, call -> call.bind(program, data));
      Optional<CompletableFuture<Void>> watch =
          RaceCheck.isInside() ? Optional.of(RaceCheck.endAfter(timeout())) : Optional.empty();
      if (bench != null) {
        data.tap(bench);
        data.feed(bench);
        progress.show("measuring");
        StringWriter results = new StringWriter();
        try {
          workbench.measure(bench, commands.all, trace, new PrintWriter(results));
        } finally {
          progress.clear();
          out().print(results);
        }
      }
      double seconds =
          workbench.measures() && !asksForARun() ? 0 : run(cl, commands, progress, data, bench);
      watch.ifPresent(end -> end.cancel(false));
      show(data, name -> true);
      if (repeat != null) {
        out().println("seconds = " + BigDecimal.valueOf(seconds).toPlainString());
      }
      if (profile) {
        out().println(cl.profile());
      }
      if (trace != null && !workbench.cycles) {
        cl.writeTrace(trace);
      }
    }
    return 0;
  }

  @Override
  boolean showsForms() {
    return repeat != null || explain || profile || dot != null || trace != null;
  }

  /** Trials leave no results, so these flags need an ordinary run after them. */
  private boolean asksForARun() {
    return !printed.isEmpty()
        || !saved.isEmpty()
        || repeat != null
        || explain
        || profile
        || dot != null
        || (trace != null && !workbench.cycles);
  }

  private void show(Data data, Predicate<String> wanted) throws IOException {
    printed.stream().filter(wanted).forEach(name -> data.print(name, out()));
    for (String flag : saved) {
      String[] parts = Data.split("--save", flag);
      if (wanted.test(parts[0])) {
        data.save(parts[0], Path.of(parts[1]));
      }
    }
  }

  private static void requireWritable(Path file) {
    if (Files.isDirectory(file) || !Files.isDirectory(file.toAbsolutePath().resolveSibling(""))) {
      throw new WrongUsage(
          "cannot write "
              + file
              + ": "
              + (Files.isDirectory(file) ? "it is a folder" : "its folder does not exist"));
    }
  }

  /** Returns the program as the device's compiler sees it, for its structs. A binary has none. */
  private Unit parsed() {
    if (unit == null) {
      Options options = source.options(where.fallback);
      Unit read =
          SourceFlags.isBinary(file)
              ? null
              : DeviceFlags.withTarget(
                      Devices.choose(races && RaceCheck.isInside() ? "oclgrind" : where.device),
                      target ->
                          DeepStack.call(() -> Source.read(SourceFile.read(file), options, target)))
                  .unit();
      unit = Objects.requireNonNullElse(read, new Unit(List.of()));
    }
    return unit;
  }

  private Duration timeout() {
    return Duration.ofNanos(Math.max(1, (long) (timeout * 1e9)));
  }

  private Sluice.Builder builder() {
    Sluice.Builder builder = where.builder().timeout(timeout());
    if (unchecked && (checked || debug || finite)) {
      throw new UsageException("--unchecked does not go with --checked, --debug or --debug-finite");
    }
    // Oclgrind makes these checks itself, and would see Sluice's own as races.
    builder = unchecked || (races && !checked) ? builder.unchecked() : builder;
    builder = debug ? builder.debug() : builder;
    builder = finite ? builder.debugFinite() : builder;
    builder = races ? builder.device("oclgrind") : builder;
    builder = trace != null || profile || explain ? builder.profiling() : builder;
    try {
      return queueBytes != null ? builder.deviceQueueBytes(queueBytes) : builder;
    } catch (UsageException e) {
      throw new WrongUsage("--queue-bytes: " + e.getMessage());
    }
  }

  private static void runOnce(Command all, @Nullable Workbench bench) {
    Event launched = all.launch();
    if (bench == null) {
      launched.await();
      return;
    }
    try {
      launched.await();
      bench.settle();
    } finally {
      // The taps of a launch that still waits could not be read.
      launched.cancel();
    }
  }

  /**
   * Returns the median time of the repeats. The plan and the taps are shown even if the launches
   * fail.
   */
  private double run(
      Sluice cl, Launches commands, ProgressLine progress, Data data, @Nullable Workbench bench)
      throws IOException {
    Command all = commands.all;
    progress.follow("running", cl);
    double[] seconds = new double[repeat == null ? 0 : repeat];
    try {
      if (explain && bench == null) {
        commands.runKeepingPlans();
      } else {
        runOnce(all, bench);
      }
      for (int i = 0; i < seconds.length; i++) {
        progress.follow("repeat " + (i + 1) + " of " + seconds.length, cl);
        if (bench != null) {
          data.feed(bench);
        }
        long start = System.nanoTime();
        runOnce(all, bench);
        seconds[i] = (System.nanoTime() - start) / 1e9;
      }
    } catch (SluiceException e) {
      progress.clear();
      try {
        show(data, data::isTap);
      } catch (SluiceException alsoFailed) {
        e.addSuppressed(alsoFailed);
      }
      throw e;
    } finally {
      progress.clear();
      if (explain) {
        commands.plans().forEach(out()::println);
      }
      if (dot != null) {
        Files.writeString(dot, all.explain().toDot());
      }
    }
    Arrays.sort(seconds);
    return seconds.length == 0
        ? 0
        : (seconds[seconds.length / 2] + seconds[(seconds.length - 1) / 2]) / 2;
  }
}
