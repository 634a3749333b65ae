package dev.sluice.internal.order;

import dev.sluice.error.CancelledException;
import dev.sluice.error.DriverException;
import dev.sluice.error.InterruptedWaitException;
import dev.sluice.error.SluiceException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.Calls;
import dev.sluice.internal.driver.Context;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks as if one at a time, in the order of their submission. Thread-safe.
 *
 * <p>A device task is enqueued as soon as all its predecessors are, with their events. Every other
 * task, and one that cannot run because an input is spoiled, is held until its predecessors have
 * ended. So failure never reaches the driver, whose handling of failed events is unsound.
 */
public final class Order {
  /** The host is held back while this many commands are unfinished. */
  private static final int MOST_UNFINISHED = 8192;

  private static final long LOCK_SPIN_NANOS = 100_000;
  private static final long WAIT_SPIN_NANOS = 10_000_000;

  final ReentrantLock lock = new ReentrantLock();
  final Condition changed = lock.newCondition();
  final Watcher watcher;
  private final Context context;
  private final TaskQueues queues;
  private final Duration timeout;
  private final Timeline timeline = new Timeline();
  private final Failures failures = new Failures();
  private final Set<Task> unfinished = new LinkedHashSet<>();
  private final Deque<Task> toAdvance = new ArrayDeque<>();
  private final Workers threads;
  private BooleanSupplier freeMemory = () -> false;
  private final SteadyLoop steady = new SteadyLoop();
  private long submitted;
  private int unfinishedCommands;
  private volatile boolean closed;

  public Order(Context context, Duration timeout) {
    this.context = context;
    this.timeout = timeout;
    queues = new TaskQueues(context);
    watcher = new Watcher(this, context.isProfiling());
    threads = new Workers(context.device());
  }

  /**
   * Names what to try when an enqueue finds the device out of memory. It returns whether it freed
   * any.
   */
  public void whenOutOfMemory(BooleanSupplier free) {
    freeMemory = free;
  }

  public Executor threads() {
    return threads;
  }

  public Timeline timeline() {
    return timeline;
  }

  public Failures failures() {
    return failures;
  }

  public Deadline deadline() {
    return Deadline.after(timeout);
  }

  public boolean isClosed() {
    return closed;
  }

  public void requireOpen() {
    if (closed) {
      throw new UsageException("this Sluice is closed");
    }
  }

  public void locked(Runnable action) {
    acquire();
    try {
      action.run();
      for (Task task = toAdvance.poll(); task != null; task = toAdvance.poll()) {
        advance(task);
      }
    } finally {
      lock.unlock();
    }
  }

  void acquire() {
    if (!lock.tryLock() && !(threads.spins && Workers.spinUntil(lock::tryLock, LOCK_SPIN_NANOS))) {
      lock.lock();
    }
  }

  public Task submit(Task task) {
    submit(List.of(task), () -> {});
    return task;
  }

  /**
   * Enqueues a launch of a steady loop as a part of the task before it, and returns that task. If
   * it returns null, nothing has happened, and the launch needs a task of its own.
   */
  public @Nullable Task join(Object kernel, List<Access> accesses, Work.OnDevice work) {
    acquire();
    try {
      Task shared =
          closed || unfinishedCommands >= MOST_UNFINISHED
              ? null
              : steady.join(kernel, accesses, work);
      unfinishedCommands += shared == null ? 0 : 1;
      return shared;
    } finally {
      lock.unlock();
    }
  }

