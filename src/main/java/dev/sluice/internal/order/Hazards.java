package dev.sluice.internal.order;

import dev.sluice.error.DependencyException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The three rules that order two uses of the same memory. */
final class Hazards {
  /** A rule. Tests leave one out, to prove that they would notice. */
  enum Rule {
    READ_AFTER_WRITE,
    WRITE_AFTER_READ,
    WRITE_AFTER_WRITE
  }

  static volatile Set<Rule> rules = EnumSet.allOf(Rule.class);

  private Hazards() {}

  /** Returns the unfinished tasks that must end before one with these accesses starts. */
  static List<Task> predecessors(List<Access> accesses) {
    List<Task> found = new ArrayList<>(4);
    Set<Rule> applied = rules;
    for (Access access : accesses) {
      if (applied.contains(access.exclusive() ? Rule.WRITE_AFTER_WRITE : Rule.READ_AFTER_WRITE)) {
        collect(access.resource().writers, access, found);
      }
      if (access.exclusive() && applied.contains(Rule.WRITE_AFTER_READ)) {
        collect(access.resource().readers, access, found);
      }
    }
    return found;
  }

  private static void collect(List<Resource.Use> uses, Access access, List<Task> found) {
    for (Resource.Use use : uses) {
      if (!use.task().hasEnded()
          && use.access().overlaps(access)
          && (found.size() > 16 || !found.contains(use.task()))) {
        found.add(use.task());
      }
    }
  }

  /** Forgets the uses that this task stands for from now on, as it ends after them. */
  static void supersede(Task task) {
    for (Access access : task.accesses) {
      Resource resource = access.resource();
      resource.readers.removeIf(
          use ->
              use.task().hasEnded()
                  || (access.covers(use.access())
                      && (access.exclusive()
                          || (task.queue != null && use.task().queue == task.queue))));
      if (access.exclusive()) {
        resource.writers.removeIf(use -> use.task().hasEnded() || access.covers(use.access()));
      }
    }
  }

  static void record(Task task) {
    for (Access access : task.accesses) {
      (access.exclusive() ? access.resource().writers : access.resource().readers)
          .add(new Resource.Use(task, access));
    }
  }

  /** Returns why a task cannot run, if one of its inputs was spoiled by a failure. */
  static @Nullable RuntimeException refusal(Task task) {
    for (Access access : task.inputs) {
      RuntimeException refusal =
          access.mode().reads() ? access.resource().refusal(access, task.name) : null;
      if (refusal != null) {
        return refusal;
      }
    }
    return null;
  }

  static void succeed(Task task) {
    for (Access access : task.accesses) {
      if (access.mode() == Access.Mode.OVERWRITE) {
        access.resource().heal(access);
      }
    }
  }

  static void fail(Task task, RuntimeException failure) {
    RuntimeException first =
        failure instanceof DependencyException
                && failure.getCause() instanceof RuntimeException cause
            ? cause
            : failure;
    for (Access access : task.accesses) {
      if (access.mode().writes()) {
        access.resource().spoil(access, task.name, first);
      }
    }
  }
}
