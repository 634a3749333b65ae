package dev.sluice.internal.compiler.facts.step;

import dev.sluice.internal.compiler.facts.index.Axis;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.facts.index.Term;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds the digits of a step's number over which to unroll, so that one work-item has several
 * steps. Those then share loads and loops, and choices by those digits vanish.
 */
public final class Unrollings {

  private static final long MOST_COPIES = 8;
  private static final long MOST_CHOICES = 32;
  private static final int MOST_TRIED = 3;

  private Unrollings() {}

  /**
   * Returns the digit that decides a condition which holds for one stretch of steps in every few.
   */
  public static Optional<List<Axis>> deciding(Index condition, long steps) {
    Term.Root root = Series.position(steps);
    if (!condition.roots().equals(List.of(root))) {
      return Optional.empty();
    }
    Index step = root.index();
    long first = Search.least(step, condition).orElse(steps);
    long end = Search.least(step, step.atLeast(first).and(condition.not())).orElse(steps);
    long period =
        Search.least(step, step.atLeast(end).and(condition)).orElse(first + steps) - first;
    long stride = end - first;
    return stride > 0
            && first % stride == 0
            && period % stride == 0
            && period / stride <= MOST_CHOICES
        ? Optional.of(List.of(new Axis(stride, period / stride, 0)))
        : Optional.empty();
  }

  /**
   * Returns the bits that some conditions test, as those of an FFT's butterflies, if they are few.
   */
  public static Optional<List<Axis>> bitsOf(Collection<Index> conditions, long steps) {
    Index step = Series.position(steps).index();
    List<Axis> bits =
        conditions.stream()
            .flatMap(condition -> condition.allTerms().stream())
            .flatMap(
                term ->
                    term instanceof Term.Digit digit
                            && digit.count() == 2
                            && digit.of().minus(step).isConstant()
                        ? Stream.of(digit.stride())
                        : Stream.empty())
            .distinct()
            .sorted()
            .map(stride -> new Axis(stride, 2, 0))
            .toList();
    return Optional.of(bits)
        .filter(any -> !bits.isEmpty() && 1L << Math.min(bits.size(), 8) <= MOST_COPIES)
        .filter(
            any ->
                IntStream.range(1, bits.size())
                    .allMatch(i -> bits.get(i).stride() % bits.get(i - 1).period() == 0));
  }

  /**
   * Returns short parts of the axes of what some steps store, as the sides of a tile of a matrix.
   */
  public static List<List<Axis>> ofStores(FlatLoop stage, Steps steps) {
    return steps.parts().stream()
        .limit(1)
        .flatMap(
            part ->
                part.site().effect() instanceof MemoryAccess.Store store
                    ? stage
                        .evolution
                        .of(store.offset(), part.site().scope())
                        .map(part.site().scope()::series)
                        .map(own -> own.at(part.instance()))
                        .stream()
                    : Stream.empty())
        .flatMap(
            address ->
                Axis.allOf(new Series(steps.count(), address)).stream().flatMap(List::stream))
        .flatMap(
            axis ->
                Stream.of(4L, 3L, 2L)
                    .filter(few -> axis.count() % few == 0)
                    .limit(1)
                    .map(few -> List.of(new Axis(axis.stride(), few, 0))))
        .limit(MOST_TRIED)
        .toList();
  }
}
