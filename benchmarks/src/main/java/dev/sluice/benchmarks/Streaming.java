package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Sluice;
import dev.sluice.stream.ChunkStream;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Param;

/**
 * 4 GiB from an iterator through a kernel into an array, against the slowest of upload, compute and
 * download alone. The variant is the kernel's rounds, which decide whether it or a transfer is that
 * part.
 */
public class Streaming extends Pair {
  static final int SIZE = 1 << 30;
  private static final int CHUNK = 1 << 24;

  @Param("1")
  public int variant;

  private final Sluice cl = Checks.open();
  private final KernelCall countUp =
      cl.programResource("benchmarks/plain.cl").build().kernel("count_from");
  private final List<float[]> source =
      Stream.generate(Checks.random(CHUNK)::clone).limit(SIZE / CHUNK).toList();
  private final float[] target = new float[SIZE];

  @Override
  Runnable prepareBaseline() {
    DeviceBuffer<float[]> x = cl.buffer(FLOAT, CHUNK);
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, CHUNK);
    List<Runnable> parts =
        List.of(
            () -> source.forEach(x::write),
            () ->
                cl.sequence(
                        Collections.nCopies(source.size(), countUp.args(x, y, variant).over(CHUNK)))
                    .launch()
                    .await(),
            () ->
                IntStream.range(0, source.size())
                    .forEach(i -> y.read(0, target, i * CHUNK, CHUNK)));
    parts.forEach(Runnable::run);
    check();
    Map<Runnable, Long> best = new HashMap<>();
    for (int round = 0; round < 3; round++) {
      for (Runnable part : parts) {
        long start = System.nanoTime();
        part.run();
        best.merge(part, System.nanoTime() - start, Math::min);
      }
    }
    return Collections.max(parts, Comparator.comparing(best::get));
  }

  @Override
  Runnable prepareSluice() {
    ChunkStream<float[], float[]> stream =
        ChunkStream.of(FLOAT, FLOAT)
            .chunkSize(CHUNK)
            .budget(512 << 20)
            .on(
                cl,
                chunk ->
                    countUp
                        .args(chunk.input(), chunk.output(), variant)
                        .over(chunk.count())
                        .launch());
    Runnable run = () -> stream.runInto(source.iterator(), target);
    run.run();
    check();
    return run;
  }

  private void check() {
    float[] chunk = source.get(0);
    Checks.close(target, i -> chunk[i % CHUNK] + variant, 1e-2);
  }
}
