package dev.sluice.generated.network;

import static dev.sluice.generated.grammar.Operators.binary;
import static dev.sluice.generated.grammar.Operators.cast;
import static dev.sluice.generated.grammar.Operators.fit;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Expr;
import dev.sluice.generated.grammar.Expressions;
import dev.sluice.generated.grammar.Feature;
import dev.sluice.generated.grammar.Library;
import dev.sluice.generated.grammar.Literals;
import dev.sluice.generated.grammar.Operators;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Range;
import dev.sluice.generated.grammar.Scope;
import dev.sluice.generated.grammar.Statements;
import dev.sluice.generated.grammar.Type;
import dev.sluice.generated.grammar.Type.Num;
import dev.sluice.generated.grammar.Updates;
import java.math.BigInteger;
import java.util.List;
import java.util.function.Function;

/** State whose next value depends on its last: sums, counters, filters and state machines. */
final class Recurrences {
  private final Scope outer;
  private final Scope control;
  private final Library library;
  private final Dice dice;
  private final long ticks;

  /** No step runs more often than there are ticks. */
  Recurrences(Scope outer, Scope control, long ticks) {
    this.outer = outer;
    this.control = control;
    this.ticks = Math.max(1, ticks);
    library = outer.library;
    dice = outer.dice;
  }

  private Code test(Scope data) {
    return new Expressions(dice.chance(50) ? control : data).test(1).code();
  }

  /** A sum of data, or of values that only the loop's control decides. */
  State sum(boolean ofData) {
    Scalar scalar = library.types.integer();
    Num type = new Num(scalar, !scalar.signed && dice.chance(Feature.VECTORS, 15) ? 2 : 1);
    Range all = Range.of(scalar);
    boolean wraps = !scalar.signed || scalar.bits < 32;
    // A step adds at most two terms, and a signed sum must hold all of them.
    BigInteger room =
        Range.of(scalar.bits == 64 ? Scalar.LONG : Scalar.INT)
            .high()
            .divide(BigInteger.valueOf(4 * ticks));
    BigInteger term = dice.chance(50) ? room : room.min(BigInteger.valueOf(255));
    BigInteger reach = term.multiply(BigInteger.valueOf(2 * ticks));
    Range starts = wraps ? all : new Range(all.low().add(reach), all.high().subtract(reach));
    BigInteger start = dice.chance(50) ? BigInteger.ZERO : Literals.interesting(dice, starts);
    Range range = wraps ? all : new Range(start.subtract(reach), start.add(reach));
    Place sum = Place.variable(dice.name("s"), type, range).readOnly();
    Code first = Literals.exactly(Num.of(scalar), start).text();
    Function<Scope, Expr> terms =
        data -> {
          Expressions from =
              new Expressions(ofData ? data.without(sum) : dice.chance(50) ? outer : control);
          Expr e =
              type.isVector()
                  ? from.exactly(type, 1)
                  : dice.chance(20)
                      ? Literals.of(dice.between(1, 3))
                      : from.integer(dice.between(0, 2));
          return wraps && scalar.bits >= 32 && e.type().scalar().compareTo(scalar) <= 0
                  || type.isVector()
              ? e
              : fit(e, new Range(term.negate(), term));
        };
    return new State(
        Code.of("$ = $;\n", library.types.declare(type, sum.root()), first).declaring(sum.root()),
        sum,
        data -> summed(sum, first, ofData ? data : control.inner(), data, terms));
  }

  private Code summed(
      Place sum, Code first, Scope tested, Scope data, Function<Scope, Expr> terms) {
    Code s = sum.code();
    Code e = terms.apply(data).at(Expr.UNARY);
    Code update =
        dice.<Code>choice()
            .or(4, () -> Code.of(dice.oneOf("$ += $", "$ -= $"), s, e))
            .or(2, () -> Code.of("$ = $ + $", s, s, e))
            .or(1, () -> Code.of("$ = $ + $", s, e, s))
            .or(2, () -> Code.of(dice.oneOf("$++", "++$", "$--"), s))
            .pick();
    Code statement = Code.of("$;\n", update);
    if (sum.number().isVector()) {
      return statement.optional();
    }
    Scope withSum = new Scope(library);
    withSum.add(sum);
    Expr value = new Expr(update, sum.number(), sum.range(), Expr.ARGUMENT, false);
    return dice.<Code>choice()
        .or(5, statement::optional)
        .or(2, () -> Code.of("if ($) $", test(tested), statement).optional())
        .or(1, () -> Code.of("$$ += $;\n", statement, s, terms.apply(data).text()).optional())
        .or(
            1,
            () ->
                Code.of(
                        "if ($) $else $ -= $;\n",
                        test(tested),
                        statement,
                        s,
                        terms.apply(data).text())
                    .optional())
        .or(2, () -> Code.of("if ($) $ = $;\n$", test(tested), s, first, statement).optional())
        .or(
            1,
            () ->
                Code.of("$ = ($ ? $ : $) + $;\n", s, Code.of("($)", test(tested)), first, s, e)
                    .optional())
        .or(
            1,
            () ->
                Code.of("if ($) $", new Expressions(withSum).test(1).code(), statement).optional())
        .or(
            1,
            () ->
                Code.of(
                        "$if ($) $ = $;\n",
                        statement,
                        new Expressions(withSum).threshold(sum.read()).code(),
                        s,
                        first)
                    .optional())
        .or(2, () -> candidate(sum, e, data))
        .or(1, () -> odd(sum, e))
        .or(Feature.USED_UPDATES, 3, () -> new Updates(data).using(value, sum))
        .pick();
  }

