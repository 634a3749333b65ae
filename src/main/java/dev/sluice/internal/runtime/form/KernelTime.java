package dev.sluice.internal.runtime.form;

import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;

/**
 * The time that the device has spent in the kernels of some stages. Stages that run in one command
 * cannot be told apart, so they have one of these together. The scheduler's thread writes it, and
 * any thread may read it.
 */
public final class KernelTime {
  private final Set<Activity> sharers = ConcurrentHashMap.newKeySet();
  private final AtomicLong nanos = new AtomicLong();
  private long reported;

  /** Adds the time of a kernel that ran these stages. */
  public static void add(List<Activity> activities, long took) {
    KernelTime first = activities.get(0).time;
    for (Activity activity : activities) {
      KernelTime other = activity.time;
      if (other != first) {
        first.nanos.addAndGet(other.nanos.get());
        first.reported += other.reported;
        other.sharers.stream().filter(sharer -> sharer.time == other).forEach(first::take);
      }
    }
    first.nanos.addAndGet(took);
  }

  /** Makes it the time of a stage, which leaves the one that it had. */
  void take(Activity activity) {
    sharers.add(activity);
    activity.time = this;
  }

  public long nanos() {
    return nanos.get();
  }

  /** Returns what {@link #report} would. */
  public long unreported() {
    return nanos.get() - reported;
  }

  /** Returns its name in a profile. */
  public String entry() {
    return kernels().stream().map(name -> "kernel " + name).collect(Collectors.joining(" | "));
  }

  /** Returns the time since the last call. */
  public long report() {
    long fresh = unreported();
    reported += fresh;
    return fresh;
  }

  /** Returns the names of the kernels whose time it is, in the order of the source. */
  public List<String> kernels() {
    return sharers.stream()
        .sorted(Comparator.comparingInt(activity -> activity.stage))
        .map(activity -> activity.kernel)
        .distinct()
        .toList();
  }
}