  /**
   * Submits tasks that are ordered against all others, but not against each other.
   *
   * @param accepted runs under the lock, once nothing can refuse the tasks and before any starts
   */
  public void submit(List<Task> together, Runnable accepted) {
    locked(
        () -> {
          holdBack();
          requireOpen();
          for (Task task : together) {
            for (Access access : task.accesses) {
              if (access.mode() != Access.Mode.REACH) {
                access.resource().requireOpen();
              }
            }
          }
          together.forEach(this::initialise);
          for (Task task : together) {
            task.predecessors = Hazards.predecessors(task.accesses);
            for (Task before : task.predecessors) {
              task.behindOpenEnded |= before.openEnded;
            }
            task.openEnded |= task.behindOpenEnded;
          }
          if (together.size() > 1 && together.stream().noneMatch(task -> task.behindOpenEnded)) {
            startAsOne(together);
          }
          accepted.run();
          together.forEach(this::admit);
          together.forEach(Hazards::supersede);
          together.forEach(Hazards::record);
        });
  }

  private void initialise(Task user) {
    for (Access access : user.accesses) {
      Task initialiser = access.resource().initialiser;
      if (initialiser != null && access.mode() != Access.Mode.HOLD) {
        access.resource().initialiser = null;
        if (access.mode() != Access.Mode.OVERWRITE || !access.covers(initialiser.accesses.get(0))) {
          admit(initialiser);
          Hazards.record(initialiser);
        }
      }
    }
  }

  /** If one member of a pipeline cannot run, the others would wait for it for ever. */
  private static void startAsOne(List<Task> together) {
    List<Task> predecessors =
        together.stream().flatMap(task -> task.predecessors.stream()).distinct().toList();
    List<Access> inputs = together.stream().flatMap(task -> task.accesses.stream()).toList();
    for (Task task : together) {
      task.predecessors = predecessors;
      task.inputs = inputs;
    }
  }

  private void admit(Task task) {
    task.id = ++submitted;
    task.submitted = context.isProfiling() ? System.nanoTime() : 0;
    unfinished.add(task);
    unfinishedCommands++;
    steady.follow(task);
    if (Recording.isOn()) {
      CommandEvent.follow(task);
    }
    advance(task);
  }

  private void holdBack() {
    if (unfinishedCommands >= MOST_UNFINISHED) {
      int[] commands = {0};
      Waiting.until(
          this,
          unfinished.stream()
              .filter(task -> !task.openEnded)
              .takeWhile(task -> (commands[0] += task.commands) <= MOST_UNFINISHED / 2)
              .toList(),
          deadline());
    }
  }

  /** Starts a held task if it can, or leaves it with the predecessor that holds it. */
  private void advance(Task task) {
    if (task.state != Task.State.HELD) {
      return;
    }
    boolean enqueues = task.work instanceof Work.OnDevice && task.failure == null;
    for (; task.cleared < task.predecessors.size(); task.cleared++) {
      Task before = task.predecessors.get(task.cleared);
      if (!before.hasEnded() && !(enqueues && before.state == Task.State.ENQUEUED)) {
        before.waiting = Task.plus(before.waiting, task);
        watcher.want(before);
        return;
      }
    }
    if (task.failure != null) {
      end(task, task.failure);
      return;
    }
    RuntimeException refusal = Hazards.refusal(task);
    if (refusal != null) {
      doom(task, refusal);
    } else if (task.work instanceof Work.OnDevice work) {
      enqueue(task, work, true);
    } else {
      task.state = Task.State.RUNNING;
      task.startedAt = context.isProfiling() ? System.nanoTime() : 0;
      if (task.work instanceof Work.OnHost work) {
        threads.execute(() -> run(task, work));
      } else if (task.work instanceof Work.Driven work) {
        work.start(task);
      }
    }
  }

  /** The task still ends after its predecessors, since later tasks rely on that. */
  private void doom(Task task, RuntimeException failure) {
    task.failure = failure;
    task.cleared = 0;
    toAdvance.add(task);
    if (task.work instanceof Work.Driven work) {
      work.wake();
    }
  }

