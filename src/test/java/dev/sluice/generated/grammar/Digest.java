package dev.sluice.generated.grammar;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Type.Num;
import java.util.ArrayList;
import java.util.List;

/** Folds many values into one, so that a wrong one shows in what a stage sends or stores. */
public final class Digest {
  private static final int SCALARS_OF_A_PLACE = 8;

  private Digest() {}

  /** Declares a variable that depends on each place, and adds it to the scope as its last. */
  public static Code of(Scope scope, List<Place> places) {
    Dice dice = scope.dice;
    String name = dice.name("h");
    List<Code> lines = new ArrayList<>();
    for (Place place : places) {
      List<Place> scalars = new ArrayList<>(dice.shuffled(place.scalars()));
      if (scalars.size() > SCALARS_OF_A_PLACE) {
        scalars = scalars.subList(0, SCALARS_OF_A_PLACE);
        scalars.set(0, place.widest());
      }
      for (Place scalar : scalars) {
        lines.add(Code.of("$ = $ * 31 + $;\n", name, name, bits(scalar)).optional());
      }
    }
    scope.add(Place.value(name, Type.ULONG, null));
    // The low bits, which narrow types keep, must depend on the high ones.
    Code mixed = Code.of("$ += ($ * 0x9e3779b97f4a7c15UL) >> 37;\n", name, name).optional();
    return Code.of("ulong $ = 0;\n$$", name, Code.all(lines), mixed).declaring(name);
  }

  private static Code bits(Place scalar) {
    Num type = scalar.number();
    return type.isFloating()
        ? Code.of("as_$($)", type.integer(false), scalar.code())
        : scalar.code();
  }

  /** Returns a value for a place that keeps as many bits of a digest as the place can. */
  public static Code into(Place place, Place digest) {
    Num type = place.number();
    if (type.isFloating()) {
      int shift = Math.max(0, 16 - place.range().high().bitLength());
      return Code.of("(short)$ * 0x1.3p-$f", digest.code(), shift + 2);
    }
    return type.scalar() == Scalar.BOOL
        ? Code.of("$ & 1", digest.code())
        : Operators.assignable(digest.exact(), type, place.range()).text();
  }
}
