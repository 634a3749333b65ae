package dev.sluice.generated.network;

import static dev.sluice.generated.grammar.Operators.binary;
import static dev.sluice.generated.grammar.Operators.fit;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Expr;
import dev.sluice.generated.grammar.Expressions;
import dev.sluice.generated.grammar.Feature;
import dev.sluice.generated.grammar.Literals;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Range;
import dev.sluice.generated.grammar.Scope;
import dev.sluice.generated.grammar.Type;
import dev.sluice.generated.grammar.Type.Num;
import dev.sluice.generated.grammar.Updates;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;

/**
 * A few running values of one type, and random statements that add terms to them, copy them,
 * compare them and start them anew. A statement adds at most two terms to the greatest of them, so
 * a signed type provably holds them all, though it may come close to its limit.
 */
final class Sums {
  private static final int MOST_STATEMENTS = 3;
  private static final List<String> WRAPPING_UPDATES =
      List.of(
          "@ = $ - @",
          "@ += @ + $",
          "@ = @ * 3 + $",
          "@ ^= $",
          "@ |= $",
          "@ &= ~$",
          "@ = (uchar)(@ + $)",
          "@ = (short)@ + (short)$",
          "@ = max((#)@, (#)$)",
          "@ = min((#)@, (#)$)",
          "@ = (@ + $) & 1023",
          "@ = (@ + $) % 7",
          "@ += (bool)$",
          "@ = add_sat((#)@, (#)$)");

  private final Scope outer;
  private final Scope control;
  private final Dice dice;
  private final int ticks;
  private final boolean ofData;
  private final Scalar type;
  private final boolean wraps;
  private final Range terms;
  private final Range range;
  private final BigInteger start;
  private final List<Place> sums = new ArrayList<>();

  /** The sums, and the next values that this iteration has named so far. */
  private final List<Place> values = new ArrayList<>();

  private Code lastTerm;

  /** The terms are data, or else values that the loop's control decides. */
  Sums(Scope outer, Scope control, int ticks, boolean ofData) {
    this.outer = outer;
    this.control = control;
    this.ticks = ticks;
    this.ofData = ofData;
    dice = outer.dice;
    type = outer.library.types.integer();
    wraps = !type.signed || type.bits < 32;
    Range all = Range.of(type);
    BigInteger steps = BigInteger.valueOf((2L * MOST_STATEMENTS + 1) * ticks);
    BigInteger room = Range.of(type.bits == 64 ? Scalar.LONG : Scalar.INT).high().divide(steps);
    room = type.bits < 32 ? room.shiftRight(1) : room;
    terms = dice.chance(55) ? Range.of(0, dice.oneOf(1, 7, 15)) : new Range(room.negate(), room);
    BigInteger reach = terms.high().multiply(steps);
    Range starts = wraps ? all : new Range(all.low().add(reach), all.high().subtract(reach));
    start = starts.nearest(dice.chance(50) ? BigInteger.ZERO : Literals.interesting(dice, starts));
    range = wraps ? all : new Range(start.subtract(reach), start.add(reach));
  }

  State state() {
    List<Code> declarations = new ArrayList<>();
    for (int i = dice.oneOf(1, 1, 2, 2, 3); i > 0; i--) {
      Place sum = Place.variable(dice.name("s"), Num.of(type), range).readOnly();
      sums.add(sum);
      String declarator = outer.library.types.declare(sum.type(), sum.root());
      declarations.add(Code.of("$ = $;\n", declarator, first()).declaring(sum.root()));
    }
    return new State(Code.all(declarations), sums, this::step);
  }

  private Code first() {
    return Literals.exactly(Num.of(type), start).text();
  }

  private Code step(Scope data) {
    values.addAll(sums);
    Scope source = ofData ? data.inner() : dice.chance(40) ? outer : control;
    List<Code> code = new ArrayList<>();
    // Each sum gets its turn, and the first is one in the plain sense more often than not.
    for (int i = 0; i < Math.max(sums.size(), dice.between(1, 2)); i++) {
      Place sum = sums.get(i % sums.size());
      code.add(i == 0 && dice.chance(45) ? addition(sum, source, data) : statement(sum, source));
    }
    boolean reversible = values.size() == sums.size() && data.addedTo(source).isEmpty();
    return Code.all(reversible && ofData ? dice.shuffled(code) : code);
  }

  /** A term may come again, which a compiler sees as the same value. */
  private Code term(Scope source) {
    lastTerm = lastTerm != null && dice.chance(50) ? lastTerm : newTerm(source);
    return lastTerm;
  }

