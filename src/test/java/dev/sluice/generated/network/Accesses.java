package dev.sluice.generated.network;

import dev.sluice.generated.design.Buffer;
import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Digest;
import dev.sluice.generated.grammar.Expr;
import dev.sluice.generated.grammar.Expressions;
import dev.sluice.generated.grammar.Feature;
import dev.sluice.generated.grammar.Literals;
import dev.sluice.generated.grammar.Operators;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Range;
import dev.sluice.generated.grammar.Scope;
import dev.sluice.generated.grammar.Type;
import dev.sluice.generated.grammar.Type.Num;
import dev.sluice.generated.grammar.Updates;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;

/** A loop's loads from buffers and stores to them, with indexes that stay within bounds. */
final class Accesses {
  private final Kernel kernel;
  private final Scope control;
  private final Dice dice;
  private final Place tick;
  private final int ticks;
  private final List<Code> declarations = new ArrayList<>();
  private final List<Place> counts = new ArrayList<>();

  /** A buffer that the stage has loaded from, and may get again as another parameter. */
  private Buffer loaded;

  private Type loadedType;

  /** A parameter through which the stage loads and then stores, and the index of its load. */
  private Place inPlace;

  private Code loadedIndex;

  Accesses(Kernel kernel, Scope control, Place tick) {
    this.kernel = kernel;
    this.control = control;
    this.tick = tick;
    dice = control.dice;
    ticks = tick.range().high().intValue() + 1;
  }

  Code declarations() {
    return Code.all(declarations);
  }

  /** Returns the variables that count what has been appended. */
  List<Place> counts() {
    return counts;
  }

  private int length() {
    return 2 * ticks + 8;
  }

  /** The fourth lane of a vector of three would be undefined after a store. */
  Type element() {
    Type type = control.library.types.value();
    boolean fits =
        type instanceof Num num
            ? num.scalar() != Scalar.BOOL && num.lanes() != 3
            : type.takesAnyBytes();
    return fits && (long) length() * type.mostBytes() < 3 << 20
        ? type
        : Num.of(control.library.types.element());
  }

  private Code index(Scope data) {
    Code t = tick.code();
    Range valid = Range.of(0, length() - 1);
    return dice.<Code>choice()
        .or(10, () -> t)
        .or(2, () -> Code.of("$ + $", t, dice.between(1, 7)))
        .or(1, () -> Code.of("$ - $", dice.oneOf(ticks - 1, length() - 1), t))
        .or(1, () -> Code.of("2 * $ + $", t, dice.between(0, 1)))
        .or(3, () -> Code.of(dice.oneOf("$ % 24", "$ % 48", "$ % 32 ^ 1"), t).or(List.of(t)))
        .or(
            Feature.ODD_INDEXES,
            4,
            () ->
                Code.of(
                    dice.oneOf(
                        "$ / 2",
                        "$ % 5",
                        "$ ^ 1",
                        "$ & ~3",
                        "(uchar)$",
                        "max($ - 1, 0)",
                        "$ * 0",
                        "abs($ - 6)",
                        "$ + 0xffffffffu + 2"),
                    t))
        .or(
            Feature.ODD_INDEXES,
            1,
            () -> Operators.fit(new Expressions(control).integer(2), valid).text())
        .or(
            Feature.DATA_DEPENDENCE,
            1,
            () -> Operators.fit(new Expressions(data).integer(1), valid).text())
        .or(Feature.LIMITS, 2, this::wrappedIndex)
        .pick();
  }

  /** An index that is right only if its sum wraps as its type does. */
  private Code wrappedIndex() {
    Scalar type = Scalar.integer(control.library.holding(Range.of(0, length())).bits, false);
    BigInteger big = Literals.interesting(dice, Range.of(type));
    BigInteger rest =
        BigInteger.valueOf(dice.between(0, 3))
            .subtract(big)
            .mod(BigInteger.ONE.shiftLeft(type.bits));
    Place a = kernel.value("a", type, round -> big);
    Place b = kernel.value("a", type, round -> rest);
    return Code.of("($)($ + $ + $)", type, tick.code(), a.code(), b.code())
        .or(List.of(tick.code()));
  }

  /** Declares a variable with an element of a new buffer, and adds it to the scope. */
  Code load(Scope scope, boolean mayStore) {
    Type element = element();
    Buffer buffer = kernel.buffer(element, length(), true);
    if (mayStore && dice.chance(45)) {
      return loadInPlace(scope, kernel.memory(buffer, element, length(), true, dice.chance(50)));
    }
    boolean aliased = mayStore && dice.chance(Feature.ALIASES, 50);
    boolean exposed = dice.chance(12);
    Place x = kernel.memory(buffer, element, length(), false, !aliased && dice.chance(50));
    if (aliased) {
      loaded = buffer;
      loadedType = element;
    }
    Code source = x.element(index(scope)).code();
    if (dice.chance(Feature.POINTERS, 25)) {
      String p = dice.name("p");
      declarations.add(Code.of("global const $ *$ = $;\n", element, p, x.code()).declaring(p));
      source = Code.of("*$++", p);
    }
    if (exposed && ticks < 2000) {
      scope.add(x);
    }
    return loadInto(scope, element, source);
  }

  /** Loads an element that a later store may overwrite, or takes the value of its update. */
  private Code loadInPlace(Scope scope, Place y) {
    Code index = index(scope);
    Place cell = y.element(index);
    if (dice.chance(Feature.USED_UPDATES, 60)) {
      Place scalar = scope.scalarOf(cell);
      return new Updates(scope).using(new Updates(scope).of(scalar), scalar);
    }
    inPlace = y;
    loadedIndex = index;
    return loadInto(scope, cell.type(), cell.code());
  }

