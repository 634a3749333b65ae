package dev.sluice.internal.compiler.strategy;

import java.util.Set;

/**
 * The memory that connected stages share, where one of them writes it.
 *
 * @param isPlain whether all of it is in the overlaps, and none in variables or behind stored
 *     pointers
 */
public record Sharing(Set<Integer> stages, Set<Overlap> overlaps, boolean isPlain) {
  public static final Sharing NONE = new Sharing(Set.of(), Set.of(), true);

  /** A buffer parameter of a stage, and the byte of the allocation at which its argument starts. */
  public record End(int stage, int parameter, long start) {}

  /** Two arguments that overlap. */
  public record Overlap(End one, End other) {
    Overlap reversed() {
      return new Overlap(other, one);
    }
  }
}
