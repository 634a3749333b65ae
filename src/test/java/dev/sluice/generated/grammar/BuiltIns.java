package dev.sluice.generated.grammar;

import static dev.sluice.generated.grammar.Operators.cast;
import static dev.sluice.generated.grammar.Operators.fit;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Resources;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Type.Num;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Writes calls of built-in functions from the table in built-ins.txt, which explains its letters.
 */
final class BuiltIns {
  private static final Pattern HOLE = Pattern.compile("[#@]\\w");
  private static final Range FLOAT_ARGUMENTS = Range.around(1 << 10);
  private static final Range FLOAT_RESULTS = Range.around(1 << 23);
  private static final List<String[]> ROWS =
      Resources.text("built-ins.txt")
          .lines()
          .filter(line -> !line.isBlank() && !line.startsWith("//"))
          .map(line -> line.split(" +", 4))
          .toList();

  private final Scope scope;
  private final Dice dice;
  private final Expressions expressions;

  BuiltIns(Scope scope) {
    this.scope = scope;
    dice = scope.dice;
    expressions = new Expressions(scope);
  }

  /** Returns a call whose result has so many lanes, or null if a few tries find none. */
  Expr call(int lanes, int depth) {
    for (int tries = 0; tries < 20; tries++) {
      String[] row = dice.among(ROWS);
      int own = row[1].equals("reduce") && lanes == 1 ? dice.oneOf(2, 3, 4) : lanes;
      Num type = new Num(scope.library.types.element(), own);
      if (takes(row[0], type.scalar()) && hasShape(row[1], lanes)) {
        return written(row[3], type, named(row[2], type), depth);
      }
    }
    return null;
  }

  private static boolean takes(String kinds, Scalar type) {
    return switch (kinds) {
      case "all" -> true;
      case "real" -> type.isFloating();
      case "whole" -> !type.isFloating();
      case "signed" -> !type.isFloating() && type.signed;
      case "short" -> !type.isFloating() && type.bits < 64;
      case "32" -> !type.isFloating() && type.bits == 32;
      default -> throw new IllegalArgumentException(kinds);
    };
  }

  private static boolean hasShape(String shape, int lanes) {
    return switch (shape) {
      case "any" -> true;
      case "scalar", "reduce" -> lanes == 1;
      case "vector" -> lanes > 1;
      case "even" -> lanes % 2 == 0;
      default -> throw new IllegalArgumentException(shape);
    };
  }

  private static Num named(String letter, Num type) {
    return switch (letter) {
      case "T" -> type;
      case "S" -> Num.of(type.scalar());
      case "I" -> type.integer(true);
      case "U" -> type.integer(false);
      case "J" -> type.with(Scalar.INT);
      case "C" -> type.with(Scalar.UCHAR);
      case "H" -> type.with(Scalar.SHORT);
      case "R" -> type.isVector() ? type.integer(true) : Type.INT;
      case "W" -> type.with(Scalar.integer(2 * type.scalar().bits, type.scalar().signed));
      case "int" -> Type.INT;
      case "uint" -> Type.UINT;
      default -> throw new IllegalArgumentException(letter);
    };
  }

  private Expr written(String template, Num type, Num result, int depth) {
    List<Object> arguments = new ArrayList<>();
    Matcher holes = HOLE.matcher(template);
    while (holes.find()) {
      String letter = holes.group().substring(1);
      arguments.add(
          holes.group().startsWith("@")
              ? named(letter, type)
              : argument(letter, type, arguments.isEmpty() ? depth : 0).text());
    }
    Code code = Code.of(holes.replaceAll("\\$"), arguments.toArray());
    Range range = result.isFloating() ? FLOAT_RESULTS : Range.of(result.scalar());
    return Expr.of(code, result, range, Expr.PRIMARY);
  }

  private Expr argument(String letter, Num type, int depth) {
    return switch (letter) {
      case "n" -> expressions.exactly(Num.of(Scalar.values()[dice.between(0, 4)]), depth);
      case "b" -> expressions.exactly(Num.of(Scalar.BOOL), depth);
      case "i" -> fit(expressions.integer(depth), Range.around(9));
      case "p" -> cast(fit(expressions.exactly(type, depth), Range.around(Short.MAX_VALUE)), type);
      case "e" ->
          cast(fit(expressions.exactly(type.with(Scalar.INT), depth), Range.around(31)), type);
      default -> {
        Expr e = expressions.exactly(named(letter, type), depth);
        yield e.type().isFloating() ? fit(e, FLOAT_ARGUMENTS) : e;
      }
    };
  }
}
