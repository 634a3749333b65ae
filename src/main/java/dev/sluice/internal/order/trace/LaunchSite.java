package dev.sluice.internal.order.trace;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The stack of the call that has launched a command. The command's failure has it as suppressed.
 */
public final class LaunchSite extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Notes the stack of this thread. */
  public LaunchSite() {
    super("the command was launched here", null, false, true);
  }

  /** Adds it to a failure, unless that has a site already. */
  public void addTo(RuntimeException failure) {
    if (Stream.of(failure.getSuppressed()).noneMatch(LaunchSite.class::isInstance)) {
      failure.addSuppressed(this);
    }
  }

  private LaunchSite(LaunchSite earlier) {
    super("an earlier launch of the same kernel was made here", null, false, true);
    setStackTrace(earlier.getStackTrace());
  }

  /**
   * Takes the sites of launches that cost about as much as a stack trace. In a fast loop it takes
   * only some. Threads may race in it, which only changes which ones.
   */
  public static final class Sampler {
    private static final long EVERY_NANOS = 200_000;
    private static final int MOST_IN_A_ROW = 32;

    /** The time up to which the sites so far have used their share. */
    private long spentUntil = System.nanoTime();

    private volatile @Nullable LaunchSite latest;

    /** Returns the site of this thread, or null if too many have been taken. */
    public @Nullable LaunchSite take() {
      long now = System.nanoTime();
      if (spentUntil - now > MOST_IN_A_ROW * EVERY_NANOS) {
        return null;
      }
      spentUntil = (spentUntil - now > 0 ? spentUntil : now) + EVERY_NANOS;
      LaunchSite site = new LaunchSite();
      latest = site;
      return site;
    }

    /** Returns what stands in for a site that was not taken. */
    public @Nullable LaunchSite earlier() {
      LaunchSite known = latest;
      return known == null ? null : new LaunchSite(known);
    }
  }
}
