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
import dev.sluice.generated.grammar.Operators;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Range;
import dev.sluice.generated.grammar.Scope;
import dev.sluice.generated.grammar.Statements;
import dev.sluice.generated.grammar.Type;
import dev.sluice.generated.grammar.Type.Num;
import java.util.List;

/** State whose next value depends on its last: counters, filters and state machines. */
final class Recurrences {
  private final Scope outer;
  private final Scope control;
  private final Library library;
  private final Dice dice;

  Recurrences(Scope outer, Scope control) {
    this.outer = outer;
    this.control = control;
    library = outer.library;
    dice = outer.dice;
  }

  private Code test(Scope data) {
    return new Expressions(dice.chance(50) ? control : data).test(1).code();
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

  /** A sum of small whole floats is exact in any order, so any build option leaves its bits. */
  State exactSum() {
    Place s = Place.variable(dice.name("s"), Num.of(library.types.floating()), null).readOnly();
    return new State(
        Code.of("$ = $;\n", s.type().declare(s.root()), dice.between(0, 3)).declaring(s.root()),
        new Place(
            Code.of("((int)$)", s.code()), Type.INT, Range.of(0, 1 << 20), false, s.root(), null),
        data -> {
          Code term = fit(new Expressions(data.without(s)).varying(1), Range.of(0, 3)).text();
          Code step = Code.of("$ += $;\n", s.code(), term);
          return dice.chance(70) ? step : Code.of("if ($) $", test(data), step);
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

  /** A row of cells that each compute the same from itself and a neighbour, and start anew. */
  State cells(Place tick) {
    int count = dice.oneOf(8, 9, 16, 17, 24);
    Num type = Num.of(library.types.integer());
    Place row = Place.variable(dice.name("s"), new Type.Array(type, count), null).readOnly();
    String c = dice.name("c");
    Code each = Code.of("for (int $ = $; $ > 0; $--)", c, count - 1, c, c);
    return new State(
        Code.of("$ = {0};\n", row.type().declare(row.root())).declaring(row.root()),
        row.element(count - 1),
        data -> {
          Scope own = new Scope(library);
          own.add(Place.value(c, Type.INT, Range.of(1, count - 1)));
          Place cell = own.add(row.element(c));
          Place neighbour = own.add(row.element(c + " - 1"));
          Expressions from = new Expressions(own);
          Expr next =
              binary(
                  dice.oneOf("+", "-", "^"),
                  binary("^", dice.oneOf(cell, neighbour).exact(), from.varying(2)),
                  dice.oneOf(cell, neighbour).exact());
          return Code.of(
              "if ($ % $ == 0) $ $ = $;\n$ = $;\n$ if ($) $ = $;\n",
              tick.code(),
              dice.oneOf(4, 16, 30),
              each,
              cell.code(),
              c,
              row.element(0).code(),
              new Expressions(data.without(row)).assignable(type, cell.range(), 1).text(),
              each,
              dice.chance(50) ? "true" : from.test(1).code(),
              cell.code(),
              Operators.assignable(next, type, cell.range()).text());
        });
  }

  /** Partial sums that go round a shift register. */
  State rotatingSum() {
    int count = dice.oneOf(2, 3, 6);
    Num type = Num.of(dice.oneOf(Scalar.UCHAR, Scalar.UINT, Scalar.ULONG));
    Place s = Place.variable(dice.name("s"), new Type.Array(type, count + 1), null).readOnly();
    return new State(
        Code.of("$ = {0, 1, 2};\n", s.type().declare(s.root())).declaring(s.root()),
        s,
        data ->
            Code.of(
                "$[$] = $[0] + ($)($);\nfor (int k = 0; k < $; k++) $[k] = $[k + 1];\n",
                s.code(),
                count,
                s.code(),
                type,
                new Expressions(data.without(s)).integer(1).text(),
                count,
                s.code(),
                s.code()));
  }
}
