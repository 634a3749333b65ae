package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.bounds.report.Finding;
import dev.sluice.internal.compiler.language.Operator;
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
    return stmt instanceof Stmt.Declare declare && declare.initial() != null
        ? new Stmt.Declare(
            declare.variable(),
            expr(converted(declare.initial(), declare.variable().type())),
            declare.at())
        : stmt.map(this);
  }

  /** Spells out the conversion of a double to a float, which may overflow. */
  private static Expr converted(Expr value, Type wanted) {
    return wanted.bare() == Type.Scalar.FLOAT && Types.of(value).bare() == Type.Scalar.DOUBLE
        ? new Expr.Cast(Type.Scalar.FLOAT, value, value.at())
        : value;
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
                      converted(
                          new Expr.Binary(update.op(), target, value, update.at()),
                          Types.of(target)),
                      update.at()));
      return spelled.map(this);
    }
    if (expr instanceof Expr.Assign assign && assign.op() == Operator.ASSIGN) {
      return new Expr.Assign(
              assign.op(),
              assign.target(),
              converted(assign.value(), Types.of(assign.target())),
              assign.at())
          .map(this);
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
    int lanes = mixesLanes(operation) ? 1 : Types.of(operation).lanes();
    steps.add(Finding.NAN.reportedIf(made("isnan($0)", result, operands, lanes), Finding.site(at)));
    steps.add(
        Finding.INFINITY.reportedIf(
            made("!isfinite($0)", result, operands, lanes), Finding.site(at)));
    return Guards.after(steps, result);
  }

  private static boolean mixesLanes(Expr operation) {
    return operation.is(BuiltIn.SHUFFLE)
        || (operation instanceof Expr.Call call
            && Set.of("cross", "normalize", "fast_normalize").contains(call.name()));
  }

  /** Returns whether a test holds in a lane of the result, and in that lane of no operand. */
  private static Expr made(String test, Expr result, List<Expr> operands, int lanes) {
    Position at = result.at();
    Expr made = mask(test, result, lanes);
    for (Expr operand : operands) {
      made = Quote.expr(at, "$0 & ~$1", made, mask(test, operand, lanes));
    }
    return lanes > 1 ? Quote.expr(at, "any($0)", made) : made;
  }

  /** Returns ints with all bits set where a test holds. One int may stand for all lanes. */
  private static Expr mask(String test, Expr value, int lanes) {
    int own = Types.of(value).lanes();
    return Quote.expr(
        value.at(),
        own == 1 ? "-($0 != 0)" : own == lanes ? "convert_int" + lanes + "($0)" : "-any($0)",
        Quote.expr(value.at(), test, value));
  }
}
