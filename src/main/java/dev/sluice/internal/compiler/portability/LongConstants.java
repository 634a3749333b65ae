package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Works out the long integer constants that nested macros leave. A design that derives its sizes by
 * {@code MAX} and {@code CEIL} may have megabytes of them, which each later pass would walk.
 *
 * <pre>
 * i &amp; ((192 % 16 == 0 ? 192 : 192 + 16 - 192 % 16) * 3 + ... )    =>    i &amp; 1023
 * </pre>
 */
public final class LongConstants extends Rewriter {
  /** Shorter ones stay, so that the driver's messages quote what the user wrote. */
  private static final long FEWEST_LITERALS = 32;

  private static final Set<Type> TYPES =
      Set.of(Type.Scalar.INT, Type.Scalar.UINT, Type.Scalar.LONG, Type.Scalar.ULONG);

  private LongConstants() {}

  public static Unit folded(Unit unit) {
    return new LongConstants().unit(unit);
  }

  @Override
  public Expr expr(Expr expr) {
    if (literals(expr) >= FEWEST_LITERALS
        && Types.of(expr) instanceof Type.Scalar type
        && TYPES.contains(type)) {
      OptionalLong value = Constants.value(expr);
      if (value.isPresent()) {
        return Constants.typed(type, value.getAsLong());
      }
    }
    return expr.map(this);
  }

  /** Returns a negative number if anything but operators joins them. */
  private static long literals(Expr expr) {
    List<Expr> parts =
        expr instanceof Expr.Binary binary
            ? List.of(binary.right(), binary.left())
            : expr instanceof Expr.Conditional choice
                ? List.of(choice.condition(), choice.then(), choice.otherwise())
                : expr instanceof Expr.Unary unary ? List.of(unary.operand()) : List.of();
    long sum = parts.isEmpty() ? (expr instanceof Expr.Literal ? 1 : -1) : 0;
    for (Expr part : parts) {
      long own = literals(part);
      if (own < 0) {
        return own;
      }
      sum += own;
    }
    return sum;
  }
}
