package dev.sluice.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.sluice.Sluice;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.openjdk.jmh.util.Statistics;

/** Runs the comparisons whose names hold a text, and prints their ratios. */
public final class Report {
  /**
   * A benchmark class with the methods {@code baseline} and {@code sluice}, or with the latter
   * alone where only a rate counts.
   */
  private record Comparison(
      String name, Class<?> benchmark, String variant, double units, String unit, String needs) {}

  private static final List<Comparison> OTHERS =
      List.of(
          new Comparison(
              "denoise-512", Denoising.class, "512", 512 * 512 * 100.0, "pixel iterations", ""),
          new Comparison(
              "denoise-2048", Denoising.class, "2048", 2048 * 2048 * 100.0, "pixel iterations", ""),
          new Comparison(
              "denoise-4096",
              Denoising.class,
              "4096",
              4096 * 4096 * 100.0,
              "pixel iterations",
              "gpu"),
          new Comparison(
              "aparapi-512",
              AgainstAparapi.class,
              "512",
              512 * 512 * 100.0,
              "pixel iterations",
              ""),
          new Comparison(
              "aparapi-4096",
              AgainstAparapi.class,
              "4096",
              4096 * 4096 * 100.0,
              "pixel iterations",
              "gpu"),
          new Comparison("elementwise", Elementwise.class, "", Elementwise.SIZE, "elements", ""),
          new Comparison("edges", EdgeFilter.class, "", EdgeFilter.SIZE, "pixels", ""),
          new Comparison("fir", Fir.class, "", Fir.SIZE, "samples", "gpu"),
          new Comparison("second-build", SecondBuild.class, "", 1, "builds", ""),
          new Comparison(
              "emulator-state",
              AgainstEmulator.class,
              "state",
              AgainstEmulator.STREAMED,
              "elements",
              "Emulation"),
          new Comparison(
              "emulator-reply",
              AgainstEmulator.class,
              "reply",
              AgainstEmulator.REQUESTS,
              "requests",
              "Emulation"),
          new Comparison(
              "oclgrind",
              AgainstOclgrind.class,
              "",
              Math.pow(AgainstOclgrind.SIDE, 3),
              "multiply-adds",
              "Oclgrind"),
          new Comparison("stencil", Stencil.class, "", 2048 * 2048 * 100.0, "cell iterations", ""),
          new Comparison(
              "pipes-item",
              AgainstNativePipes.class,
              "item",
              AgainstNativePipes.PACKETS,
              "packets",
              "Intel(R) OpenCL"),
          new Comparison(
              "pipes-group",
              AgainstNativePipes.class,
              "group",
              AgainstNativePipes.PACKETS,
              "packets",
              "Intel(R) OpenCL"),
          new Comparison("pipes-rate", PipeRate.class, "", PipeRate.PACKETS, "packets", "gpu"),
          new Comparison("children", ChildTree.class, "", ChildTree.CHILDREN, "kernels", ""),
          new Comparison("launches-all", Launches.class, "all", Launches.COUNT, "launches", ""),
          new Comparison("launches-one", Launches.class, "one", Launches.COUNT, "launches", ""),
          new Comparison("batch-1k", Batches.class, "1024", 1024, "rows", ""),
          new Comparison("batch-8k", Batches.class, "8192", 8192, "rows", ""),
          new Comparison("batch-64k", Batches.class, "65536", 65_536, "rows", ""),
          new Comparison("serving-beside", Serving.class, "beside", 1, "requests", ""),
          new Comparison("serving-cancel", Serving.class, "cancel", 1, "requests", ""),
          new Comparison("serving-sizes", Serving.class, "sizes", 1, "requests", ""),
          new Comparison("front-end", FrontEnd.class, "", FrontEnd.LINES, "lines", ""),
          new Comparison("upload", Transfer.class, "upload", 4.0 * Transfer.SIZE, "bytes", "gpu"),
          new Comparison(
              "download", Transfer.class, "download", 4.0 * Transfer.SIZE, "bytes", "gpu"),
          new Comparison(
              "pinned-up",
              PinnedTransfer.class,
              "upload",
              4.0 * PinnedTransfer.SIZE,
              "bytes",
              "gpu"),
          new Comparison(
              "pinned-down",
              PinnedTransfer.class,
              "download",
              4.0 * PinnedTransfer.SIZE,
              "bytes",
              "gpu"),
          new Comparison("allocate", Allocating.class, "", 64 << 20, "bytes", "gpu"),
          new Comparison("reduce", Primitives.class, "reduce", Primitives.SIZE, "elements", "gpu"),
          new Comparison("scan", Primitives.class, "scan", Primitives.SIZE, "elements", "gpu"),
          new Comparison("sort", Primitives.class, "sort", Primitives.SIZE, "keys", "gpu"),
          new Comparison("atomic-sum", AtomicSum.class, "", AtomicSum.SIZE, "additions", ""),
          new Comparison("dot", DotProduct.class, "", DotProduct.SIZE, "elements", ""),
          new Comparison("top-ten", Queries.class, "10", Queries.SIZE, "elements", "gpu"),
          new Comparison("top-ten-read", Queries.class, "read", Queries.SIZE, "elements", "gpu"),
          new Comparison("top-thousand", Queries.class, "1000", Queries.SIZE, "elements", "gpu"),
          new Comparison(
              "histogram-floats", Queries.class, "floats", Queries.SIZE, "elements", "gpu"),
          new Comparison(
              "histogram-bytes", Queries.class, "bytes", Queries.SIZE, "elements", "gpu"),
          new Comparison("heap-ten", AgainstHeap.class, "10", AgainstHeap.SIZE, "elements", ""),
          new Comparison(
              "heap-thousand", AgainstHeap.class, "1000", AgainstHeap.SIZE, "elements", ""),
          new Comparison(
              "recorded-512",
              RecordedDenoising.class,
              "512",
              512 * 512 * 100.0,
              "pixel iterations",
              ""),
          new Comparison("solver-512", Solving.class, "512", 1, "systems", ""),
          new Comparison("solver-2048", Solving.class, "2048", 1, "systems", "gpu"),
          new Comparison(
              "stream-light", Streaming.class, "1", 4.0 * Streaming.SIZE, "bytes", "gpu"),
          new Comparison(
              "stream-heavy", Streaming.class, "5000", 4.0 * Streaming.SIZE, "bytes", "gpu"),
          new Comparison(
              "chains", Chains.class, "", Chains.CHAINS * Chains.LENGTH, "kernels", "gpu"));

