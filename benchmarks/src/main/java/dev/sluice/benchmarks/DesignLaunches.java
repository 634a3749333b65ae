package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.SHORT;
import static dev.sluice.type.ElementType.UCHAR;
import static dev.sluice.type.ElementType.UINT;

import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.benchmarks.Design.Forms;
import dev.sluice.type.ElementType;
import java.util.List;
import java.util.stream.Stream;

/**
 * The buffers and launches of each {@link Design}, as the comments at the top of its file give
 * them.
 */
final class DesignLaunches {
  private final Sluice cl;
  private final Program p;

  /** The scale. */
  private final int k;

  /** The length of most streams. */
  private final int n;

  DesignLaunches(Sluice cl, Program program, int scale) {
    this.cl = cl;
    p = program;
    k = scale;
    n = 262_144 * scale;
  }

  Forms fft() {
    DeviceBuffer<?> x = cl.buffer(vector("float2"), 65_536L * k);
    DeviceBuffer<?> turn = cl.buffer(vector("float2"), 512);
    DeviceBuffer<?> y = cl.buffer(vector("float2"), 65_536L * k);
    p.kernel("make").args(x, turn).over(65_536L * k).launch();
    return new Forms(
        cl.pipeline(
            p.kernel("gather").args(x).over(16_384L * k).groupSize(256),
            p.kernel("transform").args(turn, 16 * k),
            p.kernel("unscramble").args(y).over(4096L * k).groupSize(256)),
        p.kernel("plain").args(x, turn, y).over(16_384L * k).groupSize(256),
        y);
  }

  Forms heat() {
    DeviceBuffer<?> x = made(FLOAT, n / 2);
    DeviceBuffer<?> spare = cl.buffer(FLOAT, n / 2);
    DeviceBuffer<?> y = cl.buffer(FLOAT, n / 2);
    List<KernelCall> steps =
        List.of(List.of(x, spare), List.of(spare, y), List.of(y, spare), List.of(spare, y)).stream()
            .map(
                pair ->
                    p.kernel("plain").args(pair.get(0), pair.get(1), 0.125f).over(2048, 64L * k))
            .toList();
    return new Forms(
        cl.pipeline(
            p.kernel("settle").args(64 * k, 0.125f),
            p.kernel("fetch").args(x).over(n / 16),
            p.kernel("deposit").args(y).over(n / 16)),
        cl.sequence(steps),
        y);
  }

  Forms cornerTurn() {
    DeviceBuffer<?> x = made(UINT, n);
    DeviceBuffer<?> y = cl.buffer(UINT, n);
    return new Forms(
        cl.pipeline(
            p.kernel("load").args(x, 64 * k),
            p.kernel("turn").args(64 * k),
            p.kernel("store").args(y, 64 * k)),
        p.kernel("plain").args(x, y).over(n),
        y);
  }

  Forms rowSums() {
    DeviceBuffer<?> x = made(FLOAT, n);
    DeviceBuffer<?> weights = made(FLOAT, 1024);
    DeviceBuffer<?> y = cl.buffer(FLOAT, n / 1024);
    return new Forms(
        cl.pipeline(
            p.kernel("stream").args(x, n / 4),
            p.kernel("project").args(weights, n / 1024),
            p.kernel("keep").args(y, n / 1024)),
        p.kernel("plain").args(x, weights, y).over(n / 1024),
        y);
  }

  Forms systolic() {
    DeviceBuffer<?> a = made(vector("float8"), 4096 * k);
    DeviceBuffer<?> b = made(vector("float8"), 16_384);
    DeviceBuffer<?> y = cl.buffer(FLOAT, 16_384L * k);
    return new Forms(
        cl.pipeline(
            p.kernel("feed_rows").args(a, 2 * k),
            p.kernel("feed_columns").args(b, 2 * k),
            p.kernel("collect").args(y, 2 * k)),
        p.kernel("plain").args(a, b, y).over(64, 16L * k).groupSize(16, 16),
        y);
  }

  Forms pulses() {
    DeviceBuffer<?> x = made(FLOAT, n);
    DeviceBuffer<?> y = cl.buffer(vector("uint2"), n / 4);
    return new Forms(
        cl.pipeline(
            p.kernel("listen").args(x, n),
            p.kernel("smooth").args(n),
            p.kernel("detect").args(n, 0.5f, 0.1f),
            p.kernel("record").args(y)),
        p.kernel("plain").args(x, y, n, 0.5f, 0.1f),
        y);
  }

  Forms hashChain() {
    DeviceBuffer<?> x = made(UINT, n);
    DeviceBuffer<?> y = cl.buffer(UINT, n);
    return new Forms(
        cl.pipeline(
            p.kernel("first").args(x, n),
            p.kernel("second").args(n),
            p.kernel("third").args(n),
            p.kernel("fourth").args(y, n)),
        p.kernel("plain").args(x, y, n),
        y);
  }

