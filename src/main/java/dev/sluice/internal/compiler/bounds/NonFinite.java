package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.rewrite.Updates;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * Reports an operation that makes a NaN of numbers, or an infinity of finite numbers. One that only
 * passes such a value on is left alone.
 */
final class NonFinite extends Holding {
  private static final Set<Operator> ARITHMETIC =
      EnumSet.of(Operator.ADD, Operator.SUBTRACT, Operator.MULTIPLY, Operator.DIVIDE);

  private NonFinite() {}

  static Routine checked(Routine routine) {
    return new NonFinite().routine(routine);
  }

  private static boolean isReal(Expr expr) {
    Type type = Types.of(expr);
    return type.scalar() == Type.Scalar.FLOAT || type.scalar() == Type.Scalar.DOUBLE;
  }

  private static boolean computes(Expr expr) {
    return (expr instanceof Expr.Binary pair && ARITHMETIC.contains(pair.op()))
        || (expr instanceof Expr.Cast cast && !(cast.operand() instanceof Expr.Braces))
        || (expr.is(BuiltIn.Family.PURE) && !expr.is(BuiltIn.NAN) && !expr.is(BuiltIn.REINTERPRET));
  }

  @Override
  Stmt rewritten(Stmt stmt) {
    return stmt.map(this);
  }

  @Override
  public Expr expr(Expr expr) {
    if (expr instanceof Expr.ValueQuery) {
      return expr;
    }
    if (expr instanceof Expr.Assign update
        && ARITHMETIC.contains(update.op())
        && isReal(update.target())) {
      Expr spelled =
          Updates.spelledOut(
              update.target(),
              update.value(),
              (target, value) ->
                  new Expr.Assign(
                      Operator.ASSIGN,
                      target,
                      new Expr.Binary(update.op(), target, value, update.at()),
                      update.at()));
      return spelled.map(this);
    }
    boolean isWrittenSo = expr.variables().isEmpty() && !expr.contains(Expr.Call.class::isInstance);
    return computes(expr) && isReal(expr) && !isWrittenSo ? watched(expr) : expr.map(this);
  }

  private Expr watched(Expr operation) {
    Position at = operation.at();
    List<Expr> steps = new ArrayList<>();
    List<Expr> operands = new ArrayList<>();
    Expr onHeld =
        operation.map(
            new Rewriter() {
              @Override
              public Expr expr(Expr operand) {
                Expr done = NonFinite.this.expr(operand);
                if (isReal(operand)) {
                  done = held(done, Types.of(operand), steps);
                  operands.add(done);
                }
                return done;
              }
            });
    Expr result = held(onHeld, Types.of(operation), steps);
    Expr madeNan = isNan(result);
    Expr madeInfinity = Quote.expr(at, "!$0", isFinite(result));
    for (Expr operand : operands) {
      madeNan = Quote.expr(at, "$0 && !$1", madeNan, isNan(operand));
      madeInfinity = Quote.expr(at, "$0 && $1", madeInfinity, isFinite(operand));
    }
    steps.add(Finding.NAN.reportedIf(madeNan, Finding.site(at)));
    steps.add(Finding.INFINITY.reportedIf(madeInfinity, Finding.site(at)));
    return Guards.after(steps, result);
  }

  private static Expr isNan(Expr value) {
    return Quote.expr(
        value.at(), Types.of(value).lanes() > 1 ? "any(isnan($0))" : "isnan($0)", value);
  }

  private static Expr isFinite(Expr value) {
    return Quote.expr(
        value.at(), Types.of(value).lanes() > 1 ? "all(isfinite($0))" : "isfinite($0)", value);
  }
}
