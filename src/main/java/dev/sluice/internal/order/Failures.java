package dev.sluice.internal.order;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.CancelledException;
import dev.sluice.error.DependencyException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the failures that nobody has been told of, so that none is lost and none is told twice.
 * Thread-safe.
 */
public final class Failures {
  private static final int MOST_UNTOLD = 64;
  private final Map<Throwable, Long> told = new WeakHashMap<>();
  private final Set<RuntimeException> untold = new LinkedHashSet<>();

  synchronized void note(RuntimeException failure) {
    boolean own =
        !(failure instanceof DependencyException || failure instanceof CancelledException);
    if (own && !told.containsKey(failure) && untold.size() < MOST_UNTOLD) {
      untold.add(failure);
    }
  }

  /** Returns the failure of the first task that failed for a reason of its own, or else of any. */
  public @Nullable RuntimeException report(List<Task> tasks) {
    RuntimeException first = null;
    for (Task task : tasks) {
      RuntimeException failure = task.failure;
      if (failure != null
          && (first == null
              || (first instanceof DependencyException
                  && !(failure instanceof DependencyException)))) {
        first = failure;
      }
    }
    if (first != null) {
      tell(first instanceof DependencyException ? requireNonNull(first.getCause()) : first);
    }
    return first;
  }

  private synchronized void tell(Throwable failure) {
    told.put(failure, System.nanoTime());
    untold.remove(failure);
  }

  /** Returns when somebody was last told of a failure, on the clock of {@link System#nanoTime}. */
  public synchronized OptionalLong toldAt(Throwable failure) {
    Long time = told.get(failure);
    return time == null ? OptionalLong.empty() : OptionalLong.of(time);
  }

  /** Throws the oldest failure that nobody has been told of, with the later ones as suppressed. */
  public synchronized void throwUntold() {
    List<RuntimeException> all = List.copyOf(untold);
    all.forEach(this::tell);
    if (!all.isEmpty()) {
      all.subList(1, all.size()).forEach(all.get(0)::addSuppressed);
      throw all.get(0);
    }
  }
}
