package dev.sluice.internal.driver.process;

import com.sun.jna.Platform;
import java.util.function.Supplier;

/**
 * Keeps a CPU driver's threads from pushing aside the thread that wakes them. Linux otherwise lets
 * a kernel take the core of the thread that has enqueued it. That thread then waits for
 * milliseconds with its next kernel, while another core is idle. Their share of the time stays the
 * same.
 */
public final class ThreadPolicy {
  private static final int SCHED_OTHER = 0;
  private static final int SCHED_BATCH = 3;
  private static final int THIS_THREAD = 0;

  private ThreadPolicy() {}

  /** Runs the first calls of the drivers. The threads that they start inherit the policy. */
  public static <T> T batchDuring(Supplier<T> start) {
    int[] priority = {0};
    if (!Platform.isLinux()
        || !SignalHandlers.hasCLibrary()
        || ThreadStacks.call("sched_getscheduler", THIS_THREAD) != SCHED_OTHER
        || ThreadStacks.call("sched_setscheduler", THIS_THREAD, SCHED_BATCH, priority) != 0) {
      return start.get();
    }
    try {
      return start.get();
    } finally {
      ThreadStacks.call("sched_setscheduler", THIS_THREAD, SCHED_OTHER, priority);
    }
  }
}
