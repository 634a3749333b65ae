package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.INT;

import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Pipe;
import dev.sluice.Program;
import dev.sluice.Scope;
import dev.sluice.Sluice;
import dev.sluice.type.ElementType;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The designs and the samples' kernels with their checks, against themselves unchecked. Both must
 * give the same bytes.
 */
final class CheckedMode {
  private static final List<String> VARIANTS =
      Stream.concat(
              Stream.of(Design.values()).map(Design::file),
              Stream.of(
                  "denoise",
                  "edges",
                  "flow",
                  "quicksort",
                  "search",
                  "gather",
                  "lookup",
                  "sparse",
                  "histogram",
                  "launches",
                  "windows"))
          .toList();

  private static final int GROUP = 64;

  /** Work that waits for its end, and where it leaves its result. */
  private record Job(Runnable run, DeviceBuffer<?> result) {
    Job(Command command, DeviceBuffer<?> result) {
      this(() -> command.launch().await(), result);
    }
  }

  private final String variant;

  private CheckedMode(String variant) {
    this.variant = variant;
  }

  static void run(Predicate<String> isWanted) {
    VARIANTS.stream()
        .filter(name -> isWanted.test("checked-" + name))
        .forEach(name -> new CheckedMode(name).measure());
  }

  @SuppressWarnings("try") // The scopes only keep the buffers.
  private void measure() {
    try (Sluice unchecked =
            Sluice.builder()
                .device(Checks.device())
                .timeout(Duration.ofMinutes(1))
                .unchecked()
                .open();
        Sluice checked = Checks.open();
        Scope plainBuffers = unchecked.scope();
        Scope checkedBuffers = checked.scope()) {
      Job baseline = job(unchecked);
      Job job = job(checked);
      baseline.run.run();
      job.run.run();
      if (!Objects.deepEquals(job.result.read(), baseline.result.read())) {
        throw new IllegalStateException(variant + " differs with checks");
      }
      double[] seconds = InTurns.seconds(baseline.run, job.run);
      System.out.printf(
          Locale.ROOT,
          "%-18s %22.3f %22.3f %7.2f%n",
          "checked-" + variant,
          1e3 * seconds[0],
          1e3 * seconds[1],
          seconds[0] / seconds[1]);
    }
  }

  private Job job(Sluice cl) {
    int side = Checks.isGpu() ? 2048 : 512;
    int indexes = Checks.isGpu() ? 1 << 27 : 1 << 22;
    return switch (variant) {
      case "denoise" -> denoise(cl, side);
      case "edges" -> edges(cl, 4 * side);
      case "flow" -> flow(cl, side / 2);
      case "quicksort" -> quicksort(cl, 100_000);
      case "search" -> search(cl, side * side);
      case "gather" -> gather(cl, indexes, indexes / 4);
      case "lookup" -> gather(cl, indexes, 1024);
      case "sparse" -> sparse(cl, indexes / 8);
      case "histogram" -> histogram(cl, indexes);
      case "launches" ->
          launches(cl, cl.programResource("benchmarks/plain.cl").build().kernel("step_towards"));
      case "windows" -> launches(cl, indexed(cl, "window"));
      default -> {
        Design design = Design.valueOf(variant.toUpperCase(Locale.ROOT));
        Design.Forms forms = design.on(cl, design.scale());
        yield new Job(() -> forms.channels().launch().await(), forms.result());
      }
    };
  }

  private static KernelCall indexed(Sluice cl, String kernel) {
    return cl.programResource("benchmarks/indexed.cl").build().kernel(kernel);
  }

  private static DeviceBuffer<int[]> indexes(Sluice cl, long count, int bound) {
    return cl.upload(new SplittableRandom(1).ints(count, 0, bound).toArray());
  }

