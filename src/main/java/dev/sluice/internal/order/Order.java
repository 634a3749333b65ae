package dev.sluice.internal.order;

import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.order.lock.Deadline;
import dev.sluice.internal.order.lock.OrderLock;
import dev.sluice.internal.order.lock.Workers;
import dev.sluice.internal.order.trace.Census;
import dev.sluice.internal.order.trace.LaunchSite;
import dev.sluice.internal.order.trace.Timeline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks as if one at a time, in the order of their submission. Thread-safe.
 *
 * <p>It is the way into this package. {@link Hazards} finds what a task must wait for, {@link
 * Starter} starts it, {@link Dispatcher} gives it to the driver, {@link Watcher} notices its end,
 * and {@link Waiting} blocks the application's threads.
 */
public final class Order {
  /** The host is held back while this many commands are unfinished. */
  private static final int MOST_UNFINISHED = 8192;

  private final Duration timeout;
  private final Timeline timeline = new Timeline();
  private final Failures failures = new Failures();
  private final LaunchSite.Sampler sites = new LaunchSite.Sampler();
  private final Workers threads;
  private final OrderLock lock;

  final Ledger ledger;
  private final TaskQueues queues;
  private final Watcher watcher;
  private final Starter starter;
  private final SteadyLoop steady;
  private final Waiting waiting;

  private final TaskFutures futures;

  private volatile boolean closed;

  /** Spares most applications a look at a thread-local variable in each launch. */
  private volatile boolean hasHadParents;

  /** Whether a task that the driver has can fail, and others go on. The lock guards it. */
  private boolean enqueuedTasksMayFail;

  /**
   * {@code freeMemory} is tried when an enqueue finds the device out of memory, and returns whether
   * it freed any.
   */
  public Order(Context context, Duration timeout, BooleanSupplier freeMemory) {
    this.timeout = timeout;
    enqueuedTasksMayFail = !context.device().failuresLast();
    threads = new Workers(context.device());
    lock = new OrderLock(threads);
    ledger = new Ledger(lock, failures, context.isProfiling() ? timeline : null);
    queues = new TaskQueues(context, threads);
    Claims claims = new Claims(lock);
    watcher = new Watcher(lock, claims, ledger, threads);
    Dispatcher dispatcher =
        new Dispatcher(
            lock, claims, queues, ledger, watcher, threads, freeMemory, context.device().isBoard());
    starter = new Starter(lock, ledger, watcher, dispatcher, threads);
    steady = new SteadyLoop(claims, dispatcher);
    waiting =
        new Waiting(
            lock, watcher, threads, threads.spins && !context.device().isBoard(), this::isClosed);
    futures = new TaskFutures(this);
    context.releaseThrough(lock::whenOutside);
  }

  public Workers threads() {
    return threads;
  }

  public Timeline timeline() {
    return timeline;
  }

  public Failures failures() {
    return failures;
  }

  public Blanks blanks() {
    return ledger.blanks;
  }

  public Deadline deadline() {
    return Deadline.after(timeout);
  }

  public boolean isProfiling() {
    return ledger.isProfiling();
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
    lock.locked(action);
  }

  public Task submit(Task task) {
    submit(List.of(task), () -> {});
    return task;
  }

  /**
   * Enqueues a launch of a steady loop as a part of the task before it, and returns that task. If
   * it returns null, the launch needs a task of its own.
   */
  public @Nullable Task join(Object kernel, List<Access> accesses, Work.OnDevice work) {
    lock.acquire();
    try {
      return closed || ledger.unfinishedCommands() >= MOST_UNFINISHED || subtasks() != null
          ? null
          : steady.join(kernel, accesses, work);
    } finally {
      lock.release();
    }
  }

  /**
   * Submits tasks that are ordered against all others, but not against each other.
   *
   * @param accepted runs under the lock, once nothing can refuse the tasks and before any starts
   */
  public void submit(List<Task> together, Runnable accepted) {
    Subtasks siblings = subtasks();
    LaunchSite site = siblings != null ? siblings.parent.site : siteOf(together);
    together.forEach(task -> task.site = site);
    boolean inside = lock.acquireInTurn(siblings != null);
    try {
      if (siblings == null) {
        holdBack();
      } else {
        together.forEach(siblings::adopt);
      }
      requireOpen();
      together.forEach(Task::requireOpen);
      together.forEach(this::initialise);
      Hazards.link(together);
      accepted.run();
      together.forEach(this::admit);
      together.forEach(Hazards::supersede);
      together.forEach(Hazards::record);
      if (siblings != null && siblings.parent.cancellation != null) {
        together.forEach(task -> starter.cancel(task, ""));
      }
    } finally {
      lock.releaseInTurn(inside);
    }
  }

