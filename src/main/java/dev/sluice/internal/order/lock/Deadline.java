package dev.sluice.internal.order.lock;

import dev.sluice.error.DeadlineException;
import dev.sluice.error.InterruptedWaitException;
import java.math.BigDecimal;
import java.time.Duration;

/** How long a wait may last. */
public record Deadline(long start, Duration limit) {
  /** Longer than any process lives, and short enough to count in nanoseconds. */
  public static final Duration NEVER = Duration.ofDays(100 * 365);

  public static Deadline after(Duration limit) {
    return new Deadline(
        System.nanoTime(),
        limit.isNegative() ? Duration.ZERO : limit.compareTo(NEVER) > 0 ? NEVER : limit);
  }

  public long nanosLeft() {
    return limit.toNanos() - (System.nanoTime() - start);
  }

  public DeadlineException passed(String what) {
    return new DeadlineException("the deadline of " + this + " has passed, and " + what);
  }

  /** Keeps the thread's flag set. */
  public static InterruptedWaitException interrupted(String what) {
    Thread.currentThread().interrupt();
    return new InterruptedWaitException("the wait for " + what + " was interrupted");
  }

  @Override
  public String toString() {
    return BigDecimal.valueOf(limit.toMillis(), 3).stripTrailingZeros().toPlainString() + " s";
  }
}
