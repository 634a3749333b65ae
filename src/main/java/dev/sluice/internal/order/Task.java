package dev.sluice.internal.order;

import dev.sluice.error.DriverException;
import dev.sluice.internal.driver.call.DeviceEvent;
import dev.sluice.internal.order.lock.OrderLock;
import dev.sluice.internal.order.trace.LaunchSite;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One command, from its submission to its end. The {@link OrderLock} guards what is not final or
 * volatile.
 */
public final class Task {
  enum State {
    HELD,
    /** A thread is giving it to the driver. */
    SENDING,
    ENQUEUED,
    RUNNING,
    ENDED
  }

  private static final long LARGE_BYTES = 32 << 20;

  final String name;
  List<Access> accesses;

  /** The accesses whose failure stops this task: its own, or those of its whole pipeline. */
  List<Access> inputs;

  @Nullable Work work;

  /** Tasks with the same key have a queue to themselves. */
  @Nullable Object queueKey;

  @Nullable Object kernel;

  Work.@Nullable Inspector inspector;

  /** Where it was launched, and what samples that for its kernel. */
  @Nullable LaunchSite site;

  LaunchSite.@Nullable Sampler sampler;

  /** What its inspector knows it by. */
  Object ticket = "";

  /** Whether its end may depend on a command that has not been submitted yet. */
  boolean openEnded;

  boolean behindOpenEnded;

  /** Whether it is open-ended by itself, and the nearest such tasks that it waits for. */
  boolean opensEnd;

  volatile List<Task> openAhead = List.of();

  boolean tellsItsWrites;

  /** Whether it may be the other end of a channel that an earlier task waits at. */
  boolean isChannelEnd;

  /** The subtasks that it is one of, and those that it is the parent of. */
  @Nullable Subtasks siblings;

  @Nullable Subtasks subtasks;

  /** Whether a task before it, however far, has failed after this one was submitted. */
  boolean behindFailure;

  /** Whether an inspector may still fail it, or a task before it however far. */
  boolean isInDoubt;

  /** Whether its end must be noticed, once it is enqueued. */
  boolean wanted;

  /** Whether a watcher sleeps until its end. */
  boolean awaited;

  /** Each wakes one of the application's threads that wait for it. */
  @Nullable Set<Condition> sleepers;

  volatile State state = State.HELD;
  volatile @Nullable RuntimeException failure;
  volatile @Nullable RuntimeException cancellation;
  volatile @Nullable RuntimeException partFailure;

  /** The unfinished tasks that it waited for at its submission, until it ends itself. */
  List<Task> predecessors = List.of();

  /** How many predecessors, from the first, no longer hold it back. */
  int cleared;

  /** The task before it on a queue of their own, which must be enqueued first. */
  @Nullable Task follows;

  /** The steps that look at the tasks which it holds back. */
  List<Runnable> waiting = List.of();

  List<Runnable> atEnd = List.of();
  @Nullable TaskQueue queue;
  long sequence;
  @Nullable DeviceEvent event;
  volatile @Nullable Stall stall;

  /** The thread whose own code is the task's work, so that it must not wait for the task. */
  @Nullable Thread owner;

  /** How many commands it stands for; see {@link SteadyLoop}. */
  int commands = 1;

  long bytes;

  /** What stands for it in a profile, if its own start and end say little. */
  @Nullable Map<String, Long> parts;

  long nanosOfSubtasks;

  long id;
  long sent;
  volatile long startedAt;
  volatile long endedAt;

  /**
   * Why a task cannot go on until another command is launched, since when, what may free it
   * nonetheless, and whether the finding has taken all launches so far into account.
   */
  record Stall(String message, long since, List<Hope> hopes, BooleanSupplier isCurrent) {}

  /** A task that may free a stalled one, unless it waits for work that is stuck with that. */
  public record Hope(Task task, Predicate<Work> isStuck) {}

  /** The name stands in messages, as in "kernel blur". */
  public Task(String name, List<Access> accesses, Work work) {
    this.name = name;
    this.accesses = accesses;
    this.work = work;
    inputs = accesses;
  }

  /** Marks a launch of a kernel, so that a queue can tell a steady loop. */
  public Task ofKernel(Object identity) {
    kernel = identity;
    return this;
  }

  /** Lets a kernel's own sampler note where it is launched. */
  public Task sampledBy(LaunchSite.Sampler own) {
    sampler = own;
    return this;
  }

  /** Tells a failure where this task was launched, and returns it. */
  RuntimeException located(RuntimeException cause) {
    LaunchSite known = site != null || sampler == null ? site : sampler.earlier();
    if (known != null) {
      known.addTo(cause);
    }
    return cause;
  }

  /** Has a task for the device looked at before it counts as done. */
  public Task inspectedBy(Work.Inspector judge, Object mark) {
    inspector = judge;
    ticket = mark;
    isInDoubt = true;
    return this;
  }

  /**
   * Lets a task that stands for many commands start on spoiled inputs; see {@link Order#endPart}.
   */
  public Task failingInParts() {
    inputs = List.of();
    return this;
  }

