package dev.sluice.type;

/**
 * What a {@code Sluice} holds and does at one moment, for a metrics page. Each kernel of a pipeline
 * or a sequence counts as a command, and so does each transfer. A loop counts as one. Immutable.
 * Only Sluice implements it, and may add methods.
 */
public interface Counters {
  /** Returns the bytes of device memory that buffers, images, pipes and running commands hold. */
  long bytesInUse();

  /** Returns the bytes of closed buffers that Sluice keeps for the next buffer of the same size. */
  long bytesPooled();

  /** Returns the commands that Sluice holds back until earlier ones have ended. */
  long commandsWaiting();

  /**
   * Returns the commands that the driver or a thread of Sluice has. One that has just ended may
   * still count.
   */
  long commandsRunning();

  /** Returns how many programs the driver has built or loaded so far, including Sluice's own. */
  long builds();

  /**
   * Returns how many commands have failed so far, also because of an earlier one. A cancelled
   * command does not count.
   */
  long failures();
}
