package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.UINT;

import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.type.ElementType;
import java.util.List;
import java.util.Locale;

/**
 * FPGA designs, each with plain kernels that give the same bytes. A scale multiplies the size of
 * its stream.
 */
enum Design {
  FFT(65_536, "points", 2048, 64),
  HEAT(4 * 131_072, "cell updates", 2048, 64),
  CORNER_TURN(262_144, "elements", 1024, 64),
  ROW_SUMS(262_144, "terms", 1024, 128),
  SYSTOLIC(2L * 64 * 512 * 256, "operations", 256, 8),
  PULSES(262_144, "samples", 512, 32),
  HASH_CHAIN(262_144, "words", 32, 8);

  /** A design's two forms on one device, with their inputs made. Both write the result. */
  record Forms(Pipeline channels, Command plain, DeviceBuffer<?> result) {}

  final long work;
  final String unit;
  private final int gpuScale;
  private final int cpuScale;

  Design(long work, String unit, int gpuScale, int cpuScale) {
    this.work = work;
    this.unit = unit;
    this.gpuScale = gpuScale;
    this.cpuScale = cpuScale;
  }

  String file() {
    return name().toLowerCase(Locale.ROOT);
  }

  int scale() {
    return Checks.isGpu() ? gpuScale : cpuScale;
  }

  /** Returns whether its plain kernel is one work-item, which belongs on a CPU. */
  boolean isSequential() {
    return this == PULSES || this == HASH_CHAIN;
  }

  Forms on(Sluice cl, int k) {
    Program p = cl.programResource("benchmarks/designs/" + file() + ".cl").build();
    int n = 262_144 * k;
    return switch (this) {
      case FFT -> {
        DeviceBuffer<?> x = cl.buffer(vector("float2"), 65_536L * k);
        DeviceBuffer<?> turn = cl.buffer(vector("float2"), 512);
        DeviceBuffer<?> y = cl.buffer(vector("float2"), 65_536L * k);
        p.kernel("make").args(x, turn).over(65_536L * k).launch();
        yield new Forms(
            cl.pipeline(
                p.kernel("gather").args(x).over(16_384L * k).groupSize(256),
                p.kernel("transform").args(turn, 16 * k),
                p.kernel("unscramble").args(y).over(4096L * k).groupSize(256)),
            p.kernel("plain").args(x, turn, y).over(16_384L * k).groupSize(256),
            y);
      }
      case HEAT -> {
        DeviceBuffer<?> x = made(cl, p, FLOAT, n / 2);
        DeviceBuffer<?> spare = cl.buffer(FLOAT, n / 2);
        DeviceBuffer<?> y = cl.buffer(FLOAT, n / 2);
        List<KernelCall> steps =
            List.of(List.of(x, spare), List.of(spare, y), List.of(y, spare), List.of(spare, y))
                .stream()
                .map(
                    pair ->
                        p.kernel("plain")
                            .args(pair.get(0), pair.get(1), 0.125f)
                            .over(2048, 64L * k))
                .toList();
        yield new Forms(
            cl.pipeline(
                p.kernel("settle").args(64 * k, 0.125f),
                p.kernel("fetch").args(x).over(n / 16),
                p.kernel("deposit").args(y).over(n / 16)),
            cl.sequence(steps),
            y);
      }
      case CORNER_TURN -> {
        DeviceBuffer<?> x = made(cl, p, UINT, n);
        DeviceBuffer<?> y = cl.buffer(UINT, n);
        yield new Forms(
            cl.pipeline(
                p.kernel("load").args(x, 64 * k),
                p.kernel("turn").args(64 * k),
                p.kernel("store").args(y, 64 * k)),
            p.kernel("plain").args(x, y).over(n),
            y);
      }
      case ROW_SUMS -> {
        DeviceBuffer<?> x = made(cl, p, FLOAT, n);
        DeviceBuffer<?> weights = made(cl, p, FLOAT, 1024);
        DeviceBuffer<?> y = cl.buffer(FLOAT, n / 1024);
        yield new Forms(
            cl.pipeline(
                p.kernel("stream").args(x, n / 4),
                p.kernel("project").args(weights, n / 1024),
                p.kernel("keep").args(y, n / 1024)),
            p.kernel("plain").args(x, weights, y).over(n / 1024),
            y);
      }
      case SYSTOLIC -> {
        DeviceBuffer<?> a = made(cl, p, vector("float8"), 4096 * k);
        DeviceBuffer<?> b = made(cl, p, vector("float8"), 16_384);
        DeviceBuffer<?> y = cl.buffer(FLOAT, 16_384L * k);
        yield new Forms(
            cl.pipeline(
                p.kernel("feed_rows").args(a, 2 * k),
                p.kernel("feed_columns").args(b, 2 * k),
                p.kernel("collect").args(y, 2 * k)),
            p.kernel("plain").args(a, b, y).over(64, 16L * k).groupSize(16, 16),
            y);
      }
      case PULSES -> {
        DeviceBuffer<?> x = made(cl, p, FLOAT, n);
        DeviceBuffer<?> y = cl.buffer(vector("uint2"), n / 4);
        yield new Forms(
            cl.pipeline(
                p.kernel("listen").args(x, n),
                p.kernel("smooth").args(n),
                p.kernel("detect").args(n, 0.5f, 0.1f),
                p.kernel("record").args(y)),
            p.kernel("plain").args(x, y, n, 0.5f, 0.1f),
            y);
      }
      case HASH_CHAIN -> {
        DeviceBuffer<?> x = made(cl, p, UINT, n);
        DeviceBuffer<?> y = cl.buffer(UINT, n);
        yield new Forms(
            cl.pipeline(
                p.kernel("first").args(x, n),
                p.kernel("second").args(n),
                p.kernel("third").args(n),
                p.kernel("fourth").args(y, n)),
            p.kernel("plain").args(x, y, n),
            y);
      }
    };
  }

  private static ElementType<?> vector(String name) {
    return ElementType.named(name).orElseThrow();
  }

  private static DeviceBuffer<?> made(
      Sluice cl, Program program, ElementType<?> type, int elements) {
    DeviceBuffer<?> buffer = cl.buffer(type, elements);
    program.kernel("make").args(buffer).over(elements).launch();
    return buffer;
  }
}