  /**
   * Returns the failure of a part, for the task to end with. It then spoils no more than its parts
   * have.
   */
  public RuntimeException failingPartlyBy(RuntimeException cause) {
    partFailure = cause;
    return cause;
  }

  /** Says that its work tells {@link Blanks} what it has written to its arguments. */
  public Task tellingItsWrites() {
    tellsItsWrites = true;
    return this;
  }

  /** Notes the size of a transfer, for the profile. */
  public Task moving(long count) {
    bytes = count;
    return this;
  }

  /**
   * Gives the profile these nanoseconds by name, in the place of the task's own. Call it before the
   * task ends.
   */
  public void measuredAs(Map<String, Long> nanos) {
    parts = nanos;
  }

  Task ownedByThisThread() {
    owner = Thread.currentThread();
    return openEnded(true);
  }

  public Task onOwnQueue(Object key) {
    queueKey = key;
    return this;
  }

  /** Marks a task whose channels lead to other commands, or not. */
  public Task withOpenChannels(boolean open) {
    isChannelEnd = open;
    return openEnded(open);
  }

  Resource.Uses usesOf(Resource resource) {
    return siblings == null ? resource.uses : siblings.usesOf(resource);
  }

  /** Marks it, if {@code open}, as one whose end may depend on a later command. */
  public Task openEnded(boolean open) {
    openEnded |= open;
    opensEnd |= open;
    return this;
  }

  /**
   * Returns whether it is a large copy on the host's threads, from which a spinning waiter would
   * take a core.
   */
  boolean keepsCoresBusy() {
    return bytes >= LARGE_BYTES && work instanceof Work.OnHost;
  }

  void wakeSleepers() {
    if (sleepers != null) {
      sleepers.forEach(Condition::signal);
    }
  }

  /** Refuses a task that uses something closed. */
  void requireOpen() {
    for (Access access : accesses) {
      if (!access.isGuessed()) {
        access.resource().requireOpen();
      }
    }
  }

  boolean isWithDriver() {
    return state == State.SENDING || state == State.ENQUEUED;
  }

  /**
   * Makes a held task fail. It still ends after its predecessors, since later tasks rely on that.
   */
  void doom(RuntimeException reason) {
    failure = reason;
    cleared = 0;
  }

  /** Returns a failure of the driver with this task's name. */
  RuntimeException named(RuntimeException cause) {
    return cause instanceof DriverException driver
        ? new DriverException(name + ": " + driver.getMessage(), driver.code())
        : cause;
  }

  public String name() {
    return name;
  }

  public boolean hasEnded() {
    return state == State.ENDED;
  }

  public @Nullable RuntimeException failure() {
    return failure;
  }

  /** Returns whether its end may depend on a command or a packet that has not come yet. */
  public boolean isOpenEnded() {
    return openEnded;
  }

  /**
   * Returns whether it waits for a task whose end may depend on a command that has not been
   * submitted yet.
   */
  public boolean isBehindOpenEnded() {
    return behindOpenEnded;
  }

  /** Returns whether that still holds, as one of those tasks has not ended. */
  public boolean isStillBehindOpenEnded() {
    for (Task open : openAhead) {
      if (!open.hasEnded()) {
        return true;
      }
    }
    return false;
  }

  /**
   * Returns whether its own memory makes it wait for a command that is no launch of its kernel. The
   * caller holds the lock.
   */
  public boolean followsOtherCommands() {
    return predecessors.stream()
        .anyMatch(
            before ->
                before.kernel != kernel
                    && before.accesses.stream()
                        .filter(other -> other.mode() != Access.Mode.TURN)
                        .anyMatch(other -> accesses.stream().anyMatch(other::conflicts)));
  }

  public @Nullable RuntimeException cancellation() {
    return cancellation;
  }

  public void checkCancelled() {
    RuntimeException reason = cancellation;
    if (reason != null) {
      throw reason;
    }
  }

  /**
   * Makes waits for this task throw after a grace period, unless one of its hopes goes on or the
   * finding is out of date.
   */
  public void stall(String message, List<Hope> hopes, BooleanSupplier isCurrent) {
    Stall before = stall;
    stall = new Stall(message, before == null ? System.nanoTime() : before.since, hopes, isCurrent);
  }

  /** Makes waits for this task end as those for another do. */
  public void stallWith(Task other) {
    stall = other.stall;
  }

  public boolean isStalled() {
    return stall != null;
  }

  public void clearStall() {
    stall = null;
  }

  /**
   * Returns the nanoseconds of its own work and of its subtasks', if it has ended under profiling.
   */
  public long workNanos() {
    return nanosOfSubtasks
        + (parts == null
            ? endedAt - startedAt
            : parts.values().stream().mapToLong(Long::longValue).sum());
  }

  static <T> List<T> plus(List<T> list, T item) {
    List<T> result = list.isEmpty() ? new ArrayList<>(2) : list;
    result.add(item);
    return result;
  }

  @Override
  public String toString() {
    return name;
  }
}
