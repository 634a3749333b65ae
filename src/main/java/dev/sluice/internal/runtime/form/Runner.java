package dev.sluice.internal.runtime.form;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import java.util.Collection;
import java.util.List;

/**
 * Something that takes part in a round. All runners of a round prepare, then all start, each on its
 * own queue, and the rings' counts change only when they end. So none waits for another.
 */
public interface Runner {
  /**
   * What a runner must know of its round.
   *
   * @param patient whether other stages still make progress, so that a larger batch is worth
   *     waiting for
   * @param fuel bounds the work of a serial stage
   * @param rivals the stages that may want a core of their own
   */
  record Round(boolean patient, long fuel, int rivals) {}

  Processor processor();

  /** Returns whether it has work, and then has its rings and its memory ready. It may block. */
  boolean prepare(Round round);

  void start(CommandQueue queue);

  /** Is called when its commands have ended. Returns whether it has enqueued more. */
  boolean proceed(CommandQueue queue);

  /** Returns its rings if it does better with longer ones. */
  Collection<Ring> streams();

  /** Returns whether it has just stopped for want of fuel. */
  boolean isOutOfFuel();

  /** Returns the records of the stages that it runs. */
  List<Activity> activities();

  /** Returns whether it has spent its latest turn on polls that failed, and will go on. */
  default boolean isPolling() {
    return false;
  }
}
