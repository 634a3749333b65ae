package dev.sluice.internal.compiler.rewrite;

import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.language.Operator;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * Evaluates a value early, but leaves a floating-point product where it stands. A compiler may
 * round a product and the sum around it only once, so moving the product would change the result.
 *
 * <pre>
 * y += (float)(a * f())    =>    l = a, r = f(), y += (float)(l * r)
 * </pre>
 */
public final class Factors {
  private Factors() {}

  /** Returns what stands for a value. {@code hold} evaluates a part of it into a variable. */
  public static Expr held(Expr value, Type type, BiFunction<Expr, Type, Expr> hold) {
    if (!type.scalar().isFloating() || !value.contains(Factors::isProduct)) {
      return hold.apply(value, type);
    }
    if (value instanceof Expr.Binary product && isProduct(product)) {
      Expr left = hold.apply(product.left(), Types.of(product.left()));
      Expr right = hold.apply(product.right(), Types.of(product.right()));
      return new Expr.Binary(product.op(), left, right, value.at());
    }
    // Compilers see through all that follows. It stays, so that Contraction sees the same shape.
    if (value instanceof Expr.Unary sign && sign.op() != Operator.DEREFERENCE) {
      return new Expr.Unary(sign.op(), held(sign.operand(), type, hold), value.at());
    }
    if (value instanceof Expr.Cast cast && has(cast.operand(), type)) {
      return new Expr.Cast(cast.type(), held(cast.operand(), type, hold), value.at());
    }
    if (value instanceof Expr.VectorOf vector && has(vector.parts().get(0), type)) {
      return new Expr.Cast(vector.type(), held(vector.parts().get(0), type, hold), value.at());
    }
    if (value instanceof Expr.Conditional choice
        && Constants.value(choice.condition()).isPresent()) {
      Expr chosen = Constants.is(choice.condition(), 0) ? choice.otherwise() : choice.then();
      if (has(chosen, type)) {
        Expr rest = held(chosen, type, hold);
        return new Expr.Conditional(choice.condition(), rest, rest, value.at());
      }
    }
    if (value instanceof Expr.Binary pair && pair.op() == Operator.COMMA) {
      Expr effects = new Expr.Binary(pair.op(), pair.left(), Expr.number(0), value.at());
      Expr done = new Expr.Cast(Type.Scalar.VOID, hold.apply(effects, Type.Scalar.INT), value.at());
      return new Expr.Binary(pair.op(), done, held(pair.right(), type, hold), value.at());
    }
    return hold.apply(value, type);
  }

  private static boolean has(Expr value, Type type) {
    return !(value instanceof Expr.Braces) && Types.same(Types.of(value), type);
  }

  private static boolean isProduct(Node node) {
    return node instanceof Expr.Binary product
        && Contraction.isProduct(product)
        && Stream.of(product.left(), product.right())
            .allMatch(factor -> Layout.of(Types.of(factor)).isPresent());
  }
}