  Forms tiledArray() {
    DeviceBuffer<?> a = made(vector("float8"), 4096 * k);
    DeviceBuffer<?> b = made(vector("float8"), 16_384);
    DeviceBuffer<?> y = cl.buffer(vector("float4"), 4096L * k);
    int tiles = 16 * k;
    return new Forms(
        cl.pipeline(
            p.kernel("load_a").args(a, tiles),
            p.kernel("load_b").args(b, tiles),
            p.kernel("feed_a").args(tiles),
            p.kernel("feed_b").args(tiles),
            p.kernel("grid").args(tiles),
            p.kernel("unload").args(y, tiles)),
        p.kernel("plain").args(a, b, y).over(64, tiles).groupSize(16, 16),
        y);
  }

  Forms cachedWeights() {
    int outputs = 4 * 96 * 96 * k;
    DeviceBuffer<?> x = made(vector("char8"), outputs);
    DeviceBuffer<?> w = made(vector("char8"), 576);
    DeviceBuffer<?> y = cl.buffer(vector("char4"), outputs);
    return new Forms(
        cl.pipeline(
            p.kernel("supply").args(x, w, k, 96, 4, 4),
            p.kernel("accumulate").args(outputs, 36),
            p.kernel("store").args(y, outputs)),
        p.kernel("plain").args(x, w, y, 96, 4, 4).over(96, 96, 4L * k),
        y);
  }

  Forms blockedGemv() {
    int columns = 512 * k;
    DeviceBuffer<?> a = made(FLOAT, 1024 * columns);
    DeviceBuffer<?> x = made(FLOAT, columns);
    DeviceBuffer<?> z = made(FLOAT, 1024);
    DeviceBuffer<?> y = cl.buffer(FLOAT, 1024);
    return new Forms(
        cl.pipeline(
            p.kernel("send_matrix").args(a, 1024, columns),
            p.kernel("send_x").args(x, columns, 2),
            p.kernel("send_z").args(z, 1024),
            p.kernel("multiply").args(1024, columns, 2f, 0.5f),
            p.kernel("keep").args(y, 1024)),
        p.kernel("plain").args(a, x, z, y, columns, 2f, 0.5f).over(32, 1024).groupSize(32, 1),
        y);
  }

  Forms polledGain() {
    int count = 2 * n;
    DeviceBuffer<?> x = made(SHORT, count);
    DeviceBuffer<?> offset = cl.buffer(INT, 1);
    DeviceBuffer<?> y = cl.buffer(SHORT, count);
    short gain = 192;
    return new Forms(
        cl.sequence(
            p.kernel("calibrate").args(x, offset, gain),
            cl.pipeline(
                p.kernel("acquire").args(x, offset, count),
                p.kernel("filter").args(count),
                p.kernel("deliver").args(y, count))),
        cl.sequence(
            p.kernel("plain_offset").args(x, offset),
            p.kernel("plain").args(x, offset, y, gain).over(count / 8)),
        y);
  }

  Forms inPlace() {
    int count = n - 3;
    DeviceBuffer<?> x = made(FLOAT, n, 1);
    DeviceBuffer<?> y = made(FLOAT, n, 2);
    return new Forms(
        cl.pipeline(
            p.kernel("read_x").args(x, count),
            p.kernel("read_y").args(y, count),
            p.kernel("axpy").args(0.5f, count),
            p.kernel("limiter"),
            p.kernel("write_y").args(y, count)),
        p.kernel("plain").args(x, y, 0.5f, count).over(n),
        y);
  }

  Forms wavefront() {
    int pairs = 2048 * k;
    DeviceBuffer<?> queries = made(UCHAR, 32 * pairs, 0, 3);
    DeviceBuffer<?> targets = made(UCHAR, 160 * pairs, 0, 3);
    DeviceBuffer<?> lengths = made(UCHAR, pairs, 96, 63);
    DeviceBuffer<?> y = cl.buffer(SHORT, pairs);
    return new Forms(
        cl.pipeline(
            p.kernel("send_pairs").args(queries, targets, lengths, pairs),
            p.kernel("align").args(pairs),
            p.kernel("keep").args(y, pairs)),
        p.kernel("plain").args(queries, targets, lengths, y).over(pairs),
        y);
  }

  private static ElementType<?> vector(String name) {
    return ElementType.named(name).orElseThrow();
  }

  /** Returns a buffer that the design's kernel {@code make} has filled. */
  private DeviceBuffer<?> made(ElementType<?> type, int elements, Object... settings) {
    DeviceBuffer<?> buffer = cl.buffer(type, elements);
    p.kernel("make")
        .args(Stream.concat(Stream.of(buffer), Stream.of(settings)).toArray())
        .over(elements)
        .launch();
    return buffer;
  }
}
