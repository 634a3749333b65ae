package dev.sluice.generated.grammar;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.grammar.Type.Num;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;

/**
 * An expression without effects. Code around it relies on its type and its range alone, so it may
 * shrink to any other that has them.
 *
 * @param precedence that of its outermost operator; a higher one binds tighter
 * @param product whether it may be a floating-point product, which a sum could contract
 */
public record Expr(Code code, Num type, Range range, int precedence, boolean product) {
  public static final int PRIMARY = 15;
  public static final int UNARY = 14;
  public static final int CONDITIONAL = 3;
  public static final int ARGUMENT = 2;

  /** Makes an expression that cannot shrink. */
  public static Expr atom(Object text, Num type, Range range) {
    return new Expr(Code.of("$", text), type, range, PRIMARY, false);
  }

  /** Makes an expression that can shrink to a constant, or to one of its operands. */
  public static Expr of(Code code, Num type, Range range, int precedence, Expr... operands) {
    Code constant = Literals.exactly(type, range.nearest(BigInteger.ONE)).at(precedence);
    List<Code> simpler = new ArrayList<>(List.of(constant));
    for (Expr operand : operands) {
      if (operand.type.equals(type) && range.contains(operand.range) && !operand.product) {
        simpler.add(operand.at(precedence));
      }
    }
    return new Expr(code.or(simpler), type, range, precedence, false);
  }

  /** Returns its text for a place that needs this precedence. */
  public Code at(int least) {
    return precedence < least ? Code.of("($)", code) : code;
  }

  /** Returns its text as an argument, an initialiser or the right side of an assignment. */
  public Code text() {
    return at(ARGUMENT);
  }

  Expr asProduct(boolean is) {
    return new Expr(code, type, range, precedence, is && type.isFloating());
  }
}
