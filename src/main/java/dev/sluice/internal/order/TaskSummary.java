package dev.sluice.internal.order;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Stands for any number of tasks, in memory that only the unfinished ones make grow. Of those that
 * have ended it keeps the first, for its start, and the first failure of each kind. One thread owns
 * it.
 */
public final class TaskSummary {
  private static final int LOOK_EVERY = 1024;

  private final List<Task> tasks = new ArrayList<>();
  private long added;

  public void add(Task task) {
    if (++added % LOOK_EVERY == 0) {
      Set<Class<?>> failures = new HashSet<>();
      tasks
          .subList(1, tasks.size())
          .removeIf(other -> other.hasEnded() && !isFirstOfItsKind(other.failure, failures));
    }
    tasks.add(task);
  }

  private static boolean isFirstOfItsKind(@Nullable RuntimeException failure, Set<Class<?>> seen) {
    return failure != null && seen.add(failure.getClass());
  }

  public List<Task> toList() {
    return List.copyOf(tasks);
  }
}
