package dev.sluice.internal.compiler.stage;

import dev.sluice.internal.compiler.analysis.OptionalWork;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.backend.StageWriter;
import dev.sluice.internal.compiler.coroutine.GroupCalls;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.rewrite.VirtualItems;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.strategy.StageForms;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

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
   * Returns whether the work-items of a group would use each channel in the same order in a normal
   * form as in its source. They go through a loop in step, but not through the copies of its body.
   */
  private static boolean keepsOrderOfItems(StageForms forms, NormalForm form) {
    List<Effect.Loop> loops =
        form.all(Effect.Loop.class).stream()
            .filter(loop -> !loop.all(Effect.Transfer.class).isEmpty())
            .toList();
    List<Effect.Transfer> calls = form.all(Effect.Transfer.class);
    // Work-items also meet at a loop that they skip or break out of, but not in the normal form.
    boolean hasPlainOrder =
        loops.isEmpty()
            || calls.size() == form.ports().size()
            || (loops.size() == 1
                && loops.get(0).all(Effect.Transfer.class).size() == calls.size());
    List<Position> inStep = forms.loopsInStep(form.kernel()).stream().map(Stmt.Loop::at).toList();
    Set<Position> rolled = loops.stream().map(Effect.Loop::at).collect(Collectors.toSet());
    // The loops of one macro share a position, which then does not tell which of them are rolled.
    return hasPlainOrder && rolled.size() == inStep.size() && rolled.equals(Set.copyOf(inStep));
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
          if (!pays(form, source)) {
            return kernel;
          }
          Stmt body = StageWriter.body(forms.passes.serial(form), forms.passes.device);
          return kernel.withBody(
              Stages.isSingleItem(kernel) || keepsOrderOfItems(forms, form)
                  ? body
                  : Quote.stmt(
                      kernel.at(),
                      "if (get_local_size(0) * get_local_size(1) * get_local_size(2) > 1) { $0 }"
                          + " else { $1 }",
                      kernel.body(),
                      body));
        },
        kernel);
  }
}
