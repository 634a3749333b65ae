package dev.sluice.cli;

import dev.sluice.error.NoDeviceException;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.type.Diagnostic;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs a job again in a process whose only driver is Oclgrind, and puts its findings at the user's
 * lines.
 */
final class RaceCheck {
  private static final String LOG_VARIABLE = "OCLGRIND_LOG";
  private static final String INSIDE = "SLUICE_UNDER_OCLGRIND";
  private static final int LATE = 124;
  private static final Pattern WORK_ITEM = Pattern.compile("Global\\((\\d+),(\\d+),(\\d+)\\)");
  private static final Pattern PLACE = Pattern.compile("At line (\\d+) \\(column \\d+\\) of (.*):");

  private RaceCheck() {}

  static boolean isInside() {
    return System.getenv(INSIDE) != null;
  }

  /** Ends this process with the one that started it. */
  @SuppressWarnings("FutureReturnValueIgnored") // Halting cannot fail.
  static void followParent() {
    ProcessHandle.current()
        .parent()
        .ifPresent(parent -> parent.onExit().thenRun(() -> Runtime.getRuntime().halt(LATE)));
  }

  /**
   * Oclgrind runs a kernel inside a driver call, which no deadline interrupts. So this ends the
   * process, unless it is cancelled in time.
   */
  static CompletableFuture<Void> endAfter(Duration timeout) {
    return CompletableFuture.runAsync(
        () -> Runtime.getRuntime().halt(LATE),
        CompletableFuture.delayedExecutor(timeout.toNanos(), TimeUnit.NANOSECONDS));
  }

  static int run(Path source, List<String> arguments, PrintWriter out, PrintWriter err)
      throws IOException, InterruptedException {
    Path library =
        Stream.of("/usr/lib/oclgrind", "/usr/lib", "/usr/lib64", "/usr/local/lib")
            .map(folder -> Path.of(folder, "liboclgrind-rt-icd.so"))
            .filter(Files::exists)
            .findFirst()
            .orElseThrow(
                () -> new NoDeviceException("--races needs Oclgrind: apt-get install oclgrind"));
    Path folder = Files.createTempDirectory("sluice-races");
    try {
      Files.writeString(folder.resolve("oclgrind.icd"), library + "\n");
      List<String> command =
          new ArrayList<>(
              List.of(
                  Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                  "--enable-native-access=ALL-UNNAMED",
                  "-XX:+UseSerialGC",
                  "-XX:TieredStopAtLevel=1",
                  "-cp",
                  System.getProperty("java.class.path"),
                  Main.class.getName()));
      command.addAll(arguments);
      ProcessBuilder process =
          new ProcessBuilder(command)
              .redirectOutput(folder.resolve("out").toFile())
              .redirectError(folder.resolve("err").toFile());
      process
          .environment()
          .putAll(
              Map.of(
                  "OCL_ICD_VENDORS",
                  folder.toString(),
                  INSIDE,
                  "1",
                  "OCLGRIND_BUILD_OPTIONS",
                  "-cl-opt-disable",
                  "OCLGRIND_DATA_RACES",
                  "1",
                  "OCLGRIND_UNINITIALIZED",
                  "1",
                  LOG_VARIABLE,
                  folder.resolve("log").toString()));
      Process child = process.start();
      int status;
      try {
        status = child.waitFor();
      } finally {
        child.destroyForcibly();
      }
      out.print(text(folder.resolve("out")));
      err.print(text(folder.resolve("err")));
      Set<String> findings = findings(text(folder.resolve("log")), source);
      findings.forEach(err::println);
      if (status == LATE) {
        err.println(
            "error: the deadline has passed; what Oclgrind had found by then is shown above");
      }
      return status > Main.NO_DEVICE || !findings.isEmpty() ? Main.FAULT : status;
    } finally {
      for (String name : List.of("oclgrind.icd", "out", "err", "log", "")) {
        Files.deleteIfExists(folder.resolve(name));
      }
    }
  }

  private static String text(Path file) throws IOException {
    return Files.exists(file) ? new String(Files.readAllBytes(file), Charset.defaultCharset()) : "";
  }

  /**
   * A report starts with a line that is not indented. Reports that differ only in their work-items
   * count once.
   */
  private static Set<String> findings(String log, Path source) {
    Map<String, String> found = new LinkedHashMap<>();
    for (String report : log.split("\n(?=\\S)", -1)) {
      String what =
          report
              .strip()
              .lines()
              .findFirst()
              .orElse("")
              .replaceAll("( at( \\w+ memory)?)? address \\w+", "");
      List<Position> places =
          PLACE
              .matcher(report)
              .results()
              .map(place -> position(place.group(2), Integer.parseInt(place.group(1)), source))
              .toList();
      // Sluice copies captures byte by byte, with their padding.
      boolean padding =
          what.startsWith("Uninitialized value written")
              && report.contains("kernels/sluice/enqueue.cl");
      if (!what.isEmpty() && !what.startsWith("Oclgrind: ") && !padding) {
        String message =
            what.replace("Invalid", "out-of-bounds or invalid").replace("nitialized", "nitialised");
        List<String> items =
            WORK_ITEM
                .matcher(report)
                .results()
                .map(
                    id ->
                        id.group(1)
                            + (id.group(2).equals("0") && id.group(3).equals("0")
                                ? ""
                                : "," + id.group(2) + "," + id.group(3)))
                .toList();
        String finding =
            places.isEmpty()
                ? "error: " + message
                : places
                    .get(0)
                    .diagnostic(
                        Diagnostic.Severity.ERROR,
                        message,
                        places.stream()
                            .skip(1)
                            .map(other -> "the other access is at " + other)
                            .toArray(String[]::new))
                    .toString();
        found.putIfAbsent(
            finding,
            finding
                + (items.isEmpty()
                    ? ""
                    : "\nnote: first seen in the work-item"
                        + (items.size() > 1 ? "s " : " ")
                        + String.join(" and ", items)));
      }
    }
    return new LinkedHashSet<>(found.values());
  }

  private static Position position(String name, int line, Path source) {
    // Oclgrind drops the folders that a path shares with the working directory.
    Path found =
        Stream.iterate(Path.of("").toAbsolutePath(), Objects::nonNull, Path::getParent)
            .map(folder -> folder.resolve(name))
            .filter(Files::isRegularFile)
            .findFirst()
            .orElse(source);
    SourceFile file =
        name.startsWith("kernels/sluice/")
            ? SourceFile.resource(name).orElseThrow()
            : SourceFile.read(Files.isRegularFile(Path.of(name)) ? Path.of(name) : found);
    return new Position(
        file, line, file.line(line).length() - file.line(line).stripLeading().length() + 1);
  }
}
