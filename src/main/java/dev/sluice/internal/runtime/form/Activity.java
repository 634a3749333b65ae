package dev.sluice.internal.runtime.form;

import dev.sluice.internal.compiler.analysis.Obstacle;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * What a stage has really done in its latest launch. The scheduler's thread writes it, and any
 * thread may read it.
 */
public final class Activity {

  final int stage;
  final String kernel;

  public volatile boolean parallel;
  public volatile String reason = "";

  /** Why it is no fused loop, if it is tried in chunks. */
  public volatile String notFused = "";

  public volatile String device = "";

  /** Whether that device is the CPU beside the chosen one. */
  public volatile boolean away;

  /** Is measured only under profiling. */
  public volatile KernelTime time = new KernelTime();

  public final AtomicLong failedSeams = new AtomicLong();

  /** The time for which it has run as one work-item since it last ran in parallel. */
  public final AtomicLong serialNanos = new AtomicLong();

  /** These two count over all launches. */
  public final AtomicLong emptyStalls = new AtomicLong();

  public final AtomicLong fullStalls = new AtomicLong();

  public Activity(int stage, String kernel) {
    this.stage = stage;
    this.kernel = kernel;
  }

  /** Returns why it has run as it has. Chunks may fail on a state that fusion could do without. */
  public String explanation() {
    String other = notFused;
    return parallel || other.isEmpty() || Obstacle.isCarrying(other)
        ? reason
        : reason + "; it is not fused, as " + other;
  }

  public void restart(boolean inParallel, String why) {
    parallel = inParallel;
    reason = why;
    new KernelTime().take(this);
    Stream.of(failedSeams, serialNanos).forEach(count -> count.set(0));
  }
}
