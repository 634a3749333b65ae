package dev.sluice.generated.network;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Feature;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Type;
import java.util.List;
import java.util.function.IntBinaryOperator;

/**
 * A channel, or an array of channels that are used together. It counts its elements, and is
 * declared deep enough for those that stay in it, so that no design would hang on a board.
 */
final class Link {
  final String name;
  final Type element;

  /** The length of the array, or 0 for a single channel. */
  final int width;

  /** Whether a zero ends each launch's stream. The counts are then upper bounds. */
  final boolean terminated;

  /** The elements of one launch in each round. */
  final int[] written;

  /** Whether its writer takes part in each round. */
  final boolean[] hasWriterIn;

  /** Whether element i is sent only after iteration i of the first stage has done its loads. */
  boolean inStep;

  private final Network network;
  private int depth;

  Link(Network network, Type element, int width, boolean terminated, int[] written) {
    this.network = network;
    this.element = element;
    this.width = width;
    this.terminated = terminated;
    this.written = written;
    hasWriterIn = new boolean[written.length];
    for (int r = 0; r < written.length; r++) {
      hasWriterIn[r] = network.takesPart(r);
    }
    name = network.dice.name("c");
    depth = network.forEmulator ? network.dice.oneOf(16, 64) : network.dice.oneOf(0, 0, 1, 4, 64);
  }

  static Link random(Network network, int[] written) {
    Dice dice = network.dice;
    Type type = network.library.types.value();
    // A stream of bools alone would hide most faults before it.
    type = type.all(num -> num.scalar() == Scalar.BOOL) ? Type.UINT : type;
    return new Link(
        network,
        type,
        dice.chance(Feature.CHANNEL_ARRAYS, 25) ? dice.between(1, 3) : 0,
        false,
        written);
  }

  /** Returns the type of a variable that holds one element of each channel. */
  Type type() {
    return width == 0 ? element : new Type.Array(element, width);
  }

  int total() {
    int total = 0;
    for (int r = 0; r < written.length; r++) {
      total += (written[r] + (terminated ? 1 : 0)) * network.rounds.get(r).times();
    }
    return total;
  }

  void holdEverything() {
    depth = Math.max(depth, total());
  }

  /**
   * Lets the reader take its elements, and returns how many it takes in each round.
   *
   * @param taken gives that number for a round and the number of elements that a launch may take
   */
  int[] take(IntBinaryOperator taken) {
    int[] counts = new int[written.length];
    int left = 0;
    boolean catchesUp = network.dice.chance(50);
    for (int r = 0; r < written.length; r++) {
      int times = network.rounds.get(r).times();
      int offered = written[r] + (catchesUp && !terminated ? left / times : 0);
      counts[r] = network.takesPart(r) ? taken.applyAsInt(r, offered) : 0;
      left += (written[r] - counts[r]) * times;
      depth = Math.max(depth, left);
      inStep &= left == 0;
      if (terminated && !network.takesPart(r)) {
        holdEverything();
      }
    }
    return counts;
  }

  Code declaration() {
    String declarator = type().declare(name);
    return depth == 0
        ? Code.of("channel $;\n", declarator)
        : Code.of("channel $ __attribute__((depth($)));\n", declarator, depth);
  }

  /** Returns statements that read into a variable. */
  Code read(Place into, boolean mayPoll) {
    Dice dice = network.dice;
    Code plain = each(into, "$ = read_channel_intel($);\n", true);
    if (mayPoll && width == 0 && dice.chance(Feature.POLLS, network.forEmulator ? 50 : 6)) {
      String ok = dice.name("ok");
      return Code.of(
              "for (bool $ = false; !$;) $ = read_channel_nb_intel($, &$);\n",
              ok,
              ok,
              into.code(),
              name,
              ok)
          .or(List.of(plain));
    }
    return plain;
  }

  Code write(Place from, boolean mayPoll) {
    Code plain = each(from, "write_channel_intel($, $);\n", false);
    if (mayPoll && width == 0 && network.dice.chance(Feature.POLLS, network.forEmulator ? 50 : 4)) {
      return Code.of("while (!write_channel_nb_intel($, $)) {}\n", name, from.code())
          .or(List.of(plain));
    }
    return plain;
  }

  private Code each(Place variable, String format, boolean variableFirst) {
    Code own = width == 0 ? variable.code() : variable.element("lane").code();
    String channel = width == 0 ? name : name + "[lane]";
    Code call = variableFirst ? Code.of(format, own, channel) : Code.of(format, channel, own);
    return width == 0
        ? call
        : Code.of("#pragma unroll\nfor (int lane = 0; lane < $; lane++) $", width, call);
  }
}
