package dev.sluice.internal.order;

import dev.sluice.error.CancelledException;
import dev.sluice.internal.order.lock.OrderLock;
import dev.sluice.internal.order.trace.Census;
import dev.sluice.internal.order.trace.CommandEvent;
import dev.sluice.internal.order.trace.Recording;
import dev.sluice.internal.order.trace.Timeline;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The unfinished tasks, and all that must happen when one ends. The {@link OrderLock} guards it.
 */
final class Ledger {
  private final OrderLock lock;
  private final Failures failures;
  private final @Nullable Timeline timeline;
  private final Set<Task> unfinished = new LinkedHashSet<>();
  final Blanks blanks = new Blanks();
  private long submitted;
  private int commands;

  /** Whether no task is unfinished. It may be read without the lock. */
  volatile boolean isEmpty = true;

  private long failed;

  /** There is a timeline under profiling. */
  Ledger(OrderLock lock, Failures failures, @Nullable Timeline timeline) {
    this.lock = lock;
    this.failures = failures;
    this.timeline = timeline;
  }

  boolean isProfiling() {
    return timeline != null;
  }

  /** Returns the time for a profile, which costs too much to ask for otherwise. */
  long now() {
    return isProfiling() ? System.nanoTime() : 0;
  }

  void enter(Task task) {
    task.id = ++submitted;
    unfinished.add(task);
    isEmpty = false;
    commands++;
    if (task.siblings != null) {
      task.siblings.add(task);
    }
    if (Recording.isOn()) {
      record(task);
    }
  }

  /** Counts one more command as a part of a task. */
  void extend(Task task) {
    task.commands++;
    commands++;
  }

  int unfinishedCommands() {
    return commands;
  }

  long failed() {
    return failed;
  }

  List<Task> unfinished() {
    return List.copyOf(unfinished);
  }

  /**
   * Ends a task that has run. A cancel that was accepted is its failure, and any other stays to be
   * told.
   */
  void endRunning(Task task, @Nullable RuntimeException failure) {
    RuntimeException cancellation = task.cancellation;
    if (cancellation != null && failure != null && task.siblings == null) {
      failures.note(failure);
    }
    task.endedAt = now();
    end(task, cancellation != null ? cancellation : failure);
  }

  void end(Task task, @Nullable RuntimeException failure) {
    task.failure = failure;
    if (failure != null) {
      task.located(failure);
      if (!failure.equals(task.partFailure)) {
        Hazards.fail(task, failure);
      }
      if (task.siblings == null) {
        failures.note(failure);
        failed += Failures.root(failure) instanceof CancelledException ? 0 : 1;
      }
    } else if (task.queue == null && task.subtasks == null) {
      Hazards.succeed(task);
    }
    if (timeline != null && failure == null) {
      timeline.add(
          new Timeline.Span(
              task.id,
              task.name,
              task.queue == null ? 0 : task.queue.number,
              task.startedAt,
              task.endedAt,
              task.predecessors.stream().map(before -> before.id).toList()),
          Objects.requireNonNullElseGet(
              task.parts, () -> Map.of(task.name, task.endedAt - task.startedAt)),
          task.bytes);
    }
    blanks.ended(task);
    task.state = Task.State.ENDED;
    unfinished.remove(task);
    isEmpty = unfinished.isEmpty();
    commands -= task.commands;
    task.waiting.forEach(lock::later);
    task.waiting = List.of();
    task.predecessors = List.of();
    task.openAhead = List.of();
    task.accesses = task.inputs = List.of();
    task.work = null;
    task.ticket = "";
    task.site = null;
    task.follows = null;
    if (task.siblings != null) {
      task.siblings.ended(task);
      task.siblings = null;
    }
    task.atEnd.forEach(Runnable::run);
    task.atEnd = List.of();
    task.wakeSleepers();
    if (task.awaited) {
      lock.changed.signalAll();
    }
  }

  /**
   * Counts the commands. Nothing else may wait for the enqueued tasks, so it also has their ends
   * noticed.
   */
  Census census(Consumer<Task> watch) {
    long waiting = 0;
    long running = 0;
    Map<TaskQueue, Boolean> idle = new HashMap<>();
    for (Task task : unfinished()) {
      if (task.siblings != null) {
        continue;
      }
      if (task.state == Task.State.HELD) {
        waiting += task.commands;
      } else if (task.queue == null || !idle.computeIfAbsent(task.queue, TaskQueue::isIdle)) {
        running += task.commands;
      }
    }
    idle.keySet().forEach(queue -> watch.accept(queue.tasks.getLast()));
    return new Census(waiting, running, failed());
  }

  private static void record(Task task) {
    CommandEvent event = new CommandEvent();
    if (event.isEnabled()) {
      event.begin();
      task.atEnd =
          Task.plus(
              task.atEnd,
              () ->
                  event.report(task.name, task.bytes, task.endedAt - task.startedAt, task.failure));
    }
  }
}
