package dev.sluice.internal.compiler.transform.chunk;

import dev.sluice.internal.compiler.coroutine.Suspension;

/**
 * The numbers that the host and a stage's generated kernels tell each other. They lie in one small
 * buffer, laid out by a {@link Frame}.
 */
public enum Job {

  /** The site at which code goes on, and afterwards the one at which it has stopped. */
  SITE,
  /** Why the stepper has stopped, as a {@link Suspension}. */
  REASON,
  FUEL,
  /**
   * A bit for each region at which the stepper stops, after it has passed {@link #GRACE} iterations
   * of such regions.
   */
  HOT,
  GRACE,
  /** The iterations of a batch. The planner gets the most that it may take. */
  TICKS,
  /**
   * The iterations from one entry of the plan to the next, and the entries. The planner gets the
   * least and the most.
   */
  SPACING,
  ENTRIES,
  /** Is set if the plan ends where the stage stores to a place for the second time. */
  REPEATS,
  /** One more than the port at whose limit the plan ends, or 0. */
  SHORT,
  /** Is set if the plan ends where the loop does. */
  LEAVES,
  CHUNKS,
  /** The iterations of a chunk, and those of its warm-up. */
  LENGTH,
  WARM_UP,
  /** The first chunk whose seam does not hold, and how many there are. */
  FIRST_FAILED,
  FAILED,
  /** The first part of the state that differs at a seam. */
  DIFFERS,
  /**
   * The first chunk that leaves the loop or runs out of fuel, and the first for whose output a ring
   * has no room.
   */
  FIRST_LOST,
  FIRST_FULL;

  /** The numbers that there are for each port. */
  public enum End {
    /** The ring's place in the arena, its slots less one, and the slot of the next element. */
    BASE,
    MASK,
    FIRST,
    /** The elements that may move, and those that have. */
    LIMIT,
    MOVED,
    /**
     * Is set if a writer stores nothing, as its ring shares the slots of the one that it copies.
     */
    SHARED;

    /** Returns the key of this number for a port. */
    @SuppressWarnings("EnumOrdinal")
    public Object of(int port) {
      return port * 8 + ordinal();
    }
  }
}
