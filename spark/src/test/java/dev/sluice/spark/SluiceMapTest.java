package dev.sluice.spark;

import static dev.sluice.type.ElementType.LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.DeviceBuffer;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.type.DeviceInfo;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.resource.ResourceInformation;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Needs PoCL, which is the best device, and Intel's emulator, which Spark assigns as an FPGA. */
@Timeout(240)
class SluiceMapTest {
  private static final int ROWS = 20_000;

  private static List<Long> squares(Sluice cl, Program program, List<Long> rows) {
    DeviceBuffer<long[]> x = cl.upload(rows.stream().mapToLong(Long::longValue).toArray());
    DeviceBuffer<long[]> y = cl.buffer(LONG, rows.size());
    cl.pipeline(
            program.kernel("feed").args(x, rows.size()),
            program.kernel("square").args(y, rows.size()))
        .launch();
    return LongStream.of(y.read()).boxed().toList();
  }

  private static List<Long> inThisJvm(SluiceMap<Long, Long> map, int rows) {
    List<Long> results = new ArrayList<>();
    map.call(LongStream.range(0, rows).iterator()).forEachRemaining(results::add);
    return results;
  }

  private static void note(String folder, String line) {
    try {
      Files.writeString(
          Path.of(folder, "" + ProcessHandle.current().pid()),
          line + "\n",
          StandardOpenOption.CREATE,
          StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Each executor notes its builds and batches in a file of its own, and waits in its second batch
   * until the test has struck.
   */
  private static SluiceMap<Long, Long> observed(String folder, String go) {
    return SluiceMap.<Long, Long>of(
            cl -> {
              note(folder, "built on " + cl.device().kind());
              return cl.programResource("squares.cl");
            },
            (cl, program, rows) -> {
              note(folder, "batch");
              while (lines(new File(folder, "" + ProcessHandle.current().pid())).size() > 2
                  && !new File(go).exists()) {
                LockSupport.parkNanos(20_000_000);
              }
              return squares(cl, program, rows);
            })
        .batchSize(1_000);
  }

  private static List<String> lines(File file) {
    try {
      return Files.readAllLines(file.toPath());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static SparkSession cluster() throws IOException {
    Path home = Path.of(System.getenv("SPARK_HOME"));
    Files.createDirectories(home.resolve("jars"));
    return SparkSession.builder()
        .master("local-cluster[2,1,1024]")
        .config("spark.ui.enabled", false)
        .config("spark.sql.warehouse.dir", home.resolve("warehouse").toString())
        .config("spark.executor.extraClassPath", System.getProperty("java.class.path"))
        .config("spark.executor.extraJavaOptions", "-XX:TieredStopAtLevel=1")
        .config("spark.resources.discoveryPlugin", DeviceDiscovery.class.getName())
        .config("spark.worker.resource.fpga.amount", 1)
        .config("spark.executor.resource.fpga.amount", 1)
        .config("spark.task.resource.fpga.amount", 1)
        .getOrCreate();
  }

  @Test
  void aJobOutlivesAnExecutorAndGivesTheResultOfOneJvm(@TempDir Path scratch) throws Exception {
    File notes = Files.createDirectory(scratch.resolve("notes")).toFile();
    Path go = scratch.resolve("go");
    SparkSession spark = cluster();
    try {
      SluiceMap<Long, Long> map = observed(notes.toString(), go.toString());
      CompletableFuture<List<Long>> job =
          CompletableFuture.supplyAsync(
              () -> spark.range(0, ROWS, 1, 6).mapPartitions(map, Encoders.LONG()).collectAsList());
      while (!job.isDone()
          && Stream.of(notes.listFiles()).filter(file -> lines(file).size() > 2).count() < 2) {
        Thread.sleep(20);
      }
      assertThat(job).isNotDone();
      long victim = Long.parseLong(notes.list()[0]);
      ProcessHandle executor =
          ProcessHandle.current()
              .descendants()
              .filter(child -> child.pid() == victim)
              .findFirst()
              .orElseThrow();
      executor.destroyForcibly();
      executor.onExit().get();
      Files.createFile(go);

      assertThat(
              job.get()
                  .equals(
                      inThisJvm(
                          SluiceMap.of(
                              cl -> cl.programResource("squares.cl"), SluiceMapTest::squares),
                          ROWS)))
          .isTrue();
      assertThat(job.get().get(ROWS - 1)).isEqualTo((ROWS - 1L) * (ROWS - 1));
      assertThat(notes.listFiles())
          .hasSizeGreaterThanOrEqualTo(2)
          .allSatisfy(
              file ->
                  assertThat(lines(file))
                      .filteredOn(line -> line.startsWith("built"))
                      .containsExactly("built on FPGA"));
    } finally {
      spark.stop();
    }
  }

  @Test
  void batchesMayGiveNothingAndLeaveNothingOpen() {
    List<DeviceBuffer<long[]>> made = new ArrayList<>();
    SluiceMap<Long, Long> map =
        SluiceMap.<Long, Long>of(
                cl -> cl.programResource("squares.cl"),
                (cl, program, rows) -> {
                  made.add(cl.buffer(LONG, 1));
                  return rows.get(0) == 2 ? List.of() : squares(cl, program, rows);
                })
            .batchSize(2);
    assertThat(inThisJvm(map, 5)).containsExactly(0L, 1L, 16L);
    assertThat(inThisJvm(map, 0)).isEmpty();
    assertThat(made)
        .hasSize(3)
        .allSatisfy(buffer -> assertThatThrownBy(buffer::read).hasMessageContaining("closed"));
  }

  @Test
  void anAddressThatOpenClLacksIsNamed() {
    assertThat(ExecutorDevice.assigned(Map.of()).kind()).isEqualTo(DeviceInfo.Kind.CPU);
    assertThatThrownBy(
            () ->
                ExecutorDevice.assigned(
                    Map.of("fpga", new ResourceInformation("fpga", new String[] {"acl7"}))))
        .hasMessageContaining("'acl7'")
        .hasMessageContaining("discoveryPlugin");
  }

  @Test
  void theManualsExamplesCompile(@TempDir Path folder) throws IOException {
    String[] parts = Files.readString(Path.of("../docs/spark.md")).split("```(java)?");
    Path source =
        Files.writeString(
            folder.resolve("Example.java"),
            """
            import dev.sluice.*; import dev.sluice.spark.*; import java.util.stream.*; import org.apache.spark.sql.*;
            import static dev.sluice.type.ElementType.*;
            class Example {
              Dataset<Float> boxed(Dataset<Float> amounts) { %s return scored; }
              Dataset<Row> columns(Dataset<Row> orders) { %s return scored; }
            }
            """
                .formatted(parts[1], parts[3]));
    assertThat(
            javax.tools.ToolProvider.getSystemJavaCompiler()
                .run(
                    null,
                    null,
                    null,
                    "-proc:none",
                    "-cp",
                    System.getProperty("java.class.path"),
                    source.toString()))
        .isZero();
  }
}
