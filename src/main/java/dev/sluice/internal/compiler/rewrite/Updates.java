package dev.sluice.internal.compiler.rewrite;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/**
 * Spells out an update such as {@code +=}, so that its target may stand twice. It takes no address,
 * which a component of a vector lacks and which would hide that a field is packed.
 *
 * <pre>
 * v[i++].x /= f()    ({ int b = f(); int a = i++; v[a].x = divide(v[a].x, b); })
 * </pre>
 */
public final class Updates extends Rewriter {
  private final List<Stmt> first = new ArrayList<>();

  private Updates() {}

  /** Gives a rule a target and a value that have no effects, and puts those effects before it. */
  public static Expr spelledOut(Expr target, Expr value, BinaryOperator<Expr> rule) {
    Updates pass = new Updates();
    Expr operand = pass.held(value);
    return pass.afterEffects(rule.apply(pass.expr(target), operand));
  }

  /** Gives a rule a value that has no effects, and puts those effects before it. */
  static Expr after(Expr value, UnaryOperator<Expr> rule) {
    Updates pass = new Updates();
    return pass.afterEffects(rule.apply(pass.held(value)));
  }

  private Expr afterEffects(Expr last) {
    return first.isEmpty()
        ? last
        : new Expr.Statements(
            Stmt.of(Generated.concat(first, List.of(new Stmt.Evaluate(last)))).asBlock(),
            last.at());
  }

  @Override
  public Expr expr(Expr expr) {
    return Uses.isObject(expr) ? expr.map(this) : held(expr);
  }

  private Expr held(Expr expr) {
    if (!Uses.acts(expr)) {
      return expr;
    }
    Type type = Types.value(Types.of(expr));
    Variable variable =
        Variable.automatic("sluice_once", type.equals(Type.UNKNOWN) ? Type.DEDUCED : type);
    first.add(new Stmt.Declare(variable, expr, expr.at()));
    return variable.ref();
  }
}
