package dev.sluice.type;

/**
 * A snapshot of the memory and commands of a {@code Sluice}, for a metrics page. Each transfer
 * counts as a command, and so does each kernel of a pipeline or a sequence. A loop counts as one
 * command. Immutable. Only Sluice implements it, and may add methods.
 */
public interface Counters {
  /** Returns the bytes of device memory that buffers, images, pipes and running commands hold. */
  long bytesInUse();

  /** Returns the bytes of closed buffers that Sluice keeps for the next buffer of the same size. */
  long bytesPooled();

  /** Returns the number of commands that Sluice is holding back until earlier ones have ended. */
  long commandsWaiting();

  /**
   * Returns the number of commands that have been handed to the driver or to one of Sluice's
   * threads. A command that has just ended may still count.
   */
  long commandsRunning();

  /** Returns how many programs the driver has built or loaded so far, including Sluice's own. */
  long builds();

  /**
   * Returns how many commands have failed so far, including those that failed because an earlier
   * one did. Cancelled commands do not count.
   */
  long failures();
}
