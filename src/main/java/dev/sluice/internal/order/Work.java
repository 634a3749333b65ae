package dev.sluice.internal.order;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.call.Link;
import java.util.List;
import java.util.Map;

/** What a task does once its turn has come. */
public sealed interface Work {
  /**
   * Commands on a queue, of which the first takes the link's events and the last signals. It is
   * called without the lock, on any thread.
   */
  non-sealed interface OnDevice extends Work {
    void enqueue(CommandQueue queue, Link link);
  }

  /**
   * Work that gets a thread of its own, after its inputs are complete. It should look at {@link
   * Task#checkCancelled}.
   */
  non-sealed interface OnHost extends Work {
    void run(Task task);
  }

  /**
   * Work that another thread drives, and ends by {@link Order#finish}. Both methods are called with
   * the lock held, and return at once.
   */
  non-sealed interface Driven extends Work {
    /** For a task whose driver finds out by itself when its turn has come. */
    Driven IDLE =
        new Driven() {
          @Override
          public void start(Task task) {}

          @Override
          public void wake() {}
        };

    void start(Task task);

    /** Says that the task was cancelled, or has failed without a start. */
    void wake();
  }

  /** Finds out whether tasks have failed that the driver takes for good. */
  interface Inspector {
    /**
     * Takes the tickets of tasks whose commands have ended. It is called without the lock, and may
     * block.
     */
    Map<Object, RuntimeException> failures(List<Object> tickets);
  }
}
