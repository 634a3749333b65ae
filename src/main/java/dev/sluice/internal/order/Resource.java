package dev.sluice.internal.order;

import dev.sluice.error.DependencyException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.order.lock.OrderLock;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Something whose uses are ordered: a buffer, a pipe, a program's variables. The {@link OrderLock}
 * guards it.
 */
public final class Resource {

  /** A range whose content is unknown because its writer failed. */
  private record Spoiled(long from, long to, String writer, RuntimeException cause) {}

  private final String name;
  final Uses uses = new Uses();
  private List<Spoiled> spoiled = List.of();

  /** Whether any use has gone through a sub-buffer. */
  boolean hasParts;

  volatile boolean closed;

  /**
   * What gives it its first content. That runs before its first use, unless that use overwrites it
   * all.
   */
  private volatile @Nullable Task initialiser;

  /** The name stands in messages, as in "a buffer of 4 int". */
  public Resource(String name) {
    this.name = name;
  }

  /** Returns whether this thread may no longer use it. */
  public boolean isClosed() {
    return closed && !Subtasks.keepOpen(this);
  }

  public void requireOpen() {
    if (isClosed()) {
      throw new UsageException(name + " is closed");
    }
  }

  /** The task must not refer to what owns this resource, or that would never be reclaimed. */
  public void initialiseBy(Task task) {
    initialiser = task;
  }

  /** Returns the task that must run before this use, if it is the first. */
  @Nullable Task initialiserFor(Access use) {
    Task task = initialiser;
    if (task == null || use.mode() == Access.Mode.HOLD) {
      return null;
    }
    initialiser = null;
    return use.mode() == Access.Mode.OVERWRITE && use.covers(task.accesses.get(0)) ? null : task;
  }

  boolean hasPartsInUse() {
    return hasParts && uses.pending().anyMatch(use -> use.access().throughPart());
  }

  /** Refuses new uses, and returns the tasks of the pending ones. */
  List<Task> close() {
    closed = true;
    initialiser = null;
    return uses.take();
  }

  /** Returns whether it is spoiled, or has a writer that may still fail. */
  boolean maySpoil(boolean enqueuedTasksMayFail) {
    for (Uses.Use use : uses.writers) {
      if (!use.task().hasEnded()
          && (enqueuedTasksMayFail || use.task().state != Task.State.ENQUEUED)) {
        return true;
      }
    }
    return !spoiled.isEmpty();
  }

  /** Returns whether a use needs no more than its turn. */
  boolean isReady() {
    return !closed && spoiled.isEmpty() && initialiser == null;
  }

  void spoil(Access access, String writer, RuntimeException cause) {
    heal(access);
    spoiled = new ArrayList<>(spoiled);
    spoiled.add(new Spoiled(access.from(), access.to(), writer, cause));
  }

  void heal(Access access) {
    if (spoiled.isEmpty()) {
      return;
    }
    List<Spoiled> rest = new ArrayList<>();
    for (Spoiled part : spoiled) {
      if (part.from < access.from()) {
        rest.add(new Spoiled(part.from, Math.min(part.to, access.from()), part.writer, part.cause));
      }
      if (part.to > access.to()) {
        rest.add(new Spoiled(Math.max(part.from, access.to()), part.to, part.writer, part.cause));
      }
    }
    spoiled = rest;
  }

  boolean isSpoiled(Access access) {
    return !spoiled.isEmpty()
        && spoiled.stream().anyMatch(part -> part.from < access.to() && access.from() < part.to);
  }

  /** Returns why a reader of this range cannot run, or null if it can. */
  @Nullable RuntimeException refusal(Access access, String reader) {
    for (Spoiled part : spoiled) {
      if (part.from < access.to() && access.from() < part.to) {
        return new DependencyException(
            reader
                + " needs "
                + name
                + ", but "
                + part.writer
                + " failed before it was written:\n"
                + part.cause.getMessage(),
            part.cause);
      }
    }
    return null;
  }

  @Override
  public String toString() {
    return name;
  }

  /** The unfinished uses of one resource, among tasks that are ordered against each other. */
  static final class Uses {
    /** A command's use. */
    record Use(Task task, Access access) {}

    final List<Use> readers = new ArrayList<>();
    final List<Use> writers = new ArrayList<>();

    Stream<Use> pending() {
      return Stream.concat(readers.stream(), writers.stream()).filter(use -> !use.task.hasEnded());
    }

    Uses copy() {
      Uses copy = new Uses();
      pending().forEach(use -> copy.add(use.task, use.access));
      return copy;
    }

    void add(Task task, Access access) {
      (access.exclusive() ? writers : readers).add(new Use(task, access));
    }

    /** Forgets them all, and returns their tasks. */
    List<Task> take() {
      List<Task> users = pending().map(Use::task).toList();
      readers.clear();
      writers.clear();
      return users;
    }
  }
}
