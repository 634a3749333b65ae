package dev.sluice.generated;

import dev.sluice.generated.Outcome.Fault;
import dev.sluice.generated.Outcome.Kind;
import dev.sluice.generated.design.Design;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Has a {@link Worker} check designs, and starts a new one after a crash or a hang. */
final class WorkerProcess implements AutoCloseable {
  private static final long LONGEST_STEP_SECONDS = 150;

  /** PoCL unloads no kernel, and its cache only grows. */
  private static final int DESIGNS_OF_A_PROCESS = 150;

  private final boolean nativeOracle;
  private Process process;
  private Path folder;
  private ObjectOutputStream designs;
  private ObjectInputStream answers;
  private int served;

  WorkerProcess(boolean nativeOracle) {
    this.nativeOracle = nativeOracle;
  }

  private void start() throws IOException {
    folder = Files.createTempDirectory("generated");
    ProcessBuilder builder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:+DisplayVMOutputToStderr",
                "-XX:-CreateCoredumpOnCrash",
                "-XX:ErrorFile=" + folder.resolve("crash"),
                "-Xlog:disable",
                "-Xmx2g",
                "-ea",
                "-Djava.io.tmpdir=" + folder,
                "-cp",
                System.getProperty("java.class.path"),
                Worker.class.getName(),
                nativeOracle ? Worker.NATIVE : "")
            .redirectError(folder.resolve("errors").toFile());
    builder.environment().put("POCL_CACHE_DIR", folder.resolve("pocl").toString());
    builder.environment().put("SLUICE_CACHE", folder.resolve("cache").toString());
    // The sizes of batches depend on the cores, and a seed should fail on any machine alike.
    builder.environment().putIfAbsent("POCL_MAX_PTHREAD_COUNT", "2");
    builder.environment().putIfAbsent("SLUICE_DEVICE", nativeOracle ? "fpga" : "cpu");
    process = builder.start();
    designs = new ObjectOutputStream(process.getOutputStream());
    answers = null;
    served = 0;
  }

  /** To confirm a wrong value is to build the oracle again, with the driver's optimiser. */
  Outcome check(Design design, boolean confirm) {
    Fault ifDead = new Fault(Kind.NO_ORACLE, Outcome.ANY_JOB, "the worker's start");
    Map<String, byte[]> expected = Map.of();
    CompletableFuture<Void> deadline = new CompletableFuture<>();
    try {
      if (process == null) {
        start();
      }
      deadline = killLater();
      designs.writeObject(design);
      designs.writeBoolean(confirm);
      designs.reset();
      designs.flush();
      answers = answers == null ? new ObjectInputStream(process.getInputStream()) : answers;
      while (true) {
        Object answer = answers.readObject();
        deadline.cancel(false);
        if (answer instanceof Outcome outcome) {
          // A kernel that hangs, or a native autorun kernel, keeps its core until the process ends.
          if (nativeOracle
              || ++served == DESIGNS_OF_A_PROCESS
              || outcome.faults().stream().anyMatch(fault -> fault.kind() == Kind.HUNG)) {
            close();
          }
          return new Outcome(outcome.faults(), outcome.forms(), expected);
        }
        ifDead = answer instanceof Fault fault ? fault : ifDead;
        expected = answer instanceof Worker.Expected oracle ? oracle.buffers() : expected;
        deadline = killLater();
      }
    } catch (IOException | ClassNotFoundException e) {
      boolean hung = !deadline.cancel(false);
      Kind kind = hung && ifDead.kind() == Kind.DIED ? Kind.HUNG : ifDead.kind();
      String message =
          (hung ? "no end of " : "the process ended in ") + ifDead.message() + lastWords();
      close();
      return new Outcome(List.of(new Fault(kind, ifDead.job(), message)), Map.of(), expected);
    }
  }

  /**
   * The result is complete once the process is being killed, and cancelling it spares the process.
   */
  private CompletableFuture<Void> killLater() {
    CompletableFuture<Void> deadline = new CompletableFuture<>();
    deadline
        .completeOnTimeout(null, LONGEST_STEP_SECONDS, TimeUnit.SECONDS)
        .thenRun(process::destroyForcibly);
    return deadline;
  }

  private String lastWords() {
    StringBuilder words = new StringBuilder();
    try {
      if (process.waitFor(5, TimeUnit.SECONDS)) {
        words.append(", with status ").append(process.exitValue());
      }
      for (Path file : List.of(folder.resolve("errors"), folder.resolve("crash"))) {
        if (Files.exists(file)) {
          words.append(
              Files.readAllLines(file, StandardCharsets.ISO_8859_1).stream()
                  .filter(
                      line ->
                          line.matches(
                              "(?i)# +(SIG|C ).*|[^#]{0,200}(assert|exception"
                                  + " in|error:|abort|corrupt).{0,200}"))
                  .limit(3)
                  .map(line -> "\n" + line)
                  .collect(Collectors.joining()));
        }
      }
    } catch (IOException | InterruptedException e) {
      words.append('\n').append(e);
    }
    return words.toString();
  }

  @Override
  public void close() {
    if (process == null) {
      return;
    }
    process.destroyForcibly().onExit().join();
    process = null;
    try (Stream<Path> files = Files.walk(folder)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
