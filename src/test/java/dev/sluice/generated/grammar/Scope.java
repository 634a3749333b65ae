package dev.sluice.generated.grammar;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.grammar.Type.Num;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The places that code at some point may name. */
public final class Scope {
  public final Dice dice;
  public final Library library;
  private final List<Place> places;

  public Scope(Library library) {
    this(library, List.of());
  }

  private Scope(Library library, List<Place> places) {
    this.library = library;
    this.places = new ArrayList<>(places);
    dice = library.dice;
  }

  public Place add(Place place) {
    places.add(place);
    return place;
  }

  public List<Place> places() {
    return List.copyOf(places);
  }

  public Place last() {
    return places.get(places.size() - 1);
  }

  /** Returns the places that an outer scope lacks. */
  public List<Place> addedTo(Scope outer) {
    return places.stream().filter(place -> !outer.places.contains(place)).toList();
  }

  /** Returns a scope whose additions this one does not see. */
  public Scope inner() {
    return new Scope(library, places);
  }

  /** Returns a scope with nothing that may overlap a place. */
  public Scope without(Place place) {
    return new Scope(library, places.stream().filter(p -> !p.root().equals(place.root())).toList());
  }

  public Scope readOnly() {
    return new Scope(library, places.stream().map(Place::readOnly).toList());
  }

  /**
   * Returns a random place or a part of one that passes a test, or null if a few tries find none.
   */
  public Place find(Predicate<Place> test) {
    for (int tries = 0; tries < 12 && !places.isEmpty(); tries++) {
      int last = places.size() - 1;
      // Later variables are nearer to the data.
      Place place = places.get(dice.between(dice.chance(50) ? 0 : Math.max(0, last - 2), last));
      List<Place> passed = new ArrayList<>();
      for (Place part = place; part != null; part = without(place).partOf(part)) {
        if (test.test(part)) {
          passed.add(part);
        }
      }
      if (!passed.isEmpty()) {
        return dice.among(passed);
      }
    }
    return null;
  }

  public Place findScalar(boolean writable) {
    return find(p -> p.type() instanceof Num num && !num.isVector() && (p.writable() || !writable));
  }

  /** Returns a random scalar of a place. */
  public Place scalarOf(Place place) {
    Place part = partOf(place);
    return part == null ? place : scalarOf(part);
  }

  private Place partOf(Place place) {
    if (place.type() instanceof Type.Struct struct) {
      return place.field(dice.among(struct.fields()));
    }
    if (place.type() instanceof Type.Array array) {
      return place.element(index(array.length()));
    }
    int lanes = place.number().lanes();
    if (lanes == 1) {
      return null;
    }
    if (lanes != 3 && dice.chance(25)) {
      return place.lanes(dice.oneOf("lo", "hi", "even", "odd"), lanes / 2);
    }
    int count = dice.chance(70) ? 1 : Math.min(lanes, dice.oneOf(2, 3, 4));
    List<Integer> order = dice.shuffled(IntStream.range(0, lanes).boxed().toList());
    return place.lanes(swizzle(order.subList(0, count), lanes), count);
  }

  String swizzle(List<Integer> chosen, int lanes) {
    boolean letters = lanes <= 4 && dice.chance(70);
    String digits = letters ? "xyzw" : dice.oneOf("0123456789abcdef", "0123456789ABCDEF");
    return chosen.stream()
        .map(lane -> digits.substring(lane, lane + 1))
        .collect(Collectors.joining("", letters ? "" : "s", ""));
  }

  /** Returns an index into an array of this length. */
  public Code index(int length) {
    Range valid = Range.of(0, length - 1);
    List<Place> integers =
        places.stream()
            .filter(p -> p.type() instanceof Num num && !num.isVector() && !num.isFloating())
            .toList();
    List<Place> fitting = integers.stream().filter(p -> valid.contains(p.range())).toList();
    if (!fitting.isEmpty() && dice.chance(50)) {
      return dice.among(fitting).read().text();
    }
    return !integers.isEmpty() && dice.chance(Feature.ODD_INDEXES, 30)
        ? Operators.fit(dice.among(integers).read(), valid).text()
        : Code.of("$", dice.oneOf(0, length - 1, dice.between(0, length - 1)));
  }
}
