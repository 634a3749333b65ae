package dev.sluice.cli;

import static dev.sluice.type.ElementType.UINT;
import static dev.sluice.type.ElementType.ULONG4;

import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Pipe;
import dev.sluice.Program;
import dev.sluice.Scope;
import dev.sluice.Sluice;
import dev.sluice.error.DeadlineException;
import dev.sluice.error.KernelException;
import dev.sluice.internal.concurrent.Futures;
import dev.sluice.interop.Interop;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The checks of the self-test that every device can run, with the kernels of selftest.cl. Plain
 * Java gives the expected values.
 */
final class BasicChecks {
  private static final int GROUP = 16;

  /** The elements of a row, whose bytes are a multiple of any device's alignment. */
  private static final int ROW = 1024;

  private static final int ROWS = 8;

  private final Sluice cl;
  private final Program program;

  private BasicChecks(Sluice cl, Program program) {
    this.cl = cl;
    this.program = program;
  }

  static List<Check> all(Function<Sluice, Program> load) {
    Map<String, BiConsumer<BasicChecks, Random>> rounds = new LinkedHashMap<>();
    rounds.put("transfers", BasicChecks::transfers);
    rounds.put("fills, copies and rectangles", BasicChecks::copies);
    rounds.put("order of kernels on slices", BasicChecks::slices);
    rounds.put("long loops of launches", BasicChecks::loops);
    rounds.put("local memory and printf", BasicChecks::groups);
    rounds.put("banks", BasicChecks::banks);
    rounds.put("threads", BasicChecks::threads);
    rounds.put("connected kernels", BasicChecks::connected);
    rounds.put("deadlines", BasicChecks::deadlines);
    rounds.put("host pipes", BasicChecks::hostPipes);
    return rounds.entrySet().stream()
        .map(
            round ->
                new Check(
                    round.getKey(),
                    cl -> {
                      BasicChecks checks = new BasicChecks(cl, load.apply(cl));
                      return random -> round.getValue().accept(checks, random);
                    }))
        .toList();
  }

  private KernelCall scramble(DeviceBuffer<int[]> to, DeviceBuffer<int[]> from, int seed) {
    return program.kernel("scramble").args(to, from, seed).over(to.size()).groupSize(GROUP);
  }

  private static void scramble(int[] to, int start, int[] from, int seed) {
    for (int i = 0; i < from.length; i++) {
      to[start + i] = 31 * to[start + i] + from[i] + seed;
    }
  }

  /** Returns a buffer that a kernel has used, and which therefore lies on the device. */
  private DeviceBuffer<int[]> onDevice(int[] values) {
    DeviceBuffer<int[]> buffer = cl.buffer(UINT, values.length);
    scramble(buffer.slice(0, GROUP), cl.buffer(UINT, GROUP), 0).launch();
    return buffer.write(values);
  }

  private void transfers(Random random) {
    int[] values = random.ints(GROUP + random.nextInt(1 << (4 + random.nextInt(19)))).toArray();
    DeviceBuffer<int[]> buffer = onDevice(values);
    int from = random.nextInt(values.length);
    int[] part = random.ints(random.nextInt(values.length - from + 1)).toArray();
    DeviceBuffer<int[]> pinned = cl.pinnedBuffer(UINT, values.length);
    cl.copy(buffer.write(from, part), pinned).launch();
    System.arraycopy(part, 0, values, from, part.length);
    Check.expect(buffer.read(), values);
    Check.expect(pinned.read(), values);
  }

  private void copies(Random random) {
    int[] source = random.ints(ROWS * ROW).toArray();
    int[] target = random.ints(ROWS * ROW).toArray();
    DeviceBuffer<int[]> from = onDevice(source);
    DeviceBuffer<int[]> to = onDevice(target);
    int x = random.nextInt(ROW / 2);
    int width = 1 + random.nextInt(ROW / 2);
    cl.fill(from.slice(x, ROW), width).launch();
    Arrays.fill(source, x, x + ROW, width);
    cl.copy(from.box(ROW, ROWS).part(x, 0, width, 3), to.box(ROW, ROWS).part(1, 2, width, 3))
        .launch();
    for (int row = 0; row < 3; row++) {
      System.arraycopy(source, row * ROW + x, target, (row + 2) * ROW + 1, width);
    }
    cl.copy(from.slice(x, width), to.slice(3, width)).launch();
    System.arraycopy(source, x, target, 3, width);
    Check.expect(to.read(), target);
  }

