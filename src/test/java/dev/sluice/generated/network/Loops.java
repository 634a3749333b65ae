package dev.sluice.generated.network;

import static java.math.BigInteger.ONE;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Feature;
import dev.sluice.generated.grammar.Library;
import dev.sluice.generated.grammar.Literals;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Range;
import dev.sluice.generated.grammar.Scope;
import dev.sluice.generated.grammar.Type;
import dev.sluice.generated.grammar.Type.Num;
import java.math.BigInteger;
import java.util.Arrays;

/** The many spellings of a stage's main loop, for a given number of iterations in each round. */
final class Loops {
  /**
   * The text before and after the body.
   *
   * @param rows what stands before the head, and opens the outer loop of a nest
   * @param tick the number of the iteration, from 0
   * @param jumps whether {@code continue} and {@code break} in the body work on the whole loop
   */
  record Loop(Code rows, Code head, Code tail, Place tick, boolean jumps) {
    /** Returns whether the tick is declared before the loop, and so can be read after it. */
    boolean keepsTick() {
      return Code.of("$$", rows, head).toString().startsWith("int " + tick.root() + " ");
    }

    Loop inside(Code outer) {
      return new Loop(Code.of("$ {\n", outer), head, Code.of("$}\n", tail), tick, jumps);
    }
  }

  private final Kernel kernel;
  private final Scope control;
  private final Library library;
  private final Dice dice;
  private final int[] trips;
  private final int most;
  private final String t;

  /** The counters and limits go into the scope. */
  Loops(Kernel kernel, Scope control, int[] trips) {
    this.kernel = kernel;
    this.control = control;
    this.trips = trips;
    library = control.library;
    dice = control.dice;
    most = Math.max(1, Network.most(trips));
    t = dice.name("t");
  }

  /** The trips must be multiples of the columns. */
  Loop any(int columns) {
    if (columns > 1) {
      return nested(columns);
    }
    return dice.<Loop>choice()
        .or(10, this::plain)
        .or(Feature.LIMITS, 4, this::strided)
        .or(Feature.LIMITS, 1, this::wrapping)
        .or(Feature.ODD_LOOPS, 2, this::strided)
        .or(Feature.ODD_LOOPS, 4, this::byHand)
        .or(Feature.LIMITS, 2, this::farLimit)
        .or(Feature.POINTERS, 1, this::walking)
        .pick();
  }

  /** Returns a loop that only its body ends. */
  Loop open() {
    return loop(Code.of("for (int $ = 0;; $++) {\n", t, t), "}\n", true);
  }

  private Loop loop(Code head, Object tail, boolean jumps) {
    Place tick = control.add(Place.value(t, Type.INT, Range.of(0, most - 1)));
    return new Loop(Code.NONE, head, Code.of("$", tail), tick, jumps);
  }

  private Code tickIs(Code value) {
    return Code.of("const int $ = $;\n", t, value).declaring(t);
  }

  private Code limit(int[] counts) {
    return Arrays.stream(counts).distinct().count() == 1 && dice.chance(20)
        ? Code.of("$", counts[0])
        : control.add(kernel.count(counter(), counts)).code();
  }

  private Scalar counter() {
    return library.holding(Range.of(0, most + 1));
  }

  private Loop plain() {
    Scalar type = dice.chance(50) ? Scalar.INT : counter();
    String i = type == Scalar.INT ? t : dice.name("i");
    Code n = limit(trips);
    Code test =
        dice.chance(85)
            ? Code.of(dice.oneOf("$ < $", "$ < $", "$ != $"), i, n)
            : Code.of("$ >= $ + 1", n, i);
    Code head =
        Code.of(
            "for ($ $ = 0; $; $) {\n",
            type,
            i,
            test,
            Code.of(dice.oneOf("$++", "++$", "$ += 1"), i));
    if (type == Scalar.INT) {
      return loop(head, "}\n", true);
    }
    control.add(Place.value(i, Num.of(type), Range.of(0, most - 1)));
    return loop(Code.of("$$", head, tickIs(Code.of(i))), "}\n", true);
  }