  private void enqueue(Task task, Work.OnDevice work, boolean mayRetry) {
    try {
      queues.choose(task).enqueue(task, work);
    } catch (DriverException e) {
      if (mayRetry && Calls.isOutOfMemory(e) && freeMemory.getAsBoolean()) {
        enqueue(task, work, false);
      } else {
        doom(task, new DriverException(task.name + ": " + e.getMessage(), e.code()));
      }
      return;
    } catch (RuntimeException e) {
      doom(task, e);
      return;
    }
    task.state = Task.State.ENQUEUED;
    Hazards.succeed(task);
    toAdvance.addAll(task.waiting);
    task.waiting = List.of();
    if (!task.atEnd.isEmpty()) {
      watcher.want(task);
    }
    changed.signalAll();
  }

  private void run(Task task, Work.OnHost work) {
    RuntimeException failure = null;
    try {
      work.run(task);
    } catch (RuntimeException | Error e) {
      failure =
          e instanceof SluiceException known
              ? known
              : new SluiceException(task.name + " failed: " + e, e);
    }
    finish(task, failure);
  }

  /**
   * Ends a task that the host drives, if it has started. One that has not is made to fail in its
   * turn.
   */
  public void finish(Task task, @Nullable RuntimeException failure) {
    locked(
        () -> {
          if (task.state == Task.State.RUNNING) {
            task.endedAt = context.isProfiling() ? System.nanoTime() : 0;
            end(task, failure == null ? task.cancellation : failure);
          } else if (task.state == Task.State.HELD && task.failure == null && failure != null) {
            doom(task, failure);
          }
        });
  }

  void end(Task task, @Nullable RuntimeException failure) {
    task.failure = failure;
    if (failure != null) {
      Hazards.fail(task, failure);
      failures.note(failure);
    } else if (task.queue == null) {
      Hazards.succeed(task);
    }
    if (context.isProfiling() && failure == null) {
      timeline.add(task);
    }
    task.state = Task.State.ENDED;
    unfinished.remove(task);
    unfinishedCommands -= task.commands;
    toAdvance.addAll(task.waiting);
    task.waiting = task.predecessors = List.of();
    task.accesses = task.inputs = List.of();
    task.work = null;
    task.atEnd.forEach(Runnable::run);
    task.atEnd = List.of();
    changed.signalAll();
  }

  /** Waits for tasks, and throws the failure of the first that failed for a reason of its own. */
  public void await(List<Task> tasks, Deadline deadline) {
    awaitEnd(tasks, deadline);
    RuntimeException failure = failures.report(tasks);
    if (failure != null) {
      throw failure;
    }
  }

  /** Waits for tasks, whether they fail or not. */
  public void awaitEnd(List<Task> tasks, Deadline deadline) {
    if (threads.spins && !tasks.isEmpty() && !tasks.get(tasks.size() - 1).keepsCoresBusy()) {
      Task last = tasks.get(tasks.size() - 1);
      Deadline awake =
          Deadline.after(Duration.ofNanos(Math.min(WAIT_SPIN_NANOS, deadline.nanosLeft())));
      locked(
          () -> {
            watcher.poll(last, awake);
            tasks.forEach(watcher::want);
          });
      Workers.spinUntil(last::hasEnded, awake.nanosLeft());
    }
    locked(() -> Waiting.until(this, tasks, deadline));
  }

  /** Runs an action when a task has ended. It runs under the lock, so it must be short. */
  public void whenEnded(Task task, Runnable action) {
    locked(
        () -> {
          if (task.hasEnded()) {
            action.run();
          } else {
            task.atEnd = Task.plus(task.atEnd, action);
            watcher.want(task);
          }
        });
  }

  /** Cancels the unfinished tasks, unless the driver has one of them. Returns whether it did. */
  public boolean cancel(List<Task> tasks, String why) {
    boolean[] cancelled = {false};
    locked(
        () -> {
          if (tasks.stream().noneMatch(task -> task.state == Task.State.ENQUEUED)) {
            tasks.forEach(task -> cancelled[0] |= cancel(task, why));
          }
        });
    return cancelled[0];
  }