  private Code newTerm(Scope source) {
    Scope others = source;
    for (Place sum : sums) {
      others = others.without(sum);
    }
    Expr e =
        dice.chance(15)
            ? Literals.of(dice.between(1, 3))
            : new Expressions(others).varying(dice.oneOf(0, 0, 1, 2));
    boolean free =
        terms.hasNegatives()
            && !type.signed
            && type.bits >= 32
            && e.type().scalar().compareTo(type) <= 0;
    return (free ? e : fit(e, terms)).at(Expr.UNARY);
  }

  private Code addition(Place sum, Scope source, Scope data) {
    Code s = sum.code();
    Code update =
        dice.<Code>choice()
            .or(5, () -> Code.of(dice.oneOf("$ += $", "$ += $", "$ -= $"), s, term(source)))
            .or(2, () -> Code.of("$ = $ + $", s, s, term(source)))
            .or(1, () -> Code.of("$ = $ + $", s, term(source), s))
            .or(1, () -> Code.of(dice.oneOf("$++", "++$", "$--"), s))
            .pick();
    return dice.chance(Feature.USED_UPDATES, 15)
        ? new Updates(data).kept(new Expr(update, sum.number(), range, Expr.ARGUMENT, false))
        : Code.of("$;\n", update).optional();
  }

  private Code statement(Place sum, Scope source) {
    Code named = Code.NONE;
    if (dice.chance(40)) {
      Place next = Place.value(dice.name("v"), sum.type(), range);
      Code value = Code.of("$ + $", dice.among(sums).code(), term(source));
      named = Code.of("const $ $ = $;\n", type, next.code(), value).declaring(next.root());
      values.add(next);
      values.add(next);
    }
    Code s = sum.code();
    Code chosen =
        dice.<Code>choice()
            .or(2, () -> Code.of("$;\n", assignment(sum, source)))
            .or(3, () -> Code.of("if ($) $;\n", test(source), assignment(sum, source)))
            .or(
                1,
                () ->
                    Code.of(
                        "if ($) $;\nelse $;\n",
                        test(source),
                        assignment(sum, source),
                        assignment(sum, source)))
            .or(2, () -> Code.of("$ = ($) ? $ : $;\n", s, test(source), other(sum), s))
            .or(
                1,
                () ->
                    Code.of("$ = (($) ? $ : $) + $;\n", s, test(source), first(), s, term(source)))
            .pick();
    return Code.of("$$", named, chosen.optional());
  }

  /** Returns another value than a sum's own, if there is one. */
  private Code other(Place sum) {
    List<Place> others = values.stream().filter(value -> value != sum).toList();
    return others.isEmpty() ? first() : dice.among(others).code();
  }

  private Code assignment(Place sum, Scope source) {
    Code s = sum.code();
    String odd =
        dice.among(WRAPPING_UPDATES).replace("@", sum.root()).replace("#", type.toString());
    return dice.<Code>choice()
        .or(values.size() > 1 ? 6 : 1, () -> Code.of("$ = $", s, other(sum)))
        .or(3, () -> Code.of(dice.oneOf("$ += $", "$ -= $"), s, term(source)))
        .or(1, () -> Code.of("$ = $", s, first()))
        .or(1, () -> Code.of("$ = $ + $", s, other(sum), term(source)))
        .or(wraps ? 2 : 0, () -> Code.of(odd, term(source)))
        .or(wraps ? 1 : 0, () -> Code.of("$ += $", s, other(sum)))
        .pick();
  }

  /** A threshold lies where small terms take a sum in the course of the stream. */
  private Code test(Scope source) {
    Expr known = dice.among(values).exact();
    Expr value =
        dice.chance(70)
            ? known
            : Expr.atom(
                Code.of("($ + $)", known.code(), term(source)), Type.ULONG, Range.of(Scalar.ULONG));
    long passed = dice.between(0, ticks) * Math.min(15, terms.high().longValue()) / 3;
    Expr limit = Literals.plain(range.nearest(start.add(BigInteger.valueOf(passed))));
    return dice.<Expr>choice()
        .or(4, () -> binary(dice.oneOf("<", "<", "<=", ">", "!="), value, limit))
        .or(1, () -> binary("&", value, dice.oneOf(1, 4)))
        .or(1, () -> binary(dice.oneOf("<", ">"), value, dice.among(values).exact()))
        .or(3, () -> new Expressions(source).test(1))
        .or(1, () -> new Expressions(control).test(1))
        .pick()
        .code();
  }
}
