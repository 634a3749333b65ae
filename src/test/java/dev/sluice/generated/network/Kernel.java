package dev.sluice.generated.network;

import dev.sluice.generated.design.Buffer;
import dev.sluice.generated.design.Call;
import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Range;
import dev.sluice.generated.grammar.Type;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** A kernel that is being written, with its arguments in each round. */
final class Kernel {
  final String name;
  final List<Code> before = new ArrayList<>();
  final boolean[] launched;
  Call.Kind kind = Call.Kind.FINITE;
  String attributes = "";
  IntFunction<List<Integer>> global = round -> List.of();
  List<Integer> group = List.of();
  Code body = Code.NONE;

  private final Network network;
  private final Dice dice;
  private final List<Code> parameters = new ArrayList<>();
  private final List<IntFunction<Call.Argument>> arguments = new ArrayList<>();

  Kernel(Network network, String prefix) {
    this.network = network;
    dice = network.dice;
    name = dice.name(prefix);
    launched = new boolean[network.rounds.size()];
    for (int r = 0; r < launched.length; r++) {
      launched[r] = network.takesPart(r);
    }
  }

  /** Adds a parameter whose value depends on the round. */
  Place value(String prefix, Scalar type, IntFunction<BigInteger> values) {
    String own = dice.name(prefix);
    List<BigInteger> all = IntStream.range(0, launched.length).mapToObj(values).toList();
    parameters.add(Code.of(", $ $", type, own).declaring(own));
    arguments.add(round -> new Call.Value(own, type, all.get(round)));
    Range range = all.stream().map(Range::exactly).reduce(Range::hull).orElseThrow();
    return Place.value(own, Type.Num.of(type), range.as(type));
  }

  Place count(Scalar type, int[] counts) {
    return value("n", type, round -> BigInteger.valueOf(counts[round]));
  }

  /** Adds a parameter for a buffer, and returns it as an array of so many elements. */
  Place memory(Buffer buffer, Type element, int length, boolean writable, boolean restrict) {
    String own = dice.name(writable ? "y" : "x");
    parameters.add(
        Code.of(
                ", global $$ *$$",
                writable ? "" : "const ",
                element,
                restrict ? "restrict " : "",
                own)
            .declaring(own));
    arguments.add(round -> new Call.Memory(own, buffer.name()));
    return new Place(
        Code.of(own), new Type.Array(element, length), null, writable, buffer.name(), "global");
  }

  /** Adds a parameter with a new buffer of its own. */
  Place memory(Type element, int length, boolean writable) {
    return memory(buffer(element, length, !writable), element, length, writable, dice.chance(50));
  }

  /** A buffer of structs holds bytes, as only the device knows their layout. */
  Buffer buffer(Type element, int length, boolean filled) {
    String own = dice.name("buffer");
    Buffer buffer =
        element instanceof Type.Num num
            ? Buffer.of(
                own,
                num.scalar(),
                num.lanes(),
                length,
                filled ? Inputs.of(dice, num.scalar()) : i -> 0)
            : Buffer.of(
                own,
                Scalar.UCHAR,
                1,
                length * element.mostBytes(),
                filled ? Inputs.of(dice, Scalar.UCHAR) : i -> 0);
    network.buffers.add(buffer);
    return buffer;
  }

  Code code() {
    return Code.of(
        "$$kernel void $($) {\n$}\n",
        Code.all(before),
        attributes,
        name,
        Code.all(parameters),
        body);
  }

  Optional<Call> call(int round) {
    return Optional.of(round)
        .filter(r -> launched[r])
        .map(
            r ->
                new Call(
                    name,
                    kind,
                    arguments.stream().map(each -> each.apply(r)).toList(),
                    global.apply(r),
                    group));
  }
}
