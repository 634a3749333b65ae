package dev.sluice.model;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Sluice has done something else than the model. The message is the same for all of its kind. */
final class Difference extends RuntimeException {
  private static final long serialVersionUID = 1;

  final String details;

  Difference(String kind, String details, @Nullable Throwable cause) {
    super(kind, cause);
    this.details = details;
  }

  static void requireEqual(int[] expected, int[] actual) {
    int at = Arrays.mismatch(expected, actual);
    if (at >= 0 && expected.length != actual.length) {
      throw new Difference("a wrong length", actual.length + " and not " + expected.length, null);
    }
    if (at >= 0) {
      throw new Difference(
          "a wrong value", actual[at] + " and not " + expected[at] + " at " + at, null);
    }
  }
}
