package dev.sluice.internal.order;

import dev.sluice.error.CancelledException;
import dev.sluice.error.DependencyException;
import dev.sluice.internal.compiler.ast.Graphs;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the failures that nobody has been told of, so that none is lost and none is told twice.
 * Thread-safe.
 */
public final class Failures {
  private static final int MOST_UNTOLD = 64;
  private final Map<Throwable, Long> told = new WeakHashMap<>();
  private final Map<Throwable, CompletableFuture<Long>> watched = new WeakHashMap<>();
  private final Set<RuntimeException> untold = new LinkedHashSet<>();

  /** Returns the failure that another only passes on, or else that one. */
  public static RuntimeException root(RuntimeException failure) {
    return failure instanceof DependencyException
            && failure.getCause() instanceof RuntimeException cause
        ? cause
        : failure;
  }

  /** Returns the earlier of two failures, unless only the later has a reason of its own. */
  public static @Nullable RuntimeException moreTelling(
      @Nullable RuntimeException earlier, @Nullable RuntimeException later) {
    return earlier == null
            || (earlier instanceof DependencyException
                && later != null
                && !(later instanceof DependencyException))
        ? later
        : earlier;
  }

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
      first = moreTelling(first, task.failure);
    }
    for (int i = 0; first != null && i < tasks.size(); i++) {
      // The same failure in another round of a command is no news.
      RuntimeException failure = tasks.get(i).failure;
      if (failure != null && Objects.equals(failure.getMessage(), first.getMessage())) {
        told(failure);
      }
    }
    return first;
  }

  /** Notes that the application gets a failure, and with it all its causes. Returns the failure. */
  public synchronized RuntimeException told(RuntimeException failure) {
    for (Throwable cause :
        Graphs.<Throwable>reachable(
            List.of(failure), thrown -> Stream.ofNullable(thrown.getCause()).toList())) {
      long now = System.nanoTime();
      told.put(cause, now);
      Optional.ofNullable(watched.remove(cause)).ifPresent(time -> time.complete(now));
      untold.remove(cause);
    }
    return failure;
  }

  /** Returns the failures that nobody has been told of, the oldest first. */
  public synchronized List<RuntimeException> untold() {
    return List.copyOf(untold);
  }

  /**
   * Returns when somebody is told of a failure after some time, on the clock of {@link
   * System#nanoTime}.
   */
  public synchronized CompletableFuture<Long> whenTold(Throwable failure, long after) {
    Long time = told.get(failure);
    return time != null && time - after > 0
        ? CompletableFuture.completedFuture(time)
        : watched.computeIfAbsent(failure, key -> new CompletableFuture<>());
  }

  /** Throws the oldest failure that nobody has been told of, with the later ones as suppressed. */
  public synchronized void throwUntold() {
    List<RuntimeException> all = untold();
    all.forEach(this::told);
    if (!all.isEmpty()) {
      all.subList(1, all.size()).forEach(all.get(0)::addSuppressed);
      throw all.get(0);
    }
  }
}
