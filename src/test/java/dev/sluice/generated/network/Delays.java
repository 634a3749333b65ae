package dev.sluice.generated.network;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Expressions;
import dev.sluice.generated.grammar.Feature;
import dev.sluice.generated.grammar.Initialisers;
import dev.sluice.generated.grammar.Library;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Range;
import dev.sluice.generated.grammar.Scope;
import dev.sluice.generated.grammar.Type;
import dev.sluice.generated.grammar.Type.Array;
import java.util.ArrayList;
import java.util.List;

/** State that holds earlier values: single delays, shift registers and ring buffers. */
final class Delays {
  private final Scope outer;
  private final Scope control;
  private final Library library;
  private final Dice dice;
  private final Place tick;

  Delays(Scope outer, Scope control, Place tick) {
    this.outer = outer;
    this.control = control;
    this.tick = tick;
    library = outer.library;
    dice = outer.dice;
  }

  private Code sometimes(Scope data, Code statements) {
    return dice.chance(80)
        ? statements
        : Code.of(
                "if ($) {\n$}\n",
                new Expressions(dice.chance(60) ? control : data).test(1).code(),
                statements)
            .or(List.of(statements));
  }

  State single() {
    Place last = Place.variable(dice.name("s"), library.types.value(), null);
    return State.of(
        outer,
        last.readOnly(),
        data ->
            sometimes(
                data, Code.of("$ = $;\n", last.code(), Initialisers.value(data, last.type()))));
  }

  private int length() {
    return dice.oneOf(2, 3, 4, 5, 8, 9, 17, 33, 40, 65, 70, 130, 300);
  }

  private Type element(int length) {
    Type type = dice.chance(70) ? library.types.scalar() : library.types.value();
    return type.numbers() * length > 600 ? Type.INT : type;
  }

  /** Some only look like one: they smear a value, or shift a part of the array. */
  State shiftRegister() {
    int length = length();
    Type element = element(length);
    int rows = dice.chance(Feature.ARRAYS, 30) ? dice.between(1, 3) : 0;
    boolean byRows = dice.chance(50);
    Array line = new Array(element, length);
    Type type =
        rows == 0
            ? line
            : byRows ? new Array(line, rows) : new Array(new Array(element, rows), length);
    Place whole = Place.variable(dice.name("s"), type, null);
    Place array = whole;
    if (dice.chance(Feature.STRUCTS, 25)) {
      Type.Field cells = new Type.Field("cells", type);
      String name = dice.name("Box");
      Type.Field other = new Type.Field("mark", dice.chance(50) ? element : library.types.scalar());
      library.declare(
          Code.of(
                  "typedef struct { $; $; } $;\n",
                  other.type().declare("mark"),
                  type.declare("cells"),
                  name)
              .declaring(name));
      whole =
          Place.variable(
              whole.root(), new Type.Struct(name, List.of(other, cells), false, false), null);
      array = whole.field(cells);
    }
    String cell = array.code() + (rows == 0 ? "[@]" : byRows ? "[r][@]" : "[@][r]");
    String lineName = array.code() + (rows == 0 ? "" : "[r]");
    boolean contiguous = rows == 0 || byRows;
    return State.of(
        outer,
        dice.chance(10) ? whole : whole.readOnly(),
        data -> {
          boolean up = dice.chance(50);
          int stride = Math.min(length - 1, dice.oneOf(1, 1, 1, 2, 3));
          List<Code> parts = new ArrayList<>();
          parts.add(
              contiguous && dice.chance(Feature.POINTERS, 40)
                  ? shiftByFunction(lineName, element, length, stride, up)
                  : shift(cell, length, stride, up));
          for (int i = 0; i < stride; i++) {
            int entry = dice.chance(5) ? dice.between(0, length - 1) : up ? i : length - 1 - i;
            Object value =
                dice.chance(7)
                    ? cell.replace("@", "" + dice.between(0, length - 1))
                    : Initialisers.value(data, element);
            parts.add(
                dice.chance(70) ? parts.size() : 0,
                Code.of("$ = $;\n", cell.replace("@", "" + entry), value).optional());
          }
          Code all = Code.all(parts);
          return sometimes(
              data, rows == 0 ? all : Code.of("for (int r = 0; r < $; r++) {\n$}\n", rows, all));
        });
  }

  private Code shift(String cell, int length, int stride, boolean up) {
    int from = dice.chance(10) ? dice.between(0, length - stride - 1) : 0;
    int count = dice.chance(10) ? dice.between(from + 1, length - stride) : length - stride;
    String type = library.holding(Range.of(0, length + 2)).toString();
    String step = dice.chance(5) && count - from > 2 && !up ? "k += 2" : "k++";
    boolean descends = up != dice.chance(7);
    String low = descends ? "k - 1" : "k";
    String high = descends ? (stride == 1 ? "k" : "k + " + (stride - 1)) : "k + " + stride;
    String head =
        descends
            ? "for (%s k = %d; k > %d; k--)".formatted(type, count, from)
            : "for (%s k = %d; k < %d; %s)".formatted(type, from, count, step);
    return Code.of(
        "$$ $ = $;\n",
        dice.oneOf("", "#pragma unroll\n"),
        head,
        cell.replace("@", up ? high : low),
        cell.replace("@", up ? low : high));
  }

  private Code shiftByFunction(String line, Type element, int length, int stride, boolean up) {
    String name = dice.name("shift");
    Code body =
        !up && dice.chance(30)
            ? Code.of(
                "for ($ *end = p + $; p < end; p++) *p = p[$];\n", element, length - stride, stride)
            : shift("p[@]", length, stride, up);
    library.declare(Code.of("void $($ *p) {\n$}\n", name, element, body).declaring(name));
    return Code.of("$($);\n", name, line);
  }

  /** The oldest value goes into the scope. */
  State ring() {
    int length = length();
    Type element = element(length);
    Place ring = Place.variable(dice.name("s"), new Array(element, length), null);
    String at = dice.name("at");
    Code declaration = State.declared(outer, ring.root(), ring.type());
    Code cell;
    Code advance = Code.NONE;
    switch (dice.between(0, 2)) {
      case 0 -> cell = Code.of("$[$ % $]", ring.code(), tick.code(), length);
      case 1 -> {
        declaration =
            Code.of(
                "$$",
                declaration,
                Code.of("ushort $ = $;\n", at, dice.between(0, length - 1)).declaring(at));
        cell = Code.of("$[$]", ring.code(), at);
        advance =
            dice.chance(50)
                ? Code.of("if (++$ == $) $ = 0;\n", at, length, at)
                : Code.of("$ = $ ? $ - 1 : $;\n", at, at, at, length - 1);
      }
      default -> {
        declaration =
            Code.of(
                "$$", declaration, Code.of("$ *$ = $;\n", element, at, ring.code()).declaring(at));
        cell = Code.of("*$", at);
        advance = Code.of("if (++$ == $ + $) $ = $;\n", at, ring.code(), length, at, ring.code());
      }
    }
    Code moved = advance;
    return new State(
        declaration,
        ring.readOnly(),
        data -> {
          Code store =
              sometimes(data, Code.of("$ = $;\n$", cell, Initialisers.value(data, element), moved));
          Place oldest = data.add(Place.variable(dice.name("v"), element, null));
          return Code.of(
              "$$",
              Code.of("$ = $;\n", element.declare(oldest.root()), cell).declaring(oldest.root()),
              store.optional());
        });
  }
}