  private Job gather(Sluice cl, int count, int table) {
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, count);
    return new Job(
        indexed(cl, variant)
            .args(cl.upload(Checks.random(table)), indexes(cl, count, table), y)
            .over(count),
        y);
  }

  private static Job sparse(Sluice cl, int rows) {
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, rows);
    return new Job(
        indexed(cl, "sparse")
            .args(
                cl.upload(IntStream.rangeClosed(0, rows).map(row -> 8 * row).toArray()),
                indexes(cl, 8L * rows, rows),
                cl.upload(Checks.random(8 * rows)),
                cl.upload(Checks.random(rows)),
                y)
            .over(rows),
        y);
  }

  private static Job histogram(Sluice cl, int count) {
    DeviceBuffer<int[]> bins = cl.buffer(INT, 4096);
    return new Job(indexed(cl, "histogram").args(indexes(cl, count, 4096), bins).over(count), bins);
  }

  /** Small launches, each with another last argument. */
  private static Job launches(Sluice cl, KernelCall kernel) {
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, GROUP);
    KernelCall call =
        kernel
            .args(y, cl.upload(Checks.random(GROUP + Launches.COUNT)), 0)
            .over(GROUP)
            .groupSize(GROUP);
    return new Job(
        () -> {
          for (int i = 1; i < Launches.COUNT; i++) {
            call.arg(2, i).launch();
          }
          call.launch().await();
        },
        y);
  }

  private static Job denoise(Sluice cl, int side) {
    Program program =
        cl.programResource("kernels/samples/denoise.cl")
            .define("TAU", 0.25f)
            .define("WEIGHT", 0.1f)
            .build();
    float[] noisy = Checks.random(side * side);
    DeviceBuffer<float[]> smooth = cl.upload(noisy);
    Object[] fields = Stream.generate(() -> cl.buffer(FLOAT, noisy.length)).limit(3).toArray();
    Command iteration =
        cl.sequence(
            program.kernel("gradient").args(smooth, fields[0], fields[1]).over(side, side),
            program.kernel("divergence").args(fields).over(side, side),
            program.kernel("update").args(cl.upload(noisy), fields[2], smooth).over(side, side));
    return new Job(cl.sequence(Collections.nCopies(100, iteration)), smooth);
  }

  private static Job edges(Sluice cl, int side) {
    Program program =
        cl.programResource("kernels/samples/edges.cl")
            .define("WIDTH", side)
            .define("HEIGHT", side)
            .build();
    DeviceBuffer<float[]> edges = cl.buffer(FLOAT, (long) side * side);
    return new Job(
        cl.pipeline(
            program.kernel("load").args(cl.upload(Checks.random(3 * side * side))),
            program.kernel("sobel"),
            program.kernel("store").args(edges)),
        edges);
  }

  private static Job flow(Sluice cl, int side) {
    String real = cl.device().extensions().contains("cl_khr_fp64") ? "double" : "float";
    DeviceBuffer<?> flow = cl.buffer(ElementType.named(real + 2).orElseThrow(), (long) side * side);
    float[] first = Checks.random(side * side);
    float[] second = new float[first.length];
    System.arraycopy(first, 0, second, 1, first.length - 1);
    return new Job(
        cl.programResource("kernels/samples/flow.cl")
            .build()
            .kernel("solve")
            .args(
                cl.upload(first),
                cl.upload(second),
                flow,
                cl.buffer(ElementType.named(real + 4).orElseThrow(), (long) side * side),
                4,
                30)
            .over(side, side),
        flow);
  }

  private static Job quicksort(Sluice cl, int count) {
    Program program = cl.programResource("kernels/samples/quicksort.cl").build();
    Pipe<int[]> blocks = cl.pipe(INT, count);
    DeviceBuffer<int[]> sorted = cl.buffer(INT, count);
    return new Job(
        cl.sequence(
            program
                .kernel("load")
                .args(cl.upload(Checks.integers(count, 1 << 30)), count, blocks)
                .over((count + GROUP - 1L) / GROUP * GROUP)
                .groupSize(GROUP),
            program
                .kernel("sort")
                .args(blocks, sorted, cl.buffer(INT, count), count, 0)
                .over(GROUP)
                .groupSize(GROUP)),
        sorted);
  }

  private static Job search(Sluice cl, int nodes) {
    Program program = cl.programResource("kernels/samples/breadth_first.cl").build();
    DeviceBuffer<int[]> starts =
        cl.upload(IntStream.rangeClosed(0, nodes).map(node -> 8 * node).toArray());
    DeviceBuffer<int[]> targets = indexes(cl, 8L * nodes, nodes);
    DeviceBuffer<int[]> unseen =
        cl.upload(IntStream.range(0, nodes).map(node -> node == 0 ? 0 : -1).toArray());
    DeviceBuffer<int[]> distances = cl.buffer(INT, nodes);
    List<Pipe<int[]>> frontiers = List.of(cl.pipe(INT, nodes), cl.pipe(INT, nodes));
    return new Job(
        () -> {
          cl.copy(unseen, distances).launch();
          frontiers.get(0).write(new int[] {0});
          long size = 1;
          for (int level = 1; size > 0; level++) {
            Pipe<int[]> next = frontiers.get(level % 2);
            program
                .kernel("expand")
                .args(starts, targets, distances, level, frontiers.get(1 - level % 2), next)
                .over((size + GROUP - 1) / GROUP * GROUP)
                .groupSize(GROUP)
                .launch();
            size = next.count();
          }
        },
        distances);
  }
}