  private Report() {}

  private static Stream<Comparison> designs() {
    return Stream.concat(
        Stream.of(Design.values())
            .map(
                design ->
                    new Comparison(
                        "design-" + design.file(),
                        Designs.class,
                        design.name(),
                        (double) design.work * design.scale(),
                        design.unit,
                        "")),
        Stream.of(Design.values())
            .map(
                design ->
                    new Comparison(
                        "first-" + design.file(),
                        FirstLaunch.class,
                        design.name(),
                        1,
                        "launches",
                        "")));
  }

  public static void main(String[] names) throws RunnerException {
    Predicate<String> isWanted =
        name -> names.length == 0 || Stream.of(names).anyMatch(name::contains);
    System.out.println("device: " + Checks.device() + "; Java " + Runtime.version());
    System.out.printf(
        Locale.ROOT,
        "%-18s %22s %22s %7s  %s%n",
        "work",
        "baseline, ms",
        "Sluice, ms",
        "ratio",
        "Sluice's rate");
    for (Comparison comparison : Stream.concat(designs(), OTHERS.stream()).toList()) {
      if (isWanted.test(comparison.name)) {
        boolean present =
            comparison.needs.equals("gpu")
                ? Checks.isGpu()
                : Sluice.devices().stream()
                    .anyMatch(device -> device.toString().contains(comparison.needs));
        System.out.println(
            present
                ? row(comparison)
                : String.format(
                    Locale.ROOT,
                    "%-18s not run: it needs the device '%s'",
                    comparison.name,
                    comparison.needs));
      }
    }
    CheckedMode.run(isWanted);
    if (isWanted.test(ManyThreads.NAME)) {
      ManyThreads.fork();
    }
    LiveStreams.run(isWanted);
  }

  private static String row(Comparison comparison) throws RunnerException {
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include(Pattern.quote(comparison.benchmark.getName() + "."))
            .timeUnit(TimeUnit.MILLISECONDS)
            .forks(Integer.getInteger("forks", 1))
            .warmupIterations(Integer.getInteger("warmups", 6))
            .warmupTime(TimeValue.milliseconds(500))
            .measurementIterations(7)
            .measurementTime(TimeValue.milliseconds(300))
            .timeout(TimeValue.minutes(2))
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT);
    if (comparison.benchmark == SecondBuild.class || comparison.benchmark == FirstLaunch.class) {
      options
          .mode(Mode.SingleShotTime)
          .forks(comparison.benchmark == SecondBuild.class ? 7 : 1)
          .warmupIterations(0)
          .measurementIterations(1);
    } else {
      options.mode(Mode.AverageTime);
    }
    Map<String, Statistics> times = new HashMap<>();
    for (RunResult result :
        new Runner(
                (comparison.variant.isEmpty()
                        ? options
                        : options.param("variant", comparison.variant))
                    .build())
            .run()) {
      times.put(result.getPrimaryResult().getLabel(), result.getPrimaryResult().getStatistics());
    }
    Statistics sluice = requireNonNull(times.get("sluice"));
    Statistics baseline = times.get("baseline");
    return String.format(
        Locale.ROOT,
        "%-18s %22s %22s %7s  %,.0f %s/s",
        comparison.name,
        baseline == null ? "-" : spread(baseline),
        spread(sluice),
        baseline == null
            ? "-"
            : String.format(
                Locale.ROOT, "%.2f", baseline.getPercentile(50) / sluice.getPercentile(50)),
        comparison.units / sluice.getPercentile(50) * 1e3,
        comparison.unit);
  }

  /** Returns the median, and half the range as a percentage of it. */
  private static String spread(Statistics times) {
    return String.format(
        Locale.ROOT,
        "%.3f +-%2.0f%%",
        times.getPercentile(50),
        50 * (times.getMax() - times.getMin()) / times.getPercentile(50));
  }
}
