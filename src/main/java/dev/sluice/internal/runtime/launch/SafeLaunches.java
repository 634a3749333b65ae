package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.compiler.facts.proof.BoundsProof;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.strategy.StageForms;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.concurrent.RecentlyUsed;
import dev.sluice.internal.driver.Range;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the launches of a checked kernel whose sizes and arguments show that all their accesses are
 * good, so that they need no tests. The kernel is analysed once for each size of a work-group.
 * Thread-safe.
 */
final class SafeLaunches {
  private static final Logger LOG = LoggerFactory.getLogger(SafeLaunches.class);

  private static final int MOST_SHAPES = 32;

  /** A small launch makes its tests sooner than the host runs a longer proof. */
  private static final int LONGEST_FOR_SMALL = 1000;

  /** A kernel's proof, with the parameters that it speaks of. */
  record Proof(BoundsProof checks, Routine kernel) {
    boolean holdsFor(Launch launch) {
      return checks.unproved(launch.inputs(kernel)).isEmpty();
    }

    /** Returns the names of the hidden parameters with the sizes that a launch may exceed. */
    Set<String> sizesInDoubt(Launch launch) {
      return checks.sizesOf(checks.unproved(launch.inputs(kernel))).stream()
          .map(position -> kernel.parameters().get(position).name())
          .collect(Collectors.toSet());
    }

    /** Takes two launches that differ only in copied values. */
    boolean isSameFor(Launch one, Launch other) {
      for (int i = 0; i < one.arguments().size(); i++) {
        if (checks.dependsOn(i) && !one.arguments().get(i).equals(other.arguments().get(i))) {
          return false;
        }
      }
      return true;
    }
  }

  private final Kernel kernel;
  private final Map<Shape, Proof> proofs = RecentlyUsed.map(MOST_SHAPES);
  private volatile boolean isHopeless;

  SafeLaunches(Kernel kernel) {
    this.kernel = kernel;
  }

  /** Returns the proof that tells whether a launch is safe, if there is one. */
  @Nullable Proof of(Launch launch, boolean isLarge) {
    BuiltProgram built = kernel.program.built();
    StageForms forms = built.lowering() == null ? null : built.lowered().checkedKernels();
    Range range = launch.range();
    if (forms == null
        || isHopeless
        || built.options().scrutiny().includes(Scrutiny.DEBUG)
        || (range.group().isEmpty() && !kernel.forms.movable.ignoresGroups())
        || !range.isUniform()) {
      return null;
    }
    Shape shape =
        new Shape(
            Shape.Mode.GROUP,
            range.global().size(),
            List.of(range.groupSize(0), range.groupSize(1), range.groupSize(2)));
    return Optional.ofNullable(proofs.get(shape))
        .or(() -> analysed(forms, shape))
        .filter(proof -> isLarge || proof.checks.length() <= LONGEST_FOR_SMALL)
        .orElse(null);
  }

  private Optional<Proof> analysed(StageForms forms, Shape shape) {
    try {
      Proof proof =
          new Proof(
              DeepStack.call(() -> forms.newProof(kernel.name(), shape)),
              forms.kernel(kernel.name()));
      proofs.put(shape, proof);
      return Optional.of(proof);
    } catch (Obstacle e) {
      LOG.debug("'{}' keeps its checks in every launch: {}", kernel.name(), e.getMessage());
      isHopeless = true;
      return Optional.empty();
    }
  }
}
