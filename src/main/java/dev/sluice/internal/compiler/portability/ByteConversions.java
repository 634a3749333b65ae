package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Conversions;
import dev.sluice.internal.compiler.rewrite.Updates;
import java.util.List;

/**
 * Converts a floating-point number to a byte by way of a short. NVIDIA's compiler leaves 16 bits in
 * the byte if the number is too large, and drops the test of an index that it takes for a byte.
 *
 * <pre>
 * uchar bin = x;    =>    uchar bin = (uchar)(ushort)x;
 * </pre>
 */
public final class ByteConversions extends Conversions {
  private boolean hasChanged;

  private ByteConversions(Unit unit) {
    super(unit);
  }

  /** Returns the same unit if it has no such conversion. */
  public static Unit throughShorts(Unit unit) {
    ByteConversions pass = new ByteConversions(unit);
    Unit rewritten = pass.unit(unit);
    return pass.hasChanged ? rewritten : unit;
  }

  @Override
  protected Expr rewritten(Expr original) {
    Expr expr = original.map(this);
    if (expr instanceof Expr.Cast cast) {
      return new Expr.Cast(cast.type(), stored(cast, cast.operand()), cast.at());
    }
    if (expr instanceof Expr.Assign assign && isAtRisk(assign.value(), Types.of(assign.target()))) {
      return assign.op() == Operator.ASSIGN
          ? assigned(assign.target(), assign.value())
          : Updates.spelledOut(
              assign.target(),
              assign.value(),
              (place, value) ->
                  assigned(place, new Expr.Binary(assign.op(), place, value, assign.at())));
    }
    if (expr instanceof Expr.VectorOf vector) {
      List<Expr> parts =
          vector.parts().stream().map(part -> converted(part, vector.type())).toList();
      return new Expr.VectorOf(vector.type(), parts, vector.at());
    }
    return withArguments(expr);
  }

  private Expr assigned(Expr place, Expr value) {
    return new Expr.Assign(Operator.ASSIGN, place, stored(place, value), place.at());
  }

  private static boolean isAtRisk(Expr value, Type wanted) {
    return (wanted.scalar() == Type.Scalar.CHAR || wanted.scalar() == Type.Scalar.UCHAR)
        && Types.of(value).bare() instanceof Type.Scalar given
        && given.isFloating();
  }

  @Override
  protected Expr converted(Expr value, Type wanted) {
    if (!isAtRisk(value, wanted) || !Uses.varies(value)) {
      return value;
    }
    hasChanged = true;
    Type wider = Type.Scalar.integer(2, wanted.scalar().isUnsigned());
    Type narrower = wanted.lanes() > 1 ? wanted.scalar() : wanted.unqualified();
    return new Expr.Cast(narrower, new Expr.Cast(wider, value, value.at()), value.at());
  }
}
