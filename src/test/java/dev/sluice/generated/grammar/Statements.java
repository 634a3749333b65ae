package dev.sluice.generated.grammar;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Type.Num;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Writes random statements. Each keeps every place in its range and ends, so that any may be left
 * out. Declarations go into the scope.
 */
public final class Statements {
  /**
   * The ways out of the current block.
   *
   * @param jumps whole statements, such as {@code break;}
   * @param result the type that the function returns, or null if it may not return from here
   */
  public record Exits(List<String> jumps, Type result) {
    public static final Exits NONE = new Exits(List.of(), null);

    static Exits returning(Type result) {
      return new Exits(List.of(), result);
    }

    Exits and(String... more) {
      List<String> all = new ArrayList<>(jumps);
      all.addAll(List.of(more));
      return new Exits(all, result);
    }
  }

  private final Scope scope;
  private final Dice dice;
  private final Exits exits;
  private final Expressions expressions;

  public Statements(Scope scope, Exits exits) {
    this.scope = scope;
    this.exits = exits;
    dice = scope.dice;
    expressions = new Expressions(scope);
  }

  public Code some(int count, int depth) {
    List<Code> all = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      all.add(one(depth));
    }
    return Code.all(all);
  }

  private Code one(int depth) {
    int nested = depth > 0 ? 1 : 0;
    return dice.<Code>choice()
        .or(scope.findScalar(true) == null ? 30 : 8, this::declaration)
        .or(7, this::assignment)
        .or(1, this::copy)
        .or(Feature.USED_UPDATES, 3, this::usedUpdate)
        .or(Feature.POINTERS, 3, () -> new Pointers(scope).declare())
        .or(Feature.POINTERS, 2, this::change)
        .or(Feature.VECTORS, 1, this::vectorAccess)
        .or(Feature.BUILT_INS, 1, this::twoResults)
        .or(Feature.JUMPS, 3, this::exit)
        .or(3 * nested, () -> branch(depth - 1).optional())
        .or(Feature.SWITCH, 2 * nested, () -> selection(depth - 1).optional())
        .or(Feature.INNER_LOOPS, 3 * nested, () -> loop(depth - 1).optional())
        .or(Feature.GOTO, nested, () -> jump(depth - 1).optional())
        .pick();
  }

  public Code declaration() {
    Type type = scope.library.types.any();
    String name = dice.name("v");
    if (type instanceof Num num && dice.chance(40)) {
      // A constant keeps the range of its value, which lets more arithmetic on it stay plain.
      Expr value = expressions.assignable(num, Range.of(num.scalar()), 3);
      boolean same =
          num.isFloating() == value.type().isFloating() && value.type().scalar() != Scalar.BOOL;
      Range range = same && !num.isFloating() ? value.range().as(num.scalar()) : null;
      scope.add(Place.variable(name, type, range).readOnly());
      return Code.of("const $ = $;\n", scope.library.types.declare(type, name), value.text())
          .declaring(name);
    }
    Code value =
        type instanceof Type.Struct && dice.chance(30)
            ? Initialisers.value(scope, type)
            : Initialisers.of(scope, type);
    scope.add(Place.variable(name, type, null));
    return Code.of("$ = $;\n", scope.library.types.declare(type, name), value).declaring(name);
  }

  private Place target() {
    return scope.find(place -> place.writable() && place.type() instanceof Num);
  }

  private Code assignment() {
    Place place = target();
    return place == null ? null : Code.of("$;\n", new Updates(scope).of(place).code()).optional();
  }

  /**
   * The source is no part of the target, nor the other way round, so they cannot overlap partly.
   */
  private Code copy() {
    Place place =
        scope.find(p -> p.writable() && p.type() instanceof Type.Struct && p.limit() == null);
    if (place == null) {
      return null;
    }
    Code value = Initialisers.value(scope, place.type());
    if (dice.chance(30)) {
      value =
          Code.of(
              "$ ? $ : $",
              expressions.test(1).at(Expr.UNARY),
              value,
              Initialisers.value(scope, place.type()));
    }
    return Code.of("$ = $;\n", place.code(), value).optional();
  }

  private Code usedUpdate() {
    Place place = target();
    return place == null ? null : new Updates(scope).using(new Updates(scope).of(place), place);
  }

  private Code change() {
    Place place = scope.find(p -> p.writable() && p.space() != null);
    Expr call = place == null ? null : scope.library.functions.changing(scope, place);
    return call == null ? null : new Updates(scope).using(call, place);
  }

  /** Calls a built-in function that gives a second result through a pointer. */
  private Code twoResults() {
    Num real = Num.of(Scalar.FLOAT);
    Place second =
        scope.find(
            p ->
                p.writable()
                    && p.limit() == null
                    && "private".equals(p.space())
                    && p.type().equals(real));
    if (second == null) {
      return null;
    }
    Expr x =
        Operators.fit(new Expressions(scope.without(second)).exactly(real, 1), Range.around(1000));
    Code call = Code.of("$($, &$)", dice.oneOf("modf", "fract"), x.text(), second.code());
    return new Updates(scope).using(Expr.atom(call, real, Range.around(1)), second);
  }

  private Code vectorAccess() {
    Place place =
        scope.find(
            p ->
                p.space() != null
                    && p.limit() == null
                    && p.type() instanceof Type.Array array
                    && array.length() >= 2
                    && array.element() instanceof Num num
                    && !num.isVector()
                    && num.scalar() != Scalar.BOOL);
    if (place == null) {
      return null;
    }
    Type.Array array = (Type.Array) place.type();
    int lanes = Math.min(array.length(), dice.oneOf(2, 3, 4));
    Num type = new Num(((Num) array.element()).scalar(), lanes);
    Code index = scope.index(array.length() / lanes);
    if (place.writable() && dice.chance(50)) {
      Expr value = Operators.fit(expressions.exactly(type, 1), Range.of(type.scalar()));
      return Code.of("vstore$($, $, $);\n", lanes, value.text(), index, place.code()).optional();
    }
    String name = dice.name("v");
    scope.add(Place.variable(name, type, null));
    return Code.of("$ $ = vload$($, $);\n", type, name, lanes, index, place.code()).declaring(name);
  }

  private Code exit() {
    Code jump =
        dice.<Code>choice()
            .or(exits.jumps.size(), () -> Code.of(dice.among(exits.jumps)))
            .or(
                exits.result == null ? 0 : 1,
                () -> Code.of("return $;", Initialisers.value(scope, exits.result)))
            .pick();
    return jump == null ? null : Code.of("if ($) $\n", expressions.test(1).code(), jump).optional();
  }

  private Code block(Scope outer, Exits ways, int depth) {
    Scope inner = outer.inner();
    Code shadow = Code.NONE;
    Place hidden = dice.has(Feature.SHADOWING) ? inner.find(p -> p.root().matches("v\\d+")) : null;
    if (hidden != null && dice.chance(30)) {
      inner = inner.without(hidden);
      Type type = scope.library.types.number();
      shadow = Code.of("$ = $;\n", type.declare(hidden.root()), Initialisers.of(inner, type));
      inner.add(Place.variable(hidden.root(), type, null));
    }
    Statements statements = new Statements(inner, ways);
    Code first = statements.some(dice.between(0, 2), depth);
    Code last = statements.assignment();
    return Code.of("$$$", shadow, first, last == null ? Code.NONE : last);
  }

  private Code branch(int depth) {
    Code test = expressions.test(2).code();
    Code then = block(scope, exits, depth);
    return dice.chance(40)
        ? Code.of("if ($) {\n$} else {\n$}\n", test, then, block(scope, exits, depth))
        : Code.of("if ($) {\n$}\n", test, then);
  }

  private Code selection(int depth) {
    Expr selector = expressions.integer(1);
    if (dice.chance(70)) {
      selector =
          Operators.fit(selector, dice.oneOf(Range.of(0, 3), Range.of(0, 4), Range.around(2)));
    }
    List<String> labels = new ArrayList<>();
    Num type = selector.type().promoted();
    Range range = selector.range();
    IntStream.range(0, dice.between(1, 4))
        .mapToObj(i -> Literals.interesting(dice, range))
        .distinct()
        .forEach(value -> labels.add("case " + label(type, value)));
    if (dice.chance(70)) {
      labels.add("default");
    }
    List<Code> arms = new ArrayList<>();
    for (String label : dice.shuffled(labels)) {
      Code body = block(scope, exits.and("break;"), depth);
      arms.add(Code.of("$: {\n$}$\n", label, body, dice.chance(70) ? " break;" : "").optional());
    }
    return Code.of("switch ($) {\n$}\n", selector.code(), Code.all(arms));
  }

  /** A label is converted to the selector's type, so -1 may stand for its greatest value. */
  private Code label(Num type, BigInteger value) {
    return !type.scalar().signed && value.equals(Range.of(type.scalar()).high())
        ? Code.of("-1")
        : Literals.plain(value).code();
  }

  private Code loop(int depth) {
    int most = dice.oneOf(1, 2, 3, 4, 4, 7, depth == 0 ? 40 : 5);
    Code limit =
        dice.chance(65)
            ? Code.of("$", most)
            : Operators.cast(Operators.fit(expressions.integer(1), Range.of(0, most)), Type.INT)
                .at(Expr.UNARY);
    String k = dice.name("k");
    Num type = Num.of(scope.library.types.integer());
    Scope inner = scope.inner();
    inner.add(Place.value(k, type, Range.of(0, most - 1)));
    Code body = block(inner, exits.and("break;", "continue;"), depth);
    return switch (dice.between(0, 5)) {
      case 0 -> Code.of("for ($ $ = $; $-- > 0;) {\n$}\n", type, k, limit, k, body);
      case 1 -> Code.of("{\n$ $ = 0;\ndo {\n$} while (++$ < $);\n}\n", type, k, body, k, limit);
      case 2 -> Code.of("{\n$ $ = $;\nwhile ($) {\n$ -= 1;\n$}\n}\n", type, k, limit, k, k, body);
      default ->
          Code.of(
              "$for ($ $ = 0; $ < $; $++) {\n$}\n",
              dice.oneOf("", "#pragma unroll\n"),
              type,
              k,
              k,
              limit,
              k,
              body);
    };
  }

  private Code jump(int depth) {
    String label = dice.name("label");
    Code test = expressions.test(1).code();
    return switch (dice.between(0, 3)) {
      case 0 -> {
        String k = dice.name("k");
        Code body = block(scope, exits, depth);
        yield Code.of(
            "{\nint $ = 0;\n$: {\n$}\nif (($) && ++$ < 3) goto $;\n}\n",
            k,
            label,
            body,
            test,
            k,
            label);
      }
      case 1 ->
          Code.of(
              "if ($) goto $;\nif ($) {\n{\n$}\n$: {\n$}\n}\n",
              test,
              label,
              expressions.test(1).code(),
              block(scope, exits, 0),
              label,
              block(scope, exits, 0));
      default -> {
        Code body = block(scope, exits.and("goto " + label + ";", "goto " + label + ";"), depth);
        yield Code.of("if ($) goto $;\n{\n$}\n$:;\n", test, label, body, label);
      }
    };
  }
}
