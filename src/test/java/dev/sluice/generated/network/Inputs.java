package dev.sluice.generated.network;

import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Literals;
import dev.sluice.generated.grammar.Range;
import java.util.function.IntFunction;

/** The first content of buffers. */
final class Inputs {
  private Inputs() {}

  static IntFunction<Number> of(Dice dice, Scalar type) {
    if (type.isFloating()) {
      return i ->
          dice.chance(3) ? dice.oneOf(0.0, -0.0, 1.0, 0.5) : dice.between(-99_999, 99_999) / 97.0;
    }
    Range all = Range.of(type);
    return switch (dice.between(0, 4)) {
      case 0 -> i -> dice.between(0, 9);
      case 1 -> i -> dice.bits();
      // State that only a rare value changes seems to be forgotten.
      case 2 -> i -> dice.chance(2) ? dice.bits() : 2;
      case 3 -> i -> Literals.interesting(dice, all);
      default -> i -> dice.bits() >> dice.between(0, 63);
    };
  }
}