  /** The next sum gets a name, by which a condition or other code may use it. */
  private Code candidate(Place sum, Code term, Scope data) {
    Place next = Place.value(dice.name("v"), sum.type(), sum.range());
    Scope own = new Scope(library);
    own.add(next);
    Expressions tests = new Expressions(own);
    Code test =
        dice.chance(25)
            ? test(data)
            : (dice.chance(50) ? tests.threshold(next.read()) : tests.test(1)).code();
    if (dice.chance(30)) {
      data.add(next);
    }
    Code keep =
        dice.chance(50)
            ? Code.of("if ($) $ = $;\n", test, sum.code(), next.code())
            : Code.of("$ = ($) ? $ : $;\n", sum.code(), test, next.code(), sum.code());
    return Code.of(
        "$$",
        Code.of("const $ $ = $ + $;\n", sum.type(), next.code(), sum.code(), term)
            .declaring(next.root()),
        keep.optional());
  }

  /** Updates that are no sums, though they come close. Only a variable that wraps can take them. */
  private Code odd(Place sum, Code term) {
    Scalar type = sum.number().scalar();
    if (!sum.range().equals(Range.of(type))) {
      return null;
    }
    String format =
        dice.oneOf(
            "@ = $ - @",
            "@ += @ + $",
            "@ = @ * 3 + $",
            "@ ^= $",
            "@ |= $",
            "@ &= ~$",
            "@ = (uchar)(@ + $)",
            "@ = (short)@ + (short)$",
            "@ = max(@, (#)$)",
            "@ = min(@, (#)$)",
            "@ = (@ + $) & 1023",
            "@ = (@ + $) % 7",
            "@ += (bool)$",
            "@ = add_sat(@, (#)$)");
    return Code.of(format.replace("@", sum.root()).replace("#", type.toString()) + ";\n", term)
        .optional();
  }

  /** A counter that is kept by hand, and starts anew. */
  State counter() {
    int period = dice.oneOf(2, 3, 4, 7, 16, 50);
    Num type =
        Num.of(period == 2 && dice.has(Feature.BOOLS) ? Scalar.BOOL : library.types.integer());
    Place counter = Place.variable(dice.name("s"), type, Range.of(0, period - 1)).readOnly();
    String format =
        type.scalar() == Scalar.BOOL
            ? dice.oneOf("@ = !@;", "@ ^= 1;", "@ = 1 - @;", "@ += 1;", "@ -= 1;")
            : dice.oneOf(
                "if (++@ == #) @ = 0;",
                "if (@++ >= # - 1) @ = 0;",
                "@ = (@ + 1) % #;",
                "@ = (@ + 3) % #;",
                "@ = @ == # - 1 ? 0 : @ + 1;",
                "@ = @ ? @ - 1 : # - 1;",
                "if (@ < # - 1) @++;",
                "@ += 2; if (@ >= #) @ -= #;",
                "@ = (@ + 1) & (# - 1);");
    Code step = Code.of(format.replace("@", counter.root()).replace("#", "" + period) + "\n");
    return new State(
        Code.of(
                "$ = $;\n",
                library.types.declare(type, counter.root()),
                dice.oneOf(0, 0, period - 1))
            .declaring(counter.root()),
        counter,
        data -> (dice.chance(75) ? step : Code.of("if ($) {\n$}\n", test(data), step)).optional());
  }

  /** A filter, whose old values fade. */
  State fading() {
    Num type =
        dice.chance(Feature.FLOATS, 50)
            ? Num.of(library.types.floating())
            : Num.of(library.types.integer());
    Place s = Place.variable(dice.name("s"), type, null);
    return State.of(
        outer,
        s.readOnly(),
        data -> {
          Expressions from = new Expressions(data);
          if (type.isFloating()) {
            Code input = fit(cast(from.integer(1), Type.INT), Range.around(1000)).at(Expr.UNARY);
            return Code.of(
                    "$ = $ * $f + $;\n",
                    s.code(),
                    s.code(),
                    dice.oneOf("0.5", "-0.1", "0.01", "0.9"),
                    input)
                .optional();
          }
          Expr old = binary(dice.oneOf(">>", ">>", "<<", "/"), s.exact(), dice.oneOf(2, 3, 7));
          Expr next = binary(dice.oneOf("+", "^", "-"), old, from.integer(1));
          return Code.of("$ = $;\n", s.code(), Operators.assignable(next, type, s.range()).text())
              .optional();
        });
  }

  State machine() {
    int states = dice.between(2, 4);
    Place s =
        Place.variable(dice.name("s"), Num.of(library.types.integer()), Range.of(0, states - 1))
            .readOnly();
    return new State(
        Code.of("$ = 0;\n", library.types.declare(s.type(), s.root())).declaring(s.root()),
        s,
        data -> {
          Code arms = Code.NONE;
          for (int i = 0; i < states; i++) {
            Code arm =
                Code.of(
                    "case $: if ($) $ = $;$\n",
                    i,
                    new Expressions(data).test(1).code(),
                    s.code(),
                    dice.between(0, states - 1),
                    dice.chance(80) ? " break;" : "");
            arms = Code.all(List.of(arms, arm.optional()));
          }
          return Code.of("switch ($) {\n$}\n", s.code(), arms).optional();
        });
  }

  /** A variable of any type, which any statement may change. */
  State free() {
    Place s = Place.variable(dice.name("s"), library.types.any(), null);
    return State.of(
        outer,
        s,
        data -> {
          Scope own = data.readOnly().without(s);
          own.add(s);
          own.add(s);
          return Code.of("{\n$}\n", new Statements(own, Statements.Exits.NONE).some(2, 1))
              .optional();
        });
  }
}
