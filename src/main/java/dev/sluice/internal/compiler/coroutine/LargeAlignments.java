package dev.sluice.internal.compiler.coroutine;

import dev.sluice.internal.compiler.analysis.Effects;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.List;

/**
 * A frame is aligned only as a buffer is. A variable in it may ask for more, as FPGA code often
 * does, so long as its kernel cannot tell.
 */
public final class LargeAlignments {
  private LargeAlignments() {}

  /** Refuses a kernel, as its user wrote it, that may see the address of such a variable. */
  public static void refuseIfSeen(Unit unit, Routine kernel) {
    Stmt code = Stmt.of(unit.reachableFrom(kernel).stream().map(Routine::body).toList());
    for (Variable variable : Uses.declared(code)) {
      if (isLarge(variable)
          && Uses.escaping(code).contains(variable)
          && makesNumberOfOwnAddress(code, new Effects(unit, kernel))) {
        throw variable
            .at()
            .error(
                "the fallback keeps '"
                    + variable.name()
                    + "' in global memory, where it cannot have an alignment above "
                    + Layout.LARGEST_ALIGNMENT,
                "lower the alignment, or turn no private or local address into an integer");
      }
    }
  }

  private static boolean isLarge(Variable variable) {
    return variable.isPerCall()
        && Layout.largest(variable.type()).isPresent()
        && Layout.of(Generated.struct("alone", List.of(variable)))
            .filter(layout -> layout.alignment() > Layout.LARGEST_ALIGNMENT)
            .isPresent();
  }

  private static boolean makesNumberOfOwnAddress(Stmt code, Effects effects) {
    return code.all(Expr.Cast.class).stream()
        .anyMatch(
            cast ->
                cast.type().isIntegral()
                    && Types.isAddress(Types.of(cast.operand()))
                    && effects.mayLeadInside(cast.operand()));
  }
}