  /** Returns whether a load has left a buffer for a store. */
  boolean awaitsStore() {
    return inPlace != null || loaded != null;
  }

  Code loadInOrder(Scope scope, Buffer buffer) {
    Num element = new Num(buffer.scalar(), buffer.lanes());
    Place x = kernel.memory(buffer, element, ticks, false, dice.chance(50));
    return loadInto(scope, element, x.element(tick.code()).code());
  }

  private Code loadInto(Scope scope, Type element, Code source) {
    Place value = scope.add(Place.variable(dice.name("v"), element, null).readOnly());
    return Code.of("$ = $;\n", element.declare(value.root()), source).declaring(value.root());
  }

  /** The first stage of the network has read this element before. */
  Code storeInOrder(Buffer buffer, Place digest) {
    Place y =
        kernel.memory(
            buffer, new Num(buffer.scalar(), buffer.lanes()), ticks, true, dice.chance(50));
    return stored(y.element(tick.code()), digest);
  }

  private static Code stored(Place cell, Place digest) {
    Place to = cell.type() instanceof Num ? cell : cell.widest();
    Code value = Digest.into(cell.widest(), digest);
    return to.number().isVector()
        ? Code.of("$ = ($)($);\n", to.code(), to.type(), value)
        : Code.of("$ = $;\n", to.code(), value);
  }

  /** Returns a store that loses nothing of the digest but its high bits. */
  Code plainStore(Place digest) {
    return stored(kernel.memory(element(), ticks, true).element(tick.code()), digest).optional();
  }

  Code store(Scope scope, Place digest) {
    if (inPlace != null) {
      return dice.chance(60)
          ? stored(inPlace.element(loadedIndex), digest).optional()
          : store(scope, inPlace, digest);
    }
    if (loaded != null) {
      return store(scope, kernel.memory(loaded, loadedType, length(), true, false), digest);
    }
    Type element = element();
    Buffer buffer = kernel.buffer(element, length(), dice.chance(30));
    boolean twice = dice.chance(Feature.ALIASES, 40);
    Code first =
        store(
            scope,
            kernel.memory(buffer, element, length(), true, !twice && dice.chance(50)),
            digest);
    Place other = Place.value("(~" + digest.code() + ")", Type.ULONG, null);
    return twice
        ? Code.of(
            "$$", first, store(scope, kernel.memory(buffer, element, length(), true, false), other))
        : first;
  }

  private Code store(Scope scope, Place y, Place digest) {
    Expressions data = new Expressions(scope.without(y));
    Place cell = y.element(index(scope.without(y)));
    return dice.<Code>choice()
        .or(5, () -> stored(cell, digest))
        .or(
            1,
            () ->
                Code.of("if ($) $", new Expressions(control).test(1).code(), stored(cell, digest)))
        .or(
            2,
            () ->
                Code.of(
                    "$$",
                    stored(cell, digest),
                    stored(
                        y.element(index(scope)),
                        Place.value("(" + digest.code() + " >> 1)", Type.ULONG, null))))
        .or(2, () -> updated(scope, cell, digest))
        .or(
            Feature.DATA_DEPENDENCE,
            2,
            () -> Code.of("if ($) $", data.test(1).code(), stored(cell, digest)))
        .or(Feature.DATA_DEPENDENCE, 4, () -> appended(data, y, digest))
        .or(Feature.POINTERS, 2, () -> walked(data, y, digest))
        .pick()
        .optional();
  }

  /** Updates an element in place, and may store the value of that update elsewhere. */
  private Code updated(Scope scope, Place cell, Place digest) {
    Scope own = scope.inner();
    Place scalar = own.scalarOf(cell);
    Expr update = new Updates(own).of(scalar);
    if (!dice.has(Feature.USED_UPDATES)) {
      return Code.of("$;\n", update.code());
    }
    Code used = new Updates(own).using(update, scalar);
    Code folded = Digest.of(own, List.of(own.last(), digest));
    return Code.of("{\n$$$}\n", used, folded, plainStore(own.last()));
  }

  private Code appended(Expressions data, Place y, Place digest) {
    Scalar type = control.library.holding(Range.of(0, length()));
    Place count = Place.value(dice.name("count"), Num.of(type), null);
    declarations.add(
        Code.of("$ $ = $;\n", type, count.code(), dice.oneOf(0, 0, 3)).declaring(count.root()));
    counts.add(count);
    Code test = data.test(1).code();
    Code at = stored(y.element(count.code()), digest);
    return switch (dice.between(0, 4)) {
      case 0 -> Code.of("$$ += !!($);\n", at, count.code(), test);
      case 1 -> Code.of("if ($) {\n$$ += $;\n}\n", test, at, count.code(), dice.between(1, 2));
      case 2 ->
          Code.of(
              "if (($) && $ < $) $",
              test,
              count.code(),
              ticks / 4,
              stored(y.element(Code.of("$++", count.code())), digest));
      default ->
          Code.of(
              "if ($) $",
              test,
              stored(y.element(Code.of(dice.oneOf("$++", "++$"), count.code())), digest));
    };
  }

  private Code walked(Expressions data, Place y, Place digest) {
    String p = dice.name("p");
    Type element = ((Type.Array) y.type()).element();
    boolean down = dice.chance(25);
    declarations.add(
        Code.of("global $ *$ = $ + $;\n", element, p, y.code(), down ? ticks : 0).declaring(p));
    Code store = stored(y.seenAs(Code.of(down ? "(*--$)" : "(*$++)", p), element), digest);
    return dice.chance(Feature.DATA_DEPENDENCE, 40)
        ? Code.of("if ($) $", data.test(1).code(), store)
        : store;
  }
}
