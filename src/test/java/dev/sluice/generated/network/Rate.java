package dev.sluice.generated.network;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Place;
import java.util.function.IntPredicate;

/**
 * How often an iteration uses a channel.
 *
 * @param test the condition as a format for the iteration's number, or null for every iteration
 */
record Rate(String test, IntPredicate holds, int calls) {
  static final Rate ONCE = new Rate(null, t -> true, 1);

  /** Returns a rate that leaves out a few iterations, or a share of them if it may be thin. */
  static Rate partial(Dice dice, boolean thin) {
    int a = dice.between(1, 7);
    int m = dice.between(2, 4);
    return switch (dice.between(0, thin ? 5 : 2)) {
      case 0 -> new Rate("$ >= " + a, t -> t >= a, 1);
      case 1 -> new Rate("$ != " + a, t -> t != a, 1);
      case 2 -> new Rate("$ % 8 < 7", t -> t % 8 < 7, 1);
      case 3 -> new Rate("$ % " + m + " == " + a % m, t -> t % m == a % m, 1);
      case 4 -> new Rate("$ & " + m, t -> (t & m) != 0, 1);
      default -> new Rate("(uchar)($ * 64) < 100", t -> (t * 64 & 255) < 100, 1);
    };
  }

  int count(int trips) {
    int count = 0;
    for (int t = 0; t < trips; t++) {
      count += holds.test(t) ? calls : 0;
    }
    return count;
  }

  /** Returns the most iterations that so many elements allow, up to a limit. */
  int trips(int elements, int most) {
    int t = 0;
    for (int left = elements; t < most && left >= (holds.test(t) ? calls : 1); t++) {
      left -= holds.test(t) ? calls : 0;
    }
    return t;
  }

  Code around(Code statements, Place tick) {
    return test == null
        ? statements
        : Code.of("if ($) {\n$}\n", Code.of(test, tick.code()), statements);
  }
}
