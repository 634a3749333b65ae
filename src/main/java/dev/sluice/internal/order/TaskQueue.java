package dev.sluice.internal.order;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.DeviceEvent;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;

/** An in-order queue and its unfinished tasks. {@link Order}'s lock guards it. */
final class TaskQueue {
  /**
   * After this many launches of kernels that keep coming round, launches get no event of their own.
   */
  private static final int STEADY_AFTER = 16;

  private static final int EVENT_EVERY = 256;
  private static final int REMEMBERED_KERNELS = 8;

  final int number;
  final CommandQueue commands;
  final Deque<Task> tasks = new ArrayDeque<>();

  /** The last sequence number that someone waits for. */
  long wanted;

  boolean watched;
  private final boolean eager;
  private final boolean profiling;
  private final Deque<Object> recentKernels = new ArrayDeque<>();
  private long sequence;
  private long steadyLaunches;

  TaskQueue(int number, Context context) {
    this.number = number;
    commands = context.newQueue();
    eager = context.device().startsUnflushed();
    profiling = context.isProfiling();
  }

  void enqueue(Task task, Work.OnDevice work) {
    List<DeviceEvent> after = new ArrayList<>(0);
    for (Task before : task.predecessors) {
      if (!before.hasEnded() && before.queue != this) {
        TaskQueue other = requireNonNull(before.queue);
        after.add(other.eventFrom(before));
        other.commands.flush();
      }
    }
    boolean steady = isSteady(task);
    Task last = tasks.peekLast();
    if (!steady && last != null) {
      // Or a wait for the last task would have to wait for this one too.
      eventFrom(last);
    }
    CommandQueue.Link link =
        new CommandQueue.Link(after, !steady || steadyLaunches % EVENT_EVERY == 0);
    work.enqueue(commands, link);
    task.event = link.signal();
    task.queue = this;
    task.sequence = ++sequence;
    task.openEnded |= last != null && last.openEnded;
    tasks.add(task);
    if (!eager) {
      commands.flush();
    }
  }

  /** Returns whether a launch could follow the last task with no event, before or after it. */
  boolean canExtend(Task task, Object kernel) {
    return !watched
        && task.event == null
        && tasks.peekLast() == task
        && task.atEnd.isEmpty()
        && task.queueKey == null
        && (steadyLaunches + 1) % EVENT_EVERY != 0
        && recentKernels.contains(kernel);
  }

  void extend(Task task, Work.OnDevice work) {
    work.enqueue(commands, CommandQueue.Link.NONE);
    steadyLaunches++;
    task.commands++;
    if (!eager) {
      commands.flush();
    }
  }

  private boolean isSteady(Task task) {
    Object kernel = task.kernel;
    if (kernel != null && recentKernels.contains(kernel)) {
      return ++steadyLaunches > STEADY_AFTER && !profiling && !task.openEnded;
    }
    steadyLaunches = 0;
    if (kernel != null) {
      recentKernels.push(kernel);
    }
    if (recentKernels.size() > REMEMBERED_KERNELS) {
      recentKernels.removeLast();
    }
    return false;
  }

  /** Returns the first event that comes with or after the end of an unfinished task. */
  DeviceEvent eventFrom(Task task) {
    if (task.event != null) {
      return task.event;
    }
    DeviceEvent first = null;
    for (Iterator<Task> later = tasks.descendingIterator(); later.hasNext(); ) {
      Task other = later.next();
      if (other == task) {
        break;
      }
      first = other.event != null ? other.event : first;
    }
    if (first != null) {
      return first;
    }
    CommandQueue.Link link = new CommandQueue.Link(List.of(), true);
    commands.mark(link);
    tasks.getLast().event = link.signal();
    return requireNonNull(link.signal());
  }

  /** Asks the driver whether all tasks have ended. */
  boolean isIdle() {
    Task last = tasks.peekLast();
    return last == null || (last.event != null && last.event.hasEnded());
  }
}
