package dev.sluice.internal.compiler.strategy;

import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The memory that connected stages share, where one of them writes it.
 *
 * @param isPlain whether all of it is in the overlaps, and none in variables or behind stored
 *     pointers
 */
public record Sharing(Set<Integer> stages, Set<Overlap> overlaps, boolean isPlain) {
  public static final Sharing NONE = new Sharing(Set.of(), Set.of(), true);

  /** Returns what is left without some stages, as far as the overlaps tell. */
  Sharing without(Set<Integer> idle) {
    if (!isPlain) {
      return this;
    }
    Set<Overlap> left =
        overlaps.stream()
            .filter(
                overlap -> !idle.contains(overlap.one.stage) && !idle.contains(overlap.other.stage))
            .collect(Collectors.toSet());
    return new Sharing(
        left.stream()
            .flatMap(overlap -> Stream.of(overlap.one.stage, overlap.other.stage))
            .collect(Collectors.toSet()),
        left,
        true);
  }

  /** Returns it without holding the stages that are too far ahead for any depth to order them. */
  public Sharing unordered(Predicate<Integer> isAhead) {
    Set<Integer> left = stages.stream().filter(isAhead.negate()).collect(Collectors.toSet());
    return left.equals(stages) ? this : new Sharing(left, overlaps, false);
  }

  /** A buffer parameter of a stage, and the bytes of the allocation that its argument has. */
  public record End(int stage, int parameter, long start, long bytes) {}

  /** Two arguments that overlap. */
  public record Overlap(End one, End other) {
    /** Returns whether both have the same bytes. */
    boolean isWhole() {
      return one.start == other.start && one.bytes == other.bytes;
    }

    Overlap reversed() {
      return new Overlap(other, one);
    }
  }
}
