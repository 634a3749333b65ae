package dev.sluice.internal.lowering;

import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.portability.DivisionGuard;
import dev.sluice.internal.compiler.rewrite.Confirmations;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.stage.Stages;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Splits the serial form of a program's stages off its other kernels. A GPU's driver takes up to a
 * minute to compile that of a large design, whose stages may all run in parallel.
 */
public final class SerialForm {
  /** A GPU's driver takes about half a minute for so many characters, and far longer for more. */
  private static final int LARGE = 300_000;

  private SerialForm() {}

  static boolean isLarge(Lowering lowering) {
    return lowering.text().length() > LARGE
        && DeepStack.call(() -> text(lowering)).length() > LARGE;
  }

  /**
   * Returns whether the serial form is a program of its own, built when a stage first needs it. A
   * CPU's driver puts off most of the work by itself.
   */
  static boolean isDeferred(Choices choices, Options options, Target target) {
    return choices.natives().isEmpty()
        && (!target.model().runsOnHost() || !options.overrides().cpuBeside().isEmpty());
  }

  private static Predicate<Routine> isScheduler(Lowering lowering) {
    Set<String> banks =
        lowering.stages().stream()
            .map(staged -> Stages.bankName(staged.bank()))
            .collect(Collectors.toSet());
    return routine -> banks.contains(routine.name());
  }

  /**
   * Returns the program's text with stages that nothing calls. The driver still finds their
   * mistakes, but makes no code of them.
   */
  public static String uncalled(Lowering lowering) {
    Predicate<Routine> isScheduler = isScheduler(lowering);
    Unit unit =
        lowering
            .unit()
            .mapRoutines(
                routine -> isScheduler.test(routine) ? routine.withBody(Stmt.nothing()) : routine);
    Set<String> unused =
        unit.routines().stream().map(Routine::name).collect(Collectors.toCollection(HashSet::new));
    Library.pruned(unit).routines().forEach(routine -> unused.remove(routine.name()));
    List<Unit.Item> items =
        unit.items().stream()
            .map(
                item ->
                    item instanceof Routine routine && unused.contains(routine.name())
                        ? routine.asStatic()
                        : item)
            .toList();
    return Printer.unit(new Unit(items)) + Confirmations.of(unit, true);
  }

  /** Returns the text of the serial form alone, for any device. */
  public static String text(Lowering lowering) {
    Predicate<Routine> isScheduler = isScheduler(lowering);
    Unit unit =
        Library.pruned(
            lowering
                .unit()
                .without(
                    item ->
                        item instanceof Routine routine
                            && routine.isKernel()
                            && !isScheduler.test(routine)));
    return Printer.unit(DivisionGuard.apply(unit)) + Confirmations.of(unit, true);
  }
}