  /**
   * Runs work on this thread in its turn, as if it were a command. The wait for the turn may fail.
   */
  public <T> T inTurn(String name, Access access, Supplier<T> work) {
    Task gate =
        new Task(
            name,
            List.of(new Access(access.resource(), access.from(), access.to(), Access.Mode.READ)),
            (Work.OnHost) idle -> {});
    Task turn = new Task(name, List.of(access), Work.Driven.IDLE).ownedByThisThread();
    submit(List.of(gate, turn), () -> gate.predecessors = turn.predecessors);
    try {
      await(List.of(gate), deadline());
      return work.get();
    } finally {
      withdraw(turn);
      finish(turn, null);
    }
  }

  /**
   * Makes a host task that has not started do nothing, and spoil nothing. Returns whether it had
   * not.
   */
  public boolean withdraw(Task task) {
    acquire();
    try {
      if (task.state == Task.State.HELD) {
        task.work = (Work.OnHost) idle -> {};
      }
      return task.state == Task.State.HELD;
    } finally {
      lock.unlock();
    }
  }

  /** Waits for a task that needs no other, through any interrupt, and throws its failure. */
  public void awaitThroughInterrupts(Task task, Deadline deadline) {
    boolean interrupted = false;
    try {
      while (true) {
        try {
          await(List.of(task), deadline);
          return;
        } catch (InterruptedWaitException e) {
          interrupted |= Thread.interrupted();
          if (task.failure == e) {
            throw e;
          }
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private boolean cancel(Task task, String why) {
    if (task.hasEnded()
        || task.state == Task.State.ENQUEUED
        || task.failure != null
        || task.cancellation != null) {
      return false;
    }
    RuntimeException reason = new CancelledException(task.name + " was cancelled" + why);
    task.cancellation = reason;
    if (task.state == Task.State.HELD) {
      doom(task, reason);
    } else if (task.work instanceof Work.Driven work) {
      work.wake();
    }
    return true;
  }

  /**
   * Refuses new uses of a resource, and runs an action under the lock when the pending ones have
   * ended.
   */
  public void close(Resource resource, Runnable release) {
    locked(
        () -> {
          if (!resource.closed) {
            resource.closed = true;
            afterAll(users(resource), release);
            resource.readers.clear();
            resource.writers.clear();
          }
        });
  }

  private static List<Task> users(Resource resource) {
    return Stream.concat(resource.readers.stream(), resource.writers.stream())
        .map(Resource.Use::task)
        .filter(task -> !task.hasEnded())
        .toList();
  }

  /** Runs an action under the lock when all these tasks have ended. */
  public void afterAll(List<Task> tasks, Runnable action) {
    int[] left = {tasks.size() + 1};
    Runnable count =
        () -> {
          if (--left[0] == 0) {
            action.run();
          }
        };
    locked(
        () -> {
          tasks.forEach(task -> whenEnded(task, count));
          count.run();
        });
  }

  /** Returns whether a use would have to wait for an earlier one. */
  public boolean isBusy(Access access) {
    boolean[] busy = {false};
    locked(() -> busy[0] = !Hazards.predecessors(List.of(access)).isEmpty());
    return busy[0];
  }

  public void forgetQueue(Object key) {
    locked(() -> queues.forget(key));
  }

  public List<Task> unfinished() {
    List<Task> tasks = new ArrayList<>();
    locked(() -> tasks.addAll(unfinished));
    return tasks;
  }

  /**
   * Refuses new tasks and cancels what can be. The future completes when the rest has ended, which
   * may be never.
   */
  public CompletableFuture<Boolean> shutDown() {
    CompletableFuture<Boolean> quiet = new CompletableFuture<>();
    locked(
        () -> {
          closed = true;
          List.copyOf(unfinished).forEach(task -> cancel(task, " because its Sluice was closed"));
          afterAll(List.copyOf(unfinished), () -> threads.execute(() -> quiet.complete(true)));
        });
    return quiet;
  }
}
