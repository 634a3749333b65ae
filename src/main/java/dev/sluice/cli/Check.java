package dev.sluice.cli;

import dev.sluice.Sluice;
import dev.sluice.error.KernelException;
import java.util.Arrays;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * One kind of work of the self-test.
 *
 * @param prepare builds what the work needs, and returns one round of it, which throws if a result
 *     is wrong
 */
record Check(String name, Function<Sluice, Consumer<Random>> prepare) {
  /** Thrown by a check that the device cannot run. */
  static final class Skipped extends RuntimeException {
    private static final long serialVersionUID = 1;

    Skipped(String reason) {
      super(reason);
    }
  }

  static void skipUnless(boolean able, String reason) {
    if (!able) {
      throw new Skipped(reason);
    }
  }

  static void expect(int[] actual, int... expected) {
    expect(
        Arrays.stream(actual).asLongStream().toArray(),
        Arrays.stream(expected).asLongStream().toArray());
  }

  static void expect(long[] actual, long... expected) {
    int at = Arrays.mismatch(actual, expected);
    if (at >= 0) {
      throw new KernelException(
          actual.length != expected.length
              ? "there are " + actual.length + " elements, and should be " + expected.length
              : "element "
                  + at
                  + " of "
                  + actual.length
                  + " is "
                  + actual[at]
                  + ", and should be "
                  + expected[at]);
    }
  }
}
