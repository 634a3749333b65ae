package dev.sluice.internal.order;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.order.lock.OrderLock;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.Objects;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * An in-order queue and its unfinished tasks. The {@link OrderLock} guards it, but for {@link
 * #send}.
 */
final class TaskQueue {
  /**
   * After this many launches of kernels that keep coming round, launches get no event of their own.
   */
  private static final int STEADY_AFTER = 16;

  private static final int EVENT_EVERY = 256;
  private static final int REMEMBERED_KERNELS = 8;

  final int number;
  final Deque<Task> tasks = new ArrayDeque<>();

  /** The last sequence number that someone waits for. */
  long wanted;

  boolean watched;

  /** Whether a thread is enqueuing on it; see {@link Claims}. */
  boolean claimed;

  private final Context context;
  private final Executor threads;
  private final boolean mayLeaveOutEvents;
  private final Deque<Object> recentKernels = new ArrayDeque<>();
  private volatile @Nullable CommandQueue commands;
  private long sequence;
  private long steadyLaunches;

  TaskQueue(int number, Context context, Executor threads) {
    this.number = number;
    this.context = context;
    this.threads = threads;
    mayLeaveOutEvents = context.device().failuresLast() && !context.isProfiling();
  }

  /** Returns the driver's queue, which exists once a task has been sent. */
  CommandQueue commands() {
    return Objects.requireNonNull(commands);
  }

  /** Enqueues a command. The caller has claimed the queue, and does not hold the lock. */
  void send(Work.OnDevice work, Link link) {
    if (commands == null) {
      commands = context.newQueue();
    }
    work.enqueue(commands(), link);
    commands().flushSoon(threads);
  }

  void add(Task task) {
    Task last = tasks.peekLast();
    task.queue = this;
    task.sequence = ++sequence;
    task.openEnded(last != null && last.openEnded);
    tasks.add(task);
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

  /** Returns whether a task is one more launch of a loop that has been going for a while. */
  boolean isSteady(Task task) {
    return mayLeaveOutEvents
        && steadyLaunches >= STEADY_AFTER
        && !task.openEnded
        && task.kernel != null
        && recentKernels.contains(task.kernel);
  }

  /** Counts a command, and returns whether a steady loop is due for an event. */
  boolean count(@Nullable Object kernel) {
    if (kernel != null && recentKernels.contains(kernel)) {
      return ++steadyLaunches % EVENT_EVERY == 0;
    }
    steadyLaunches = 0;
    if (kernel != null) {
      recentKernels.push(kernel);
    }
    if (recentKernels.size() > REMEMBERED_KERNELS) {
      recentKernels.removeLast();
    }
    return true;
  }

  /** Returns the first task that has an event, from an unfinished one on. */
  @Nullable Task firstWithEventFrom(Task task) {
    if (task.event != null) {
      return task;
    }
    Task first = null;
    for (Iterator<Task> later = tasks.descendingIterator(); later.hasNext(); ) {
      Task other = later.next();
      if (other == task) {
        break;
      }
      first = other.event != null ? other : first;
    }
    return first;
  }

  /** Returns whether all tasks have ended, although nobody has waited for them. */
  boolean isIdle() {
    Task last = tasks.peekLast();
    return last == null
        || (!watched
            && last.event != null
            && context.device().answersAtOnce()
            && last.event.hasEnded());
  }

  void close() {
    if (commands != null) {
      commands().close();
    }
  }
}
