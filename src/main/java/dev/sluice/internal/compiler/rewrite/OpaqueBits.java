package dev.sluice.internal.compiler.rewrite;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.syntax.Quote;

/**
 * Hides from the driver that an integer holds the bits of a floating-point number. If NVIDIA's
 * assembler works such a number out itself, it widens the number and not its bits, so that {@code
 * (ulong)as_uint(1.0f)} is 1.
 *
 * <pre>
 * as_uint(x)    =>    (uint)(as_uint(x) ^ (uint)(get_work_dim() >> 2))
 * </pre>
 *
 * <p>The same goes for an integer that is read from a union with such a number, or through a cast
 * of a pointer to one.
 */
public final class OpaqueBits extends Rewriter {
  /** A zero that no compiler knows. */
  public static final String ZERO = "(get_work_dim() >> 2)";

  private OpaqueBits() {}

  /** Returns the same unit if it takes the bits of no floating-point number. */
  public static Unit hidden(Unit unit) {
    return unit.reaching(OpaqueBits::takesBits).isEmpty() ? unit : new OpaqueBits().unit(unit);
  }

  /** Returns whether a reinterpretation between two types is at risk. */
  public static boolean isAtRisk(Type from, Type to) {
    return from.scalar().isFloating() && to.isIntegral();
  }

  /**
   * The bits of a constant may stand where no call may, and the compiler works them out rightly.
   */
  private static boolean takesBits(Node node) {
    if (node instanceof Expr.Call call) {
      return call.is(BuiltIn.REINTERPRET)
          && call.arguments().size() == 1
          && isAtRisk(Types.of(call.argument(0)), Types.of(call))
          && Uses.varies(call.argument(0));
    }
    return node instanceof Expr expr
        && Uses.isObject(expr)
        && overlaysFloat(expr)
        && Types.of(expr).isIntegral();
  }

  private static boolean overlaysFloat(Expr place) {
    if (place instanceof Expr.Member member) {
      Type whole = Types.of(member.base());
      return (whole.isUnion() && holdsFloat(whole)) || overlaysFloat(member.base());
    }
    if (place instanceof Expr.Index element) {
      return overlaysFloat(element.base());
    }
    if (place instanceof Expr.Unary star && star.op() == Operator.DEREFERENCE) {
      return overlaysFloat(star.operand());
    }
    return place instanceof Expr.Cast cast
        && cast.type().isPointer()
        && Types.isAddress(Types.of(cast.operand()))
        && (holdsFloat(Types.of(cast.operand()).pointee()) || overlaysFloat(cast.operand()));
  }

  private static boolean holdsFloat(Type type) {
    return Types.holds(type, leaf -> leaf.scalar().isFloating());
  }

  @Override
  public Stmt stmt(Stmt stmt) {
    return stmt instanceof Stmt.Declare declare && !declare.variable().isPerCall()
        ? stmt
        : stmt.map(this);
  }

  @Override
  public Expr expr(Expr original) {
    if (original instanceof Expr.ValueQuery) {
      return original;
    }
    Expr expr = operands(original);
    if (!takesBits(original)) {
      return expr;
    }
    Type type = Types.of(expr).unqualified();
    return Quote.expr(expr.at(), "($0)($1 ^ ($2)" + ZERO + ")", type, expr, type.scalar());
  }

  /** An operand that is written, addressed or cut into parts must stay an lvalue. */
  @SuppressWarnings("ReferenceEquality")
  private Expr operands(Expr expr) {
    Expr place =
        expr instanceof Expr.Member member
            ? member.base()
            : expr instanceof Expr.Index element
                ? element.base()
                : expr instanceof Expr.Unary address && address.op() == Operator.ADDRESS
                    ? address.operand()
                    : expr.written().orElse(null);
    return expr.map(
        new Rewriter() {
          @Override
          public Expr expr(Expr operand) {
            return operand == place && Uses.isObject(operand)
                ? operands(operand)
                : OpaqueBits.this.expr(operand);
          }

          @Override
          public Stmt stmt(Stmt stmt) {
            return OpaqueBits.this.stmt(stmt);
          }
        });
  }
}
