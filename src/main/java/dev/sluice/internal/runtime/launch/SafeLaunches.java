package dev.sluice.internal.runtime.launch;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.bounds.Scrutiny;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.strategy.StageForms;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.concurrent.RecentlyUsed;
import dev.sluice.internal.driver.Range;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the launches of a checked kernel whose sizes and arguments show that all their accesses are
 * good, so that the host need not look at their records. A proof serves every launch that agrees in
 * the range and in the numbers that the accesses depend on. Thread-safe.
 */
final class SafeLaunches {
  /**
   * A smaller launch is over sooner than a new proof is found, or a form without tests is built.
   */
  static final long FEWEST_ITEMS = 1 << 15;

  /** After so many new cases in a row, it tries only some. */
  private static final int PATIENCE = 8;

  private static final int TRIES_ONE_IN = 256;
  private static final int MOST_CASES = 64;

  /** {@code numbers} are those of the deciding parameters. */
  private record Case(Range range, List<OptionalLong> numbers) {}

  private final Kernel kernel;
  private final Map<Case, Boolean> proofs = RecentlyUsed.map(MOST_CASES);
  private final AtomicInteger fruitless = new AtomicInteger();

  /**
   * The parameters, hidden ones too, on which an access may depend. It is set by the first proof.
   */
  private volatile @Nullable BitSet deciding;

  private volatile boolean isHopeless;

  SafeLaunches(Kernel kernel) {
    this.kernel = kernel;
  }

  /** Returns whether a launch's proof also holds with other copied values. */
  boolean holdsFor(Launch proven, List<Argument> changed) {
    BitSet known = requireNonNull(deciding);
    for (int i = known.nextSetBit(0); i >= 0 && i < changed.size(); i = known.nextSetBit(i + 1)) {
      if (!changed.get(i).equals(proven.arguments().get(i))) {
        return false;
      }
    }
    return true;
  }

  boolean has(Launch launch) {
    BuiltProgram built = kernel.program.built();
    StageForms forms = built.lowering() == null ? null : built.lowered().checkedKernels();
    Range range = launch.range();
    if (forms == null
        || isHopeless
        || built.options().scrutiny().includes(Scrutiny.DEBUG)
        || (range.group().isEmpty() && !kernel.forms.movable().ignoresGroups())
        || IntStream.range(0, 3).anyMatch(d -> range.size(d) % range.groupSize(d) != 0)) {
      return false;
    }
    Inputs inputs = launch.inputs(forms.kernel(kernel.name()));
    Boolean known = deciding == null ? null : proofs.get(caseOf(range, inputs));
    if (known != null) {
      fruitless.set(0);
      return known;
    }
    int misses = fruitless.incrementAndGet();
    return (misses <= PATIENCE || misses % TRIES_ONE_IN == 0) && prove(forms, range, inputs);
  }

  private Case caseOf(Range range, Inputs inputs) {
    return new Case(
        range,
        requireNonNull(deciding).stream()
            .mapToObj(inputs.arguments()::get)
            .map(number -> number == null ? OptionalLong.empty() : OptionalLong.of(number))
            .toList());
  }

  private boolean prove(StageForms forms, Range range, Inputs inputs) {
    Shape shape =
        new Shape(
            Shape.Mode.GROUP,
            range.global().size(),
            IntStream.range(0, 3).mapToObj(range::groupSize).toList());
    try {
      boolean safe = DeepStack.call(() -> forms.isInBounds(kernel.name(), shape, inputs));
      BitSet found = DeepStack.call(() -> forms.decidingParameters(kernel.name(), shape));
      remember(found, range, inputs, safe);
      if (safe && range.items() >= FEWEST_ITEMS) {
        fruitless.set(0);
      }
      return safe;
    } catch (Obstacle e) {
      isHopeless = true;
      return false;
    }
  }

  /**
   * Another group size may bring in other parameters, and then the earlier cases say too little.
   */
  private synchronized void remember(BitSet found, Range range, Inputs inputs, boolean safe) {
    BitSet before = deciding;
    if (before != null) {
      found.or(before);
    }
    if (!found.equals(before)) {
      proofs.clear();
      deciding = found;
    }
    proofs.put(caseOf(range, inputs), safe);
  }
}
