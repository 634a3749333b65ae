package dev.sluice.internal.compiler.rewrite;

import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.List;
import java.util.Set;

/** Makes units that hold another form of one kernel. */
public final class KernelForms {
  private KernelForms() {}

  /**
   * Returns a unit with only a kernel and what it calls, in which the kernel starts with one more
   * statement.
   */
  static Unit alone(Unit unit, Routine kernel, Stmt first) {
    Set<String> called = unit.reachableFrom(kernel.body());
    return unit.without(
            item ->
                item instanceof Routine routine
                    && !routine.name().equals(kernel.name())
                    && !called.contains(routine.name()))
        .mapRoutines(
            routine ->
                routine.name().equals(kernel.name())
                    ? routine.withBody(
                        new Stmt.Block(
                            Generated.concat(List.of(first), routine.body().statements()),
                            kernel.at()))
                    : routine);
  }

  /**
   * Gives a kernel a last parameter that points to an int, and makes it do nothing unless that is
   * 0.
   */
  public static Unit gated(Unit unit, Routine kernel) {
    Variable stop = Variable.parameter("sluice_stop", Type.globalPointer(Type.Scalar.INT));
    return HiddenParameter.pass(
        alone(unit, kernel, Quote.stmt(kernel.at(), "if (*$0) return;", stop)), stop);
  }
}
