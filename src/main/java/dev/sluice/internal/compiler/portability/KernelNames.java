package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Renames the kernels that are named like a built-in function. PoCL would lose them, and other
 * drivers refuse them.
 */
public final class KernelNames {
  private KernelNames() {}

  /** Returns the name under which the driver knows a kernel. */
  public static String of(String kernel) {
    return BuiltIn.named(kernel) == BuiltIn.NONE ? kernel : "sluice_kernel_" + kernel;
  }

  /** Returns the same unit if it has no such kernel. */
  public static Unit renamed(Unit unit) {
    Set<String> taken =
        unit.kernels().stream()
            .map(Routine::name)
            .filter(name -> !of(name).equals(name))
            .collect(Collectors.toSet());
    return taken.isEmpty()
        ? unit
        : Rewriter.bottomUp(
                expr ->
                    expr instanceof Expr.Call call && Uses.calls(call, taken::contains)
                        ? call.with(of(call.name()), call.arguments())
                        : expr)
            .unit(unit)
            .mapRoutines(
                routine ->
                    taken.contains(routine.name())
                        ? routine.withSignature(
                            of(routine.name()), routine.result(), routine.parameters())
                        : routine);
  }
}
