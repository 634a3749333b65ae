package dev.sluice.generated.grammar;

import static dev.sluice.generated.grammar.Operators.cast;
import static dev.sluice.generated.grammar.Operators.fit;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Type.Num;

/**
 * Writes assignments, compound assignments and increments that keep a place in its range. They are
 * expressions with one effect, so nothing else in the same statement may touch that place.
 */
public final class Updates {
  private final Scope scope;
  private final Dice dice;
  private final Expressions expressions;

  public Updates(Scope scope) {
    this.scope = scope;
    dice = scope.dice;
    expressions = new Expressions(scope);
  }

  public Expr of(Place place) {
    Num type = place.number();
    boolean full = !type.isFloating() && place.range().equals(Range.of(type.scalar()));
    return dice.<Expr>choice()
        .or(4, () -> written(place, "=", expressions.assignable(type, place.range(), 2)))
        .or(
            Feature.IMPLICIT_SPLATS,
            full && type.isVector() ? 2 : 0,
            () -> written(place, "=", expressions.companion(type)))
        .or(full ? 4 : 0, () -> compound(place))
        .or(full ? 1 : 0, () -> increment(place))
        .or(
            type.isFloating() ? 1 : 0,
            () -> written(place, dice.oneOf("*=", "/="), Literals.of(-1)))
        .pick();
  }

  public static Expr written(Place place, String op, Expr value) {
    Code code = Code.of("$ $ $", place.code(), op, value.text());
    return new Expr(code, place.number(), place.range(), Expr.ARGUMENT, value.product());
  }

  private Expr compound(Place place) {
    Num type = place.number();
    String op = dice.oneOf("+", "+", "-", "*", "&", "|", "^", "^", ">>", "<<", "/", "%");
    Expr value = type.isVector() ? expressions.exactly(type, 1) : expressions.integer(2);
    boolean signed = Operators.common(type, value.type()).scalar().signed;
    if (type.isVector() && dice.chance(40)) {
      boolean any = !signed && "+-*".contains(op) || "&|^".contains(op);
      return written(place, any ? op + "=" : "^=", expressions.companion(type));
    }
    if ("/%".contains(op)) {
      value = Operators.binary("+", fit(value, Range.of(0, 63)), 1);
    } else if (op.equals("<<") ? type.promoted().scalar().signed : signed && "+-*".contains(op)) {
      Num common = Operators.common(type, value.type());
      Range result = Operators.exact(op, place.range(), value.range());
      if (type.isVector() || op.equals("<<")) {
        op = "^";
      } else if (!Range.of(common.scalar()).contains(result)) {
        value =
            type.scalar().bits < 32
                ? fit(value, Range.around(1 << 14))
                : cast(value, common.integer(false));
      }
    }
    return written(place, op + "=", value);
  }

  /** A type below int is incremented as an int, so it cannot overflow. */
  private Expr increment(Place place) {
    Num type = place.number();
    if (type.scalar() == Scalar.BOOL
        || (type.scalar().signed && (type.isVector() || type.scalar().bits >= 32))) {
      return null;
    }
    Code code = Code.of(dice.oneOf("$++", "++$", "$--", "--$"), place.code());
    return new Expr(code, type, place.range(), Expr.UNARY, false);
  }

  /** Declares a variable from an expression with an effect on a place, and adds it to the scope. */
  public Code using(Expr update, Place changed) {
    Expr effect =
        Expr.of(update.code(), update.type(), update.range(), update.precedence())
            .asProduct(update.product());
    Expr value = effect;
    if (!effect.type().isVector() && dice.chance(50)) {
      Expressions others = new Expressions(scope.without(changed));
      value =
          dice.chance(70)
              ? Operators.binary(dice.oneOf("+", "-", "<"), effect, others.scalar(1))
              : dice.chance(50)
                  ? Operators.binary(dice.oneOf("&&", "||"), others.test(1), effect)
                  : Operators.conditional(others.test(1), effect, others.scalar(0));
    }
    return kept(value);
  }

  /** Declares a variable with a value that has an effect. Shrinking never removes it. */
  public Code kept(Expr value) {
    Num type =
        value.type().isVector() || dice.chance(50) ? value.type() : scope.library.types.scalar();
    String name = dice.name("v");
    Expr fitted = Operators.assignable(value, type, Range.of(type.scalar()));
    scope.add(Place.variable(name, type, null));
    return Code.of("$ = $;\n", type.declare(name), fitted.text());
  }
}
