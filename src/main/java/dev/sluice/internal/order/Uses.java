package dev.sluice.internal.order;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The unfinished uses of one resource, among tasks that are ordered against each other. */
final class Uses {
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