  private @Nullable LaunchSite siteOf(List<Task> together) {
    return together.size() == 1 && together.get(0).work instanceof Work.OnDevice
        ? Objects.requireNonNullElse(together.get(0).sampler, sites).take()
        : new LaunchSite();
  }

  /**
   * Submits a task whose work is to submit others, which may use no more than these accesses. It
   * runs until {@link Subtasks#end}.
   *
   * @param accepted runs as for {@link #submit(List, Runnable)}
   */
  public Subtasks submitParent(
      String name, List<Access> accesses, boolean openChannels, Consumer<Subtasks> accepted) {
    Subtasks subtasks = new Subtasks(this, name, accesses, openChannels);
    submit(
        List.of(subtasks.parent),
        () -> {
          hasHadParents = true;
          subtasks.inherit();
          accepted.accept(subtasks);
        });
    return subtasks;
  }

  /** Returns the subtasks that this thread's commands join, if they do. */
  public @Nullable Subtasks subtasks() {
    return hasHadParents ? Subtasks.entered(this) : null;
  }

  /**
   * Lets a held launch start beside launches that are stuck without it, if only a guess at stored
   * pointers has put it behind them. Returns whether it did.
   */
  public boolean runBeside(Task held, List<Task> stuck) {
    return lock.get(() -> starter.runBeside(held, stuck));
  }

  /**
   * Returns whether a task waits, directly or not, for one of some tasks or for a wanted kind of
   * work.
   */
  public boolean waitsFor(Task held, Collection<Task> tasks, Predicate<Work> wanted) {
    return lock.get(
        () ->
            Waiting.unfinishedBehind(held.predecessors).stream()
                .anyMatch(
                    before ->
                        tasks.contains(before)
                            || (before.work != null && wanted.test(before.work))));
  }

  private void initialise(Task user) {
    for (Access access : user.accesses) {
      Task initialiser = access.resource().initialiserFor(access);
      if (initialiser != null) {
        initialiser.siblings = user.siblings;
        admit(initialiser);
        Hazards.record(initialiser);
      }
    }
  }

  private void admit(Task task) {
    enqueuedTasksMayFail |= task.inspector != null;
    ledger.enter(task);
    queues.lineUp(task);
    steady.follow(task);
    starter.consider(task);
  }

  private void holdBack() {
    if (ledger.unfinishedCommands() >= MOST_UNFINISHED) {
      int[] commands = {0};
      waiting.holdBack(
          () ->
              ledger.unfinished().stream()
                  .filter(task -> !task.openEnded)
                  .takeWhile(task -> (commands[0] += task.commands) <= MOST_UNFINISHED / 2)
                  .toList(),
          deadline());
    }
  }

  /**
   * Ends a task that the host drives, if it has started. One that has not is made to fail in its
   * turn.
   */
  public void finish(Task task, @Nullable RuntimeException failure) {
    lock.locked(() -> starter.finish(task, failure));
  }

  /** Waits for tasks, and throws the failure of the first that failed for a reason of its own. */
  public void await(List<Task> tasks, Deadline deadline) {
    awaitEnd(tasks, deadline);
    throwFailure(tasks);
  }

  private void throwFailure(List<Task> tasks) {
    RuntimeException failure = failures.report(tasks);
    if (failure != null) {
      throw failures.forThisThread(failure);
    }
  }

  /** Waits for tasks, whether they fail or not. */
  public void awaitEnd(List<Task> tasks, Deadline deadline) {
    waiting.awaitEnd(tasks, deadline);
  }

  /** Waits for a task that needs no other, through any interrupt, and throws its failure. */
  public void awaitThroughInterrupts(Task task, Deadline deadline) {
    awaitEndThroughInterrupts(task, deadline);
    throwFailure(List.of(task));
  }

  /** Waits for a task through any interrupt, whether it fails or not. */
  public void awaitEndThroughInterrupts(Task task, Deadline deadline) {
    waiting.awaitEndThroughInterrupts(task, deadline);
  }

  /**
   * Returns whether these tasks are known to have ended, and makes sure that their ends will be
   * noticed.
   */
  public boolean haveEnded(List<Task> tasks) {
    lock.locked(() -> tasks.forEach(watcher::want));
    return tasks.stream().allMatch(Task::hasEnded);
  }