  private void slices(Random random) {
    int[] model = random.ints(ROWS * ROW).toArray();
    DeviceBuffer<int[]> buffer = cl.upload(UINT, model);
    for (int step = 0; step < 40; step++) {
      int to = ROW * random.nextInt(ROWS);
      int from = (to + ROW * (1 + random.nextInt(ROWS - 1))) % model.length;
      scramble(buffer.slice(to, ROW), buffer.slice(from, ROW), step).launch();
      scramble(model, to, Arrays.copyOfRange(model, from, from + ROW), step);
      if (random.nextInt(4) == 0) {
        int at = random.nextInt(model.length);
        model[at] = step;
        buffer.write(at, new int[] {step});
      }
    }
    Check.expect(buffer.read(), model);
  }

  private void loops(Random random) {
    int[] model = new int[GROUP];
    int[] input = random.ints(GROUP).toArray();
    DeviceBuffer<int[]> result = cl.buffer(UINT, GROUP);
    KernelCall call = scramble(result, cl.upload(UINT, input), 0);
    for (int step = 0; step < 300; step++) {
      call.arg(2, step).launch();
      scramble(model, 0, input, step);
    }
    Check.expect(result.read(), model);
  }

  private void groups(Random random) {
    int[] values = random.ints(4 * GROUP).toArray();
    DeviceBuffer<int[]> buffer = cl.upload(UINT, values);
    program.kernel("mirror").args(buffer).over(values.length).launch();
    Check.expect(
        buffer.read(),
        IntStream.range(0, values.length).map(i -> values[i ^ (GROUP - 1)]).toArray());
    DeviceBuffer<int[]> one = cl.upload(UINT, new int[] {values[0]});
    program.kernel("prints").args(one, 0).launch();
    Check.expect(one.read(), values[0] + 1);
  }

  /**
   * Which bank an argument needs depends on the binary, so a raw call brings this buffer to the
   * device.
   */
  private void banks(Random random) {
    int[] values = random.ints(ROW).toArray();
    DeviceBuffer<int[]> banked = cl.bufferInBank(UINT, ROW, 0);
    cl.copy(onDevice(values), banked).launch();
    Interop.calls(cl, "a use of the bank").reads(banked).launch(raw -> raw.memory(banked)).await();
    Check.expect(banked.read(), values);
  }

  @SuppressWarnings("try") // The scope closes the thread's buffers.
  private void threads(Random random) {
    random
        .longs(4)
        .mapToObj(
            seed ->
                CompletableFuture.runAsync(
                    () -> {
                      try (Scope scope = cl.scope()) {
                        slices(new Random(seed));
                      }
                    },
                    work -> new Thread(work).start()))
        .toList()
        .forEach(Futures::joined);
  }

  private static int[] accumulated(int[] values) {
    int[] sums = values.clone();
    for (int i = 1; i < sums.length; i++) {
      sums[i] += 3 * sums[i - 1];
    }
    return sums;
  }

  private void connected(Random random) {
    int[] values = random.ints(1 + random.nextInt(4000)).toArray();
    DeviceBuffer<int[]> sums = cl.buffer(UINT, values.length);
    cl.pipeline(
            program.kernel("accumulate").args(sums, values.length),
            program.kernel("feed").args(cl.upload(UINT, values), values.length))
        .launch();
    Check.expect(sums.read(), accumulated(values));
  }

  /** While a kernel waits for its channel, a deadline passes and other work goes on. */
  private void deadlines(Random random) {
    int[] values = random.ints(GROUP).toArray();
    DeviceBuffer<int[]> sums = cl.buffer(UINT, GROUP);
    Event waiting = program.kernel("accumulate").args(sums, GROUP).launch();
    try {
      waiting.await(Duration.ofMillis(50));
      throw new KernelException("a kernel has ended before its channel was written");
    } catch (DeadlineException expected) {
      groups(random);
    } finally {
      program.kernel("feed").args(cl.upload(UINT, values), GROUP).launch();
    }
    Check.expect(sums.read(), accumulated(values));
  }

  private void hostPipes(Random random) {
    Check.skipUnless(program.kernelNames().contains("echo"), "selftest.cl has HOST_PIPES 0");
    long[] words = random.longs(4 * 50).toArray();
    Pipe<long[]> in = cl.pipe(ULONG4, 64);
    Pipe<long[]> out = cl.pipe(ULONG4, 64);
    in.write(words);
    Event echo = program.kernel("echo").args(in, out, 50).launch();
    Check.expect(out.read(50), LongStream.of(words).map(word -> word + 1).toArray());
    echo.await();
  }
}