  /** The counter passes a value such as 0, 2^31, 2^32 or 2^63, or comes close to a limit. */
  private Loop strided() {
    int stride = dice.oneOf(1, 1, 1, 2, 3, 16);
    Scalar type =
        dice.chance(Feature.LIMITS, 60)
            ? dice.oneOf(Scalar.INT, Scalar.UINT, Scalar.LONG, Scalar.ULONG)
            : library.holding(Range.of(0, (most + 3L) * stride));
    Range all = Range.of(type);
    BigInteger size =
        dice.chance(15)
            ? all.high().divide(BigInteger.valueOf(most + 3)).shiftLeft(type.signed ? 1 : 0)
            : BigInteger.valueOf(stride);
    BigInteger span = size.multiply(BigInteger.valueOf(most));
    BigInteger passed =
        dice.oneOf(
            BigInteger.ZERO,
            all.low(),
            all.high(),
            ONE.shiftLeft(31),
            ONE.shiftLeft(32),
            ONE.shiftLeft(63));
    boolean down = dice.chance(30);
    String comparison = dice.oneOf("<", "<", "<=", "!=");
    // With <=, an empty loop has its limit one step before its start.
    BigInteger margin = comparison.equals("<=") ? size : BigInteger.ZERO;
    BigInteger lowest =
        new Range(all.low().add(margin), all.high().subtract(span).subtract(margin))
            .nearest(passed.subtract(dice.within(new Range(BigInteger.ZERO, span))));
    BigInteger start = down ? lowest.add(span) : lowest;
    BigInteger step = down ? size.negate() : size;
    Place first = control.add(kernel.value("first", type, round -> start));
    int fewer = comparison.equals("<=") ? 1 : 0;
    Place last =
        control.add(
            kernel.value(
                "last",
                type,
                round -> start.add(step.multiply(BigInteger.valueOf(trips[round] - fewer)))));
    Code by =
        size.bitLength() > 5 || dice.chance(20)
            ? kernel.value("step", type, round -> size).code()
            : Code.of("$", size);
    String i = dice.name("i");
    control.add(Place.value(i, Num.of(type), new Range(lowest, lowest.add(span))));
    Code test = Code.of("$ $ $", i, down ? comparison.replace('<', '>') : comparison, last.code());
    Code advance = Code.of("$ $= $", i, down ? "-" : "+", by);
    if (size.bitLength() > 5 || dice.chance(30)) {
      return loop(
          Code.of(
              "int $ = 0;\nfor ($ $ = $; $; $, $++) {\n",
              t,
              type,
              i,
              first.code(),
              test,
              advance,
              t),
          "}\n",
          true);
    }
    Code distance =
        down ? Code.of("($ - $)", first.code(), i) : Code.of("($ - $)", i, first.code());
    Code tick = tickIs(size.equals(ONE) ? distance : Code.of("$ / $", distance, by));
    return loop(
        Code.of("for ($ $ = $; $; $) {\n$", type, i, first.code(), test, advance, tick),
        "}\n",
        true);
  }

  /** One of two limits is near the end of its type, so the other ends the loop. */
  private Loop farLimit() {
    Scalar type = dice.oneOf(Scalar.INT, Scalar.UINT, Scalar.LONG, Scalar.ULONG, Scalar.ULONG);
    BigInteger far = Literals.nearLimit(dice, type).abs().min(Range.of(type).high());
    Code huge = control.add(kernel.value("n", type, round -> far)).code();
    Code n = limit(trips);
    Code test =
        switch (dice.between(0, 2)) {
          case 0 -> Code.of("$ < $ && $ < $", t, huge, t, n);
          case 1 -> Code.of("$ < min($, ($)$)", t, huge, type, n);
          default -> Code.of("$ < ($ < $ ? $ : $)", t, n, huge, n, huge);
        };
    return dice.chance(30)
        ? loop(
            Code.of("for (int $ = 0; $ < $; $++) {\nif ($ >= $) break;\n", t, t, huge, t, t, n),
            "}\n",
            true)
        : loop(Code.of("for (int $ = 0; $; $++) {\n", t, test, t), "}\n", true);
  }

