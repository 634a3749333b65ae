package dev.sluice.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.sluice.Sluice;
import dev.sluice.type.DeviceInfo;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;

/** Inputs for the benchmarks, and checks of their results. */
final class Checks {
  private Checks() {}

  /** Returns a GPU or else PoCL, as far as SLUICE_DEVICE allows. */
  static DeviceInfo device() {
    List<DeviceInfo> allowed = Sluice.selectedDevices();
    return allowed.stream()
        .filter(
            device ->
                device.kind() == DeviceInfo.Kind.GPU
                    || device.platform().contains("Portable Computing Language"))
        .findFirst()
        .orElse(allowed.get(0));
  }

  static boolean isGpu() {
    return device().kind() == DeviceInfo.Kind.GPU;
  }

  static Sluice open() {
    return open(device());
  }

  static Sluice open(DeviceInfo device) {
    return Sluice.builder().device(device).timeout(Duration.ofMinutes(1)).open();
  }

  static float[] random(int size) {
    SplittableRandom random = new SplittableRandom(1);
    float[] values = new float[size];
    for (int i = 0; i < size; i++) {
      values[i] = random.nextFloat();
    }
    return values;
  }

  static int[] integers(int size, int bound) {
    return new SplittableRandom(1).ints(size, -bound, bound).toArray();
  }

  static void close(float[] got, IntToDoubleFunction wanted, double tolerance) {
    for (int i = 0; i < got.length; i++) {
      if (!(Math.abs(got[i] - wanted.applyAsDouble(i)) <= tolerance)) {
        throw new IllegalStateException(
            "element " + i + " is " + got[i] + ", and not " + wanted.applyAsDouble(i));
      }
    }
  }

  static void equal(long got, long wanted) {
    if (got != wanted) {
      throw new IllegalStateException("the result is " + got + ", and not " + wanted);
    }
  }

  static String source(String resource) {
    try (InputStream in = requireNonNull(Checks.class.getResourceAsStream("/" + resource))) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
