package dev.sluice.cli;

import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.LONG;

import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Program;
import dev.sluice.ProgramBuilder;
import dev.sluice.Sluice;
import dev.sluice.algorithms.Algorithms;
import dev.sluice.algorithms.Operator;
import dev.sluice.type.Fallback;
import dev.sluice.type.ImageFormat;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The checks of the self-test that need a compiler. */
final class CompiledChecks {
  private static final int VALUES = 16;

  private CompiledChecks() {}

  static List<Check> all() {
    List<Check> checks = new ArrayList<>();
    for (String feature :
        List.of(
            "pipes",
            "device enqueue",
            "program variables",
            "work-group functions",
            "grid barriers")) {
      checks.add(
          new Check(
              feature,
              cl -> feature(cl, cl.programResource("kernels/selftest/features.cl"), feature)));
      checks.add(
          new Check(
              feature + ", fallback",
              cl ->
                  feature(
                      cl,
                      cl.programResource("kernels/selftest/features.cl").fallback(Fallback.ALWAYS),
                      feature)));
    }
    checks.add(new Check("shared virtual memory", CompiledChecks::sharedMemory));
    checks.add(new Check("images", CompiledChecks::images));
    checks.add(new Check("sort and scan", CompiledChecks::algorithms));
    return checks;
  }

  private static Consumer<Random> feature(Sluice cl, ProgramBuilder source, String name) {
    Program program = source.define(name.toUpperCase(Locale.ROOT).replaceAll("\\W", "_")).build();
    return random -> {
      int[] values = random.ints(VALUES).toArray();
      DeviceBuffer<int[]> sum = cl.buffer(INT, 1);
      List<Object> arguments = new ArrayList<>(List.of(cl.upload(values), sum));
      if (name.equals("pipes")) {
        arguments.add(cl.pipe(INT, VALUES));
      }
      program
          .kernelNames()
          .forEach(
              kernel ->
                  program
                      .kernel(kernel)
                      .args(arguments.toArray())
                      .over(VALUES)
                      .groupSize(VALUES / 2)
                      .launch());
      Check.expect(sum.read(), IntStream.of(values).sum());
    };
  }

  /** The second launch comes after the memory of the first has been freed. */
  private static Consumer<Random> sharedMemory(Sluice cl) {
    Check.skipUnless(cl.device().hasSvm(), "the device has none");
    KernelCall poke =
        cl.programText(
                "kernel void poke(global long *p, int v) { if (*p) *(global int *)*p = v; else *p ="
                    + " v; }")
            .build()
            .kernel("poke");
    return random -> {
      int value = random.nextInt();
      try (DeviceBuffer<int[]> target = cl.svmBuffer(INT, 2);
          DeviceBuffer<long[]> pointer = cl.svmBuffer(LONG, 1)) {
        poke.args(pointer.write(new long[] {target.address(1)}), value).launch();
        Check.expect(target.read(), 0, value);
      }
      DeviceBuffer<long[]> plain = cl.buffer(LONG, 1);
      poke.args(plain, value).launch();
      Check.expect(plain.read(), value);
    };
  }

  private static Consumer<Random> images(Sluice cl) {
    Check.skipUnless(cl.device().hasImages(), "the device has none");
    KernelCall red =
        cl.programText(
                "kernel void red(read_only image2d_t in, global int *out) { out[get_global_id(0)] ="
                    + " rint(255 * read_imagef(in, (int2)(get_global_id(0), 0)).x); }")
            .build()
            .kernel("red");
    return random -> {
      byte[] pixels = new byte[4 * VALUES];
      random.nextBytes(pixels);
      DeviceBuffer<int[]> reds = cl.buffer(INT, VALUES);
      red.args(cl.image(ImageFormat.RGBA8, VALUES, 1).write(pixels), reds).over(VALUES).launch();
      Check.expect(
          reds.read(), IntStream.range(0, VALUES).map(i -> pixels[4 * i] & 0xFF).toArray());
    };
  }

  private static Consumer<Random> algorithms(Sluice cl) {
    Algorithms algorithms = Algorithms.on(cl);
    return random -> {
      int[] values = random.ints(1 + random.nextInt(1 << (4 + random.nextInt(15)))).toArray();
      DeviceBuffer<int[]> keys = cl.upload(values);
      algorithms.sort(keys);
      Arrays.sort(values);
      Check.expect(keys.read(), values);
      algorithms.inclusiveScan(keys, Operator.SUM, keys);
      Arrays.parallelPrefix(values, Integer::sum);
      Check.expect(keys.read(), values);
    };
  }
}
