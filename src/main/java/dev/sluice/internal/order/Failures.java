package dev.sluice.internal.order;

import dev.sluice.error.BuildException;
import dev.sluice.error.CancelledException;
import dev.sluice.error.DeadlockException;
import dev.sluice.error.DependencyException;
import dev.sluice.error.DriverException;
import dev.sluice.error.KernelException;
import dev.sluice.error.SluiceException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.graph.Graphs;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the failures that nobody has been told of, so that none is lost and none is told twice.
 * Thread-safe.
 */
public final class Failures {
  private static final int MOST_UNTOLD = 64;

  private static final Map<Class<?>, Function<String, RuntimeException>> BY_MESSAGE =
      Map.of(
          KernelException.class, KernelException::new,
          DeadlockException.class, DeadlockException::new,
          CancelledException.class, CancelledException::new,
          UsageException.class, UsageException::new);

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
  synchronized RuntimeException told(RuntimeException failure) {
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

  /**
   * Notes that this thread gets a failure, and returns a copy with this thread's stack. Several
   * threads may wait for one command, so none may change the failure itself.
   */
  public RuntimeException forThisThread(RuntimeException failure) {
    told(failure);
    RuntimeException copy = copyOf(failure);
    if (!copy.equals(failure)) {
      Stream.of(failure.getSuppressed()).forEach(copy::addSuppressed);
    }
    return told(copy);
  }

  /** Returns the failure itself if it is of a kind that only the waiting thread makes. */
  private static RuntimeException copyOf(RuntimeException failure) {
    String message = String.valueOf(failure.getMessage());
    Throwable cause = failure.getCause();
    if (failure.getClass() == SluiceException.class) {
      return new SluiceException(message, cause);
    }
    if (cause != null) {
      return failure instanceof DependencyException
          ? new DependencyException(message, cause)
          : failure;
    }
    if (failure instanceof DriverException driver) {
      return new DriverException(message, driver.code());
    }
    if (failure instanceof BuildException build) {
      return new BuildException(message, build.diagnostics());
    }
    return BY_MESSAGE.getOrDefault(failure.getClass(), any -> failure).apply(message);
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
      RuntimeException first = forThisThread(all.get(0));
      all.subList(1, all.size()).forEach(first::addSuppressed);
      throw first;
    }
  }
}
