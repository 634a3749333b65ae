package dev.sluice.generated.network;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Feature;
import dev.sluice.generated.grammar.Initialisers;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Scope;
import dev.sluice.generated.grammar.Type;
import java.util.List;
import java.util.function.Function;

/**
 * Something that a loop carries from one iteration to the next.
 *
 * @param step writes one iteration's update from the values in a scope, and may add to that scope
 */
record State(Code declaration, List<Place> places, Function<Scope, Code> step) {
  State(Code declaration, Place place, Function<Scope, Code> step) {
    this(declaration, List.of(place), step);
  }

  /** Returns the variable that other code in the loop may read. */
  Place place() {
    return places.get(places.size() - 1);
  }

  /** Returns a state that starts with any value. */
  static State of(Scope outer, Place place, Function<Scope, Code> step) {
    return new State(declared(outer, place.root(), place.type()), place, step);
  }

  /** An initialiser in a comment gives the oracle the zeros that Sluice starts a variable with. */
  static Code declared(Scope outer, String name, Type type) {
    Dice dice = outer.dice;
    Object start =
        dice.chance(Feature.NO_INITIALISERS, 40)
            ? " /* = " + Initialisers.zeros(type) + " */"
            : dice.chance(50)
                ? " = " + Initialisers.zeros(type)
                : Code.of(" = $", Initialisers.of(outer, type));
    return Code.of("$$;\n", outer.library.types.declare(type, name), start).declaring(name);
  }
}