  /** Returns a future that ends as {@link #await} would, on a worker. */
  public CompletableFuture<Void> future(List<Task> tasks) {
    return futures.of(tasks);
  }

  /** Runs an action when a task has ended. It runs under the lock, so it must be short. */
  public void whenEnded(Task task, Runnable action) {
    lock.locked(() -> watcher.whenEnded(task, action));
  }

  /** Runs an action under the lock when all these tasks have ended. */
  public void afterAll(List<Task> tasks, Runnable action) {
    lock.locked(() -> watcher.afterAll(tasks, action));
  }

  /** Cancels the unfinished tasks, unless the driver has one of them. Returns whether it did. */
  public boolean cancel(List<Task> tasks, String why) {
    return lock.get(
        () ->
            tasks.stream().noneMatch(Task::isWithDriver)
                && tasks.stream().filter(task -> starter.cancel(task, why)).count() > 0);
  }

  /** Cancels tasks that have not ended by a deadline. */
  public void cancelAt(List<Task> tasks, Deadline deadline) {
    futures.cancelAt(tasks, deadline);
  }

  /**
   * Runs work on this thread in its turn, as if it were a command. The wait for the turn may fail.
   */
  public <T> T inTurn(String name, Access access, Supplier<T> work) {
    Task gate = new Task(name, List.of(access.as(Access.Mode.READ)), (Work.OnHost) idle -> {});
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
    return lock.get(
        () -> {
          if (task.state == Task.State.HELD) {
            task.work = (Work.OnHost) idle -> {};
          }
          return task.state == Task.State.HELD;
        });
  }

  /**
   * Refuses new uses of a resource, and runs an action under the lock when the pending ones have
   * ended.
   */
  public void close(Resource resource, Runnable release) {
    lock.locked(
        () -> {
          if (!resource.closed) {
            Subtasks siblings = subtasks();
            List<Task> users = new ArrayList<>(resource.close());
            users.addAll(siblings == null ? List.of() : siblings.close(resource));
            afterAll(users, release);
          }
        });
  }

  /**
   * Makes a range usable again whatever fails before. Returns the task for that, if it needs one.
   */
  public List<Task> discard(Access overwrite) {
    requireOpen();
    return subtasks() != null || lock.get(() -> overwrite.resource().maySpoil(enqueuedTasksMayFail))
        ? List.of(
            submit(new Task("a discard", List.of(overwrite), (Work.OnDevice) CommandQueue::mark)))
        : List.of();
  }

  /** Returns whether a failure has spoiled any of these ranges. */
  public boolean isAnySpoiled(List<Access> accesses) {
    return lock.get(
        () -> accesses.stream().anyMatch(access -> access.resource().isSpoiled(access)));
  }

  /**
   * Does the bookkeeping for one command of a running task that {@linkplain Task#failingInParts
   * fails in parts}. Returns the command's failure: that of a spoiled input, or else its own.
   */
  public @Nullable RuntimeException endPart(
      String name, List<Access> accesses, @Nullable RuntimeException own) {
    Task part = new Task(name, accesses, Work.Driven.IDLE);
    return lock.get(() -> Hazards.endPart(part, own));
  }

  /** Returns whether a use would have to wait for an earlier one. */
  public boolean isBusy(Access access) {
    return lock.get(() -> !Hazards.predecessors(List.of(access)).isEmpty());
  }

  /**
   * Returns whether an unfinished command uses a sub-buffer of a resource, and this thread may use
   * one too.
   */
  public boolean hasPartsInUse(Resource resource) {
    return subtasks() == null && lock.get(resource::hasPartsInUse);
  }

  public void forgetQueue(Object key) {
    lock.locked(() -> queues.forget(key));
  }

  public Census census() {
    return lock.get(() -> ledger.census(watcher::want));
  }

  public List<Task> unfinished() {
    return lock.get(ledger::unfinished);
  }

  /**
   * Refuses new tasks, cancels what can be, and ends all waits. The future completes when the rest
   * has ended, which may be never.
   */
  public CompletableFuture<Boolean> shutDown() {
    CompletableFuture<Boolean> quiet = new CompletableFuture<>();
    lock.locked(
        () -> {
          closed = true;
          ledger
              .unfinished()
              .forEach(task -> starter.cancel(task, " because its Sluice was closed"));
          futures.endAll();
          ledger.unfinished().forEach(Task::wakeSleepers);
          lock.changed.signalAll();
          afterAll(ledger.unfinished(), () -> threads.execute(() -> quiet.complete(true)));
        });
    return quiet;
  }
}
