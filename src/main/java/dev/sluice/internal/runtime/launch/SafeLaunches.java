package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.build.Lowering;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.strategy.StageForms;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.driver.Range;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * Finds the launches of a checked kernel whose sizes and arguments show that all their accesses are
 * good. Thread-safe.
 */
final class SafeLaunches {
  /** A smaller launch makes its tests sooner than a proof is found. */
  private static final long FEWEST_ITEMS = 1 << 15;

  /** After so many launches in a row without a proof, it tries no more. */
  private static final int PATIENCE = 8;

  private final Kernel kernel;
  private final AtomicInteger failures = new AtomicInteger();

  SafeLaunches(Kernel kernel) {
    this.kernel = kernel;
  }

  boolean has(Launch launch) {
    Lowering lowering = kernel.program.built().lowering();
    StageForms forms = lowering == null ? null : lowering.checkedKernels();
    Range range = launch.range();
    if (forms == null
        || range.items() < FEWEST_ITEMS
        || failures.get() >= PATIENCE
        || (range.group().isEmpty() && !kernel.forms.movable().ignoresGroups())
        || IntStream.range(0, 3).anyMatch(d -> range.size(d) % range.groupSize(d) != 0)) {
      return false;
    }
    Shape shape =
        new Shape(
            Shape.Mode.GROUP,
            range.global().size(),
            IntStream.range(0, 3).mapToObj(range::groupSize).toList());
    try {
      boolean safe =
          DeepStack.call(
              () ->
                  forms.isInBounds(
                      kernel.name(), shape, launch.inputs(forms.kernel(kernel.name()))));
      failures.updateAndGet(count -> safe ? 0 : count + 1);
      return safe;
    } catch (Obstacle e) {
      failures.set(PATIENCE);
      return false;
    }
  }
}
