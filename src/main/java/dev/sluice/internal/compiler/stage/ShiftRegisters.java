package dev.sluice.internal.compiler.stage;

import dev.sluice.internal.compiler.analysis.OptionalWork;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.backend.StageWriter;
import dev.sluice.internal.compiler.coroutine.GroupCalls;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.rewrite.VirtualItems;
import dev.sluice.internal.compiler.strategy.StageForms;

/**
 * Rewrites a stage with a long shift register from its normal form, in which a shift moves an index
 * and not the cells.
 */
final class ShiftRegisters {
  private static final int FEWEST_BYTES = 33;

  private static final long MOST_GROWTH = 2;
  private static final long LEAST_SIZE = 1500;

  private ShiftRegisters() {}

  /** The normal form of a grid is unrolled, and a driver would take minutes to build it. */
  private static boolean pays(NormalForm form, long sourceNodes) {
    return !form.all(Effect.Move.class).isEmpty()
        && Effects.size(form.effects()) <= LEAST_SIZE + MOST_GROWTH * sourceNodes;
  }

  /**
   * Returns the same kernel if it has no such register, or if the normal form cannot express it.
   */
  static Routine sliding(StageForms forms, Routine kernel) {
    Unit unit = forms.unit;
    boolean hasArrays =
        unit.reachableFrom(kernel).stream()
            .flatMap(routine -> Uses.declared(routine.body()).stream())
            .anyMatch(
                variable ->
                    (variable.type().isArray() || variable.type().isStruct())
                        && Layout.of(variable.type())
                            .filter(layout -> layout.size() >= FEWEST_BYTES)
                            .isPresent());
    if (!hasArrays
        || unit.reaches(
            kernel, node -> VirtualItems.isQuestion(node) || GroupCalls.concernsTheGroup(node))) {
      return kernel;
    }
    long source =
        unit.reachableFrom(kernel).stream()
            .mapToLong(routine -> routine.body().all(Node.class).size())
            .sum();
    return OptionalWork.orElse(
        "speed up the shift registers of '" + kernel.name() + "'",
        kernel.at(),
        () -> {
          NormalForm form = forms.withShifts(kernel);
          return !pays(form, source)
              ? kernel
              : kernel.withBody(StageWriter.body(forms.passes.serial(form), forms.passes.device));
        },
        kernel);
  }
}
