package dev.sluice.internal.runtime.stage;

import java.util.List;
import java.util.stream.LongStream;

/**
 * The conditions of a run that is made only to measure a design.
 *
 * @param depths those that take the place of the declared ones, by the rings' numbers, or none
 */
public record Trial(Mode mode, List<Long> depths) {
  /** How the stages run. */
  public enum Mode {
    /** Any channel grows if the design cannot go on otherwise. */
    GROWABLE,
    /**
     * Channels hold exactly their depths. It only tells whether the design finishes, and records
     * nothing.
     */
    EXACT,
    /**
     * Channels are exact, and all stages go through their cycles together, so that a poll finds
     * what it would on a board.
     */
    LOCK_STEP
  }

  public static Trial of(Mode mode, long... depths) {
    return new Trial(mode, LongStream.of(depths).boxed().toList());
  }
}