  private Loop wrapping() {
    Scalar type = Scalar.integer(counter().bits, false);
    BigInteger size = ONE.shiftLeft(type.bits);
    BigInteger start = size.subtract(BigInteger.valueOf(dice.between(1, most)));
    Place first = kernel.value("first", type, round -> start);
    Place last =
        kernel.value("last", type, round -> start.add(BigInteger.valueOf(trips[round])).mod(size));
    String i = dice.name("i");
    control.add(Place.value(i, Num.of(type), null));
    Code tick = tickIs(Code.of("($)($ - $)", type, i, first.code()));
    return loop(
        Code.of("for ($ $ = $; $ != $; $++) {\n$", type, i, first.code(), i, last.code(), i, tick),
        "}\n",
        true);
  }

  private Loop byHand() {
    Code n = limit(trips);
    String left = dice.name("left");
    return switch (dice.between(0, dice.has(Feature.GOTO) ? 5 : 4)) {
      case 0 ->
          loop(
              Code.of(
                  "$ $ = $;\nwhile ($--) {\n$",
                  counter(),
                  left,
                  n,
                  left,
                  tickIs(Code.of("$ - 1 - $", n, left))),
              "}\n",
              true);
      case 1 ->
          loop(
              Code.of(
                  "int $ = -1;\nfor ($ $ = $; $ > 0; $--) {\n$++;\n",
                  t,
                  counter(),
                  left,
                  n,
                  left,
                  left,
                  t),
              "}\n",
              true);
      case 2 ->
          loop(
              Code.of("int $ = 0;\nif ($ > 0) do {\n", t, n),
              Code.of("} while (++$ < $);\n", t, n),
              true);
      case 3 ->
          loop(Code.of("for (int $ = 0;; $++) {\nif ($ == $) break;\n", t, t, t, n), "}\n", true);
      case 4 ->
          loop(Code.of("int $ = 0;\nwhile ($ < $) {\n", t, t, n), Code.of("$++;\n}\n", t), false);
      default -> {
        String again = dice.name("again");
        yield loop(
            Code.of("int $ = 0;\n$: if ($ < $) {\n", t, again, t, n),
            Code.of("$++;\ngoto $;\n}\n", t, again),
            false);
      }
    };
  }

  private Loop walking() {
    Num element = Num.of(library.types.element());
    Place x = kernel.memory(element, most, false);
    String p = dice.name("p");
    control.add(new Place(Code.of("(*$)", p), element, null, false, x.root(), null));
    Code tick = tickIs(Code.of("$ - $", p, x.code()));
    return loop(
        Code.of(
            "for (global const $ *$ = $; $ $ $ + $; $++) {\n$",
            element,
            p,
            x.code(),
            p,
            dice.oneOf("<", "!="),
            x.code(),
            limit(trips),
            p,
            tick),
        "}\n",
        true);
  }

  private Loop nested(int columns) {
    Code rows = limit(Arrays.stream(trips).map(count -> count / columns).toArray());
    Code width =
        dice.chance(50)
            ? Code.of("$", columns)
            : kernel.value("n", Scalar.INT, round -> BigInteger.valueOf(columns)).code();
    Num rowType = Num.of(counter());
    Num columnType = Num.of(library.holding(Range.of(0, columns)));
    Code row =
        control
            .add(
                Place.value(
                    dice.name("row"), rowType, Range.of(0, Math.max(0, most / columns - 1))))
            .code();
    Code outer = Code.of("for ($ $ = 0; $ < $; $++)", rowType, row, row, rows, row);
    if (dice.chance(20)) {
      return loop(
              Code.of(
                  "for (int $ = $ * $; $ < ($ + 1) * $; $++) {\n", t, row, width, t, row, width, t),
              "}\n",
              false)
          .inside(outer);
    }
    Code column =
        control.add(Place.value(dice.name("column"), columnType, Range.of(0, columns - 1))).code();
    Code inner = Code.of("for ($ $ = 0; $ < $; $++", columnType, column, column, width, column);
    return dice.chance(30)
        ? loop(Code.of("$, $++) {\n", inner, t), "}\n", false)
            .inside(Code.of("int $ = 0;\n$", t, outer))
        : loop(
                Code.of("$) {\n$", inner, tickIs(Code.of("$ * $ + $", row, width, column))),
                "}\n",
                false)
            .inside(outer);
  }
}
